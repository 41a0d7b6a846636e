"""gecrank rerank"""

import argparse
from pathlib import Path

from gecrank.cli import system_options
from gecrank.metrics.base import METRIC_NAMES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("candidates", nargs="+", type=Path, help="Parquet, or its shards in order")
    chooser = parser.add_mutually_exclusive_group(required=True)
    chooser.add_argument("--system", type=Path, metavar="DIR", help="a system folder")
    chooser.add_argument("--selector", choices=["top", "vote"], help="one that needs no tuning")
    chooser.add_argument(
        "--oracle", choices=METRIC_NAMES, help="choose by the gold of labelled candidates"
    )
    parser.add_argument("--out", type=Path, required=True, help="one correction a line")
    parser.add_argument("--explain", type=Path, metavar="FILE", help="one JSON line per edit")
    parser.add_argument("--language", help="for --selector (default: as labelled, or en)")
    system_options.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from gecrank.edits.language import ENGLISH, language_code
    from gecrank.formats.candidates import labelled_language, read_shards
    from gecrank.pipeline.reranking import oracle, write_choices
    from gecrank.pipeline.stored import stored_scores
    from gecrank.pipeline.system import Evidence, SystemManifest, load
    from gecrank.pipeline.tuning import tune

    beams = read_shards(args.candidates)
    if args.oracle:
        return write_choices(oracle(beams, args.oracle), args.out, args.explain)
    stored = stored_scores(args.scores)
    if args.system:
        system = load(args.system, args.precision, args.threads, stored)
        system.require_language(args.language)
        labelled_language(args.candidates, system.manifest.language)
    else:
        stated = args.language and language_code(args.language)
        language = labelled_language(args.candidates, stated) or ENGLISH
        plan = SystemManifest.parse({"selector": args.selector, "language": language}, "rerank")
        system = tune(plan, Evidence({}, plan.language, args.threads, stored), dev=[])
    write_choices(system.choose(beams, explain=bool(args.explain)), args.out, args.explain)
