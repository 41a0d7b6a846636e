"""gecrank generate"""

import argparse
from itertools import islice
from pathlib import Path

from gecrank.cli.overwriting import protect_inputs
from gecrank.runtime.shards import parse_shard


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, help="one tokenised sentence a line, an .m2 file or a corpus .parquet")
    add(
        "--model",
        action="append",
        required=True,
        metavar="FOLDER_OR_NAME",
        help="a sequence-to-sequence model; or, repeated, one model for each fold",
    )
    add("-k", type=int, default=5, help="the beam's size, and the most candidates (default: 5)")
    add("--prefix", help="goes before each source (default: the one from training, if any)")
    add("--shard", default="0/1", metavar="I/N", help="decode only part I of N, counted from 0")
    add("--keep-spacing", action="store_true", help="keep edits that only re-space punctuation")
    add("--language", default="en", help="to tokenise what a ready model writes (default: en)")
    add("--threads", type=int, help="for the CPU (default: all)")
    add("--out", type=Path, required=True, metavar="CANDIDATES.parquet")


def run(args: argparse.Namespace) -> None:
    from gecrank.formats.candidates import write_beams
    from gecrank.formats.sources import read_sources
    from gecrank.generation.stream import generate_beams

    shard = parse_shard(args.shard)
    in_models = (path for model in args.model for path in Path(model).rglob("*"))
    protect_inputs(args, (path for path in in_models if path.suffix != ".parquet"))
    sources = read_sources(args.source)
    ids = shard.sentence_ids(len(sources))
    beams = generate_beams(
        islice(enumerate(sources), ids.start, ids.stop),
        args.model,
        args.k,
        prefix=args.prefix,
        keep_spacing=args.keep_spacing,
        language=args.language,
        threads=args.threads,
        total=len(ids),
    )
    write_beams(args.out, beams)
