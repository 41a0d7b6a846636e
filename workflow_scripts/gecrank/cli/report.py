"""gecrank report"""

import argparse
import gc
from pathlib import Path

from gecrank.runtime.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", help="an experiment's folder, such as results/demo")
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="REPORT.html",
        help="the page; tables/, figures/ and submissions/ are written beside it",
    )


def run(args: argparse.Namespace) -> None:
    # No file that the report reads has such a name, so none can be overwritten.
    if args.out.suffix.lower() not in (".html", ".htm"):
        raise InputError("--out must end in .html", args.out)

    from gecrank.pipeline.reporting import gather
    from gecrank.report.companions import write_report
    from gecrank.report.page import render

    gc.set_threshold(100_000)  # the records hold no cycles, so searching them only costs time
    write_report(args.out, *render(gather(Path(args.results))))
