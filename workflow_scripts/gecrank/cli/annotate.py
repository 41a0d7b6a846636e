"""`gecrank annotate`: parallel text in, M2 out."""

import argparse
import os
from pathlib import Path

from tqdm import tqdm

from gecrank.edits.extract import MERGES, Edits, Pair, make_extractor
from gecrank.edits.language import ENGLISH
from gecrank.formats.m2 import write_m2
from gecrank.formats.records import Annotation, Sentence
from gecrank.formats.text import read_sentences, require_same_length

UNTYPED = "NA"  # as ERRANT writes an edit that it has not classified


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
    parser.add_argument("--tokenize", action="store_true", help="split running text with spaCy")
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
    files = {path: read_sentences(path) for path in dict.fromkeys([args.source, *args.hyp])}
    require_same_length(files)
    sources = shown = files[args.source]
    if args.tokenize:
        from gecrank.edits.tokenize import tokenize

        shown = tokenize(sources, args.language)
    groups = (
        (shown[index], [Pair(source, files[path][index]) for path in args.hyp])
        for index, source in enumerate(sources)
    )
    sentences = (_sentence(*each) for each in extractor.stream(groups))
    write_m2(args.out, tqdm(sentences, "annotating", len(sources), unit=" sentences", disable=None))


def _sentence(source: str, found: list[Edits]) -> Sentence:
    annotations = [
        Annotation(annotator, tuple([e if e.type else e._replace(type=UNTYPED) for e in edits]))
        for annotator, edits in enumerate(found)
    ]
    return Sentence(source, (), tuple(annotations))
