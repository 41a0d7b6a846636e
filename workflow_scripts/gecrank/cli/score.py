"""gecrank score"""

import argparse
from pathlib import Path

from gecrank.cli import system_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("candidates", type=Path, help="candidates, in Parquet")
    parser.add_argument("--model", type=Path, required=True, metavar="DIR", help="a trained scorer")
    parser.add_argument("--out", type=Path, required=True, metavar="SCORES.parquet")
    system_options.add_precision(parser)


def run(args: argparse.Namespace) -> None:
    from gecrank.formats.candidates import read_beams
    from gecrank.formats.scores import write_scores
    from gecrank.pipeline.model import Model

    model = Model(args.model, args.precision)
    write_scores(args.out, model.stream(read_beams(args.candidates)), model.manifest.checksum)
