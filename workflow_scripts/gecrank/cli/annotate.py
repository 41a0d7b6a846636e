"""`gecrank annotate`: parallel text in, M2 out."""

import argparse
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from gecrank.edits.extract import MERGES, Edits, Pair, make_extractor
from gecrank.edits.language import ENGLISH
from gecrank.edits.tokenize import tokenize
from gecrank.formats.m2 import write_m2
from gecrank.formats.records import Annotation, Sentence
from gecrank.formats.text import in_step, iter_sentences
from gecrank.metrics.tokenisation import require_tokenised_alike
from gecrank.runtime.cores import available_cores

UNTYPED = "NA"  # as ERRANT writes an edit that it has not classified
CHECKED_LINES = 1000  # are enough to tell how a file is tokenised


def add_extraction_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language", default=ENGLISH, help="outside English, edits have no types (default: en)"
    )
    parser.add_argument(
        "--threads",
        type=int,
        default=available_cores(),
        help="the most cores to use; a small input uses one (default: all available)",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", type=Path, required=True, help="one sentence a line")
    parser.add_argument(
        "--hyp",
        type=Path,
        action="extend",
        nargs="+",
        required=True,
        help="corrected text; each file becomes one annotator, from 0",
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--tokenize", action="store_true", help="split all files with spaCy")
    form.add_argument(
        "--as-is", action="store_true", help="accept text tokenised unlike the source"
    )
    parser.add_argument("--lev", action="store_true", help="align by plain Levenshtein distance")
    parser.add_argument(
        "--merge", choices=MERGES, default=MERGES[0], help="how steps become edits (default: rules)"
    )
    add_extraction_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="OUT.m2")


def run(args: argparse.Namespace) -> None:
    extractor = make_extractor(
        args.language, args.threads, levenshtein=args.lev, merge=args.merge, tokenize=args.tokenize
    )
    paths = [args.source, *args.hyp]
    # Faults show at once, except in a pipe, which can be read only once.
    total = sum(1 for _ in _read_columns(paths)) if all(map(Path.is_file, paths)) else None
    rows = _read_columns(paths)
    head = list(islice(rows, CHECKED_LINES))
    if not (args.tokenize or args.as_is):
        sources = [Sentence(row[0]) for row in head]
        for column, path in enumerate(args.hyp, 1):
            require_tokenised_alike(str(path), sources, [row[column] for row in head])
    groups = (
        (
            tokenize([source], args.language)[0] if args.tokenize else source,
            [Pair(source, text) for text in texts],
        )
        for source, *texts in chain(head, rows)
    )
    sentences = (_sentence(*each) for each in extractor.stream(groups))
    write_m2(args.out, tqdm(sentences, "annotating", total, unit=" sentences", disable=None))


def _read_columns(paths: list[Path]) -> Iterator[tuple[str, ...]]:
    return in_step([(path, iter_sentences(path)) for path in paths])


def _sentence(source: str, found: list[Edits]) -> Sentence:
    annotations = [
        Annotation(annotator, tuple([e if e.type else e._replace(type=UNTYPED) for e in edits]))
        for annotator, edits in enumerate(found)
    ]
    return Sentence(source, (), tuple(annotations))
