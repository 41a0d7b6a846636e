"""`gecrank label`: candidates in, candidates with edits and token labels out."""

import argparse
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from tqdm import tqdm

from gecrank.cli.annotate import add_extraction_arguments
from gecrank.edits.label import label_beams
from gecrank.formats.candidates import read_beams, write_beams
from gecrank.formats.corpus import read_corpus
from gecrank.formats.m2 import iter_m2
from gecrank.formats.records import Sentence
from gecrank.formats.text import clean_sentence, numbered_lines, require_same_length
from gecrank.runtime.errors import InputError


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
    add_extraction_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="OUT.parquet")


def run(args: argparse.Namespace) -> None:
    gold = None
    if args.ref:
        gold = _read_references(args.ref)
    elif args.gold:
        gold = read_corpus(args.gold) if args.gold.suffix == ".parquet" else iter_m2(args.gold)
    elif args.partial:
        raise InputError("--partial needs --gold or --ref")
    labelled = label_beams(
        read_beams(args.candidates),
        gold,
        args.language,
        args.threads,
        partial=args.partial,
        gold_name=args.ref[0] if args.ref else args.gold,
        check_sources=not args.ref,
    )
    write_beams(args.out, tqdm(labelled, "labelling", unit=" sentences", disable=None))


def _read_references(paths: list[Path]) -> Iterator[Sentence]:
    files = [numbered_lines(path) for path in paths]
    for count, lines in enumerate(zip_longest(*files)):
        if None in lines:
            require_same_length(
                {
                    path: range(count + (line is not None) + sum(1 for _ in rest))
                    for path, line, rest in zip(paths, lines, files, strict=True)
                }
            )
        texts = zip(paths, lines, strict=True)
        yield Sentence(
            "", tuple(clean_sentence(line, path, number) for path, (number, line) in texts)
        )
