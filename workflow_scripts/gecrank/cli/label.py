"""`gecrank label`: candidates in, candidates with edits and token labels out."""

import argparse
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from gecrank.cli.annotate import CHECKED_LINES, add_extraction_arguments, exit_quickly, read_columns
from gecrank.edits.label import label_beams
from gecrank.formats.candidates import read_beams, write_beams
from gecrank.formats.corpus import read_corpus
from gecrank.formats.m2 import iter_m2
from gecrank.formats.records import Beam, Sentence
from gecrank.metrics.tokenisation import require_tokenised_alike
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
    parser.add_argument(
        "--as-is", action="store_true", help="accept --ref text tokenised unlike the source"
    )
    add_extraction_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="OUT.parquet")


def run(args: argparse.Namespace) -> None:
    exit_quickly()
    beams: Iterable[Beam] = read_beams(args.candidates)
    gold: Iterable[Sentence] | None = None
    if args.ref:
        rows = read_columns(args.ref)
        first_beams = list(islice(beams, CHECKED_LINES))
        first_rows = list(islice(rows, CHECKED_LINES))
        if not args.as_is:
            _require_tokenised(args, first_beams, first_rows)
        beams = chain(first_beams, beams)
        gold = (Sentence("", row) for row in chain(first_rows, rows))
    elif args.gold:
        gold = _read_gold(args.gold)
    elif args.partial:
        raise InputError("--partial needs --gold or --ref")
    labelled = label_beams(
        beams,
        gold,
        args.language,
        args.threads,
        partial=args.partial,
        gold_name=args.ref[0] if args.ref else args.gold,
        check_sources=not args.ref,
    )
    write_beams(args.out, tqdm(labelled, "labelling", unit=" sentences", disable=None))


def _read_gold(path: Path) -> Iterable[Sentence]:
    if path.suffix.lower() != ".parquet":
        return iter_m2(path)
    # Otherwise every source would be labelled correct.
    has_gold = (bool(each.references or each.annotations) for each in read_corpus(path))
    if not next(has_gold, True) and not any(has_gold):
        raise InputError("holds sources but no gold", path)
    return read_corpus(path)


def _require_tokenised(
    args: argparse.Namespace, beams: list[Beam], rows: list[tuple[str, ...]]
) -> None:
    lines = {beam.sentence_id if args.partial else line: beam for line, beam in enumerate(beams)}
    sources = {line: Sentence(beam.source) for line, beam in lines.items() if line < len(rows)}
    for column, path in enumerate(args.ref):
        try:
            require_tokenised_alike(
                path, [*sources.values()], [rows[line][column] for line in sources]
            )
        except InputError:
            cause = "is not tokenised as the candidates' sources are; tokenise it, or pass --as-is"
            raise InputError(cause, path) from None
