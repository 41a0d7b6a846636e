"""gecrank attend"""

import argparse
from pathlib import Path

from gecrank.cli import system_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("candidates", type=Path, help="candidates, in Parquet")
    parser.add_argument("--model", type=Path, required=True, metavar="DIR", help="a trained VERNet")
    parser.add_argument("--out", type=Path, required=True, metavar="ATTENTION.json")
    parser.add_argument(
        "--sentences", type=system_options.positive, default=3, help="how many (default: 3)"
    )
    system_options.add_precision(parser)


def run(args: argparse.Namespace) -> None:
    from gecrank.formats.attention import write_attention
    from gecrank.formats.candidates import read_beams
    from gecrank.pipeline.attending import attend
    from gecrank.pipeline.model import Model

    model = Model(args.model, args.precision)
    write_attention(args.out, attend(model, read_beams(args.candidates), args.sentences))
