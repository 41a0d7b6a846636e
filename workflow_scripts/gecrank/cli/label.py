"""`gecrank label`: candidates in, candidates with edits and token labels out."""

import argparse
from pathlib import Path

from gecrank.cli.annotate import add_extraction_arguments
from gecrank.edits.language import language_code
from gecrank.formats.candidates import write_beams
from gecrank.pipeline.labelling import label_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("candidates", type=Path, metavar="CANDIDATES.parquet")
    gold = parser.add_mutually_exclusive_group()
    gold.add_argument("--gold", type=Path, help="an M2 file, or a corpus as .parquet")
    gold.add_argument(
        "--ref",
        type=Path,
        action="extend",
        nargs="+",
        help="corrected text, one file per reference",
    )
    parser.add_argument(
        "--partial",
        action="store_true",
        help="the candidates are a shard or a sample of the gold, which their sentence ids index",
    )
    parser.add_argument(
        "--as-is", action="store_true", help="accept --ref text tokenised unlike the source"
    )
    add_extraction_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="OUT.parquet")


def run(args: argparse.Namespace) -> None:
    labelled = label_file(
        args.candidates, args.gold, args.ref, args.language, args.threads, args.partial, args.as_is
    )
    write_beams(args.out, labelled, language_code(args.language))
