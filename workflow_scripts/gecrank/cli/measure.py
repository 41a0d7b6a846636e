"""gecrank measure"""

import argparse
from pathlib import Path

from gecrank.cli.system_options import positive
from gecrank.runtime.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", help="an experiment's folder, such as results/demo")
    parser.add_argument("--out", type=Path, required=True, metavar="METRICS.parquet")
    parser.add_argument("--threads", type=positive, default=1, help="processes that extract edits")


def run(args: argparse.Namespace) -> None:
    from gecrank.formats.results import write_results
    from gecrank.pipeline.measuring import measure

    results, out = Path(args.results).resolve(), args.out.resolve()
    is_table = out.parent == results and out.suffix == ".parquet"
    if out.is_file() and out.is_relative_to(results) and not is_table:
        raise InputError("is part of the experiment; name another file for --out", args.out)
    write_results(args.out, measure(Path(args.results), args.threads))
