"""gecrank import"""

import argparse
from pathlib import Path

from gecrank.runtime.shards import parse_shard

FORMATS = ("jsonl", "fairseq", "moses", "flat", "systems")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files", nargs="+", type=Path, metavar="FILE", help="a list, its parts, or systems' outputs"
    )
    add("--format", choices=FORMATS, required=True, help="moses also reads Marian's lists")
    add("--source", type=Path, help="one sentence a line, an .m2 file or a corpus .parquet")
    add("-k", type=int, help="keep the best K; for flat, the lines for each sentence")
    add("--log-base", choices=["2", "e"], help="of the scores (default: 2 for fairseq, else e)")
    spacing = parser.add_mutually_exclusive_group().add_argument
    spacing("--keep-spacing", action="store_true", help="keep edits that only re-space punctuation")
    spacing("--tokenize", action="store_true", help="tokenise candidates that are running text")
    add("--language", default="en", help="for --tokenize (default: en)")
    add("--limit", type=int, metavar="N", help="keep the sample that `corpus --limit N` keeps")
    add("--shard", metavar="I/N", help="write only part I of N, counted from 0")
    add("--out", type=Path, required=True, metavar="CANDIDATES.parquet")


def run(args: argparse.Namespace) -> None:
    from gecrank.pipeline.importing import import_candidates

    import_candidates(
        args.files,
        args.format,
        args.out,
        source=args.source,
        k=args.k,
        log_base=args.log_base,
        keep_spacing=args.keep_spacing,
        tokenize_as=args.language if args.tokenize else None,
        shard=None if args.shard is None else parse_shard(args.shard),
        limit=args.limit,
    )
