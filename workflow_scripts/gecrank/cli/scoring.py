"""The options and the tables that `evaluate` and `compare` share."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gecrank.metrics.errant import MODES, SIZES
from gecrank.metrics.registry import metric_options
from gecrank.runtime.cores import available_cores

SUMMARIES = {
    "m2": "MaxMatch F, as in CoNLL-2014",
    "errant": "F over ERRANT's edits, as in BEA-2019",
    "gleu": "GLEU, as in JFLEG",
}
INPUT_OPTIONS = ("gold", "source", "references", "tokenize", "as_is", "language")
HYPOTHESIS_HELP = "one tokenised sentence a line, or edits in an M2 file"


def metric_parsers(
    parser: argparse.ArgumentParser,
) -> Iterator[tuple[str, argparse.ArgumentParser]]:
    """Yield each metric's parser. An option that is not given keeps the library's default."""
    metrics = parser.add_subparsers(dest="metric", required=True, metavar="METRIC")
    for name, summary in SUMMARIES.items():
        own = metrics.add_parser(
            name, help=summary, description=summary, argument_default=argparse.SUPPRESS
        )
        _add_input(own.add_argument_group("gold and input"))
        _add_settings(name, own.add_argument_group("the metric's settings"))
        own.add_argument("--json", action="store_true", default=False, help="print JSON")
        yield name, own


def _add_input(group: Any) -> None:
    add = group.add_argument
    add("--gold", type=Path, help="an M2 file, or a corpus .parquet")
    add("--source", type=Path, help="the uncorrected text, with --ref in place of --gold")
    add(
        "--ref",
        dest="references",
        type=Path,
        action="extend",
        nargs="+",
        metavar="REF",
        help="a corrected text; give as many as there are",
    )
    add("--tokenize", action="store_true", help="tokenise the hypotheses as the source is")
    add("--as-is", action="store_true", help="score hypotheses that look untokenised")
    add("--language", help="for tokenising and extracting edits (default: en)")


def _add_settings(metric: str, group: Any) -> None:
    add = group.add_argument
    if metric == "gleu":
        add("--order", type=int, metavar="N", help="the longest n-gram (default: 4)")
        add("--iterations", type=int, metavar="N", help="draws of references (default: 500)")
        return
    add("-b", "--beta", type=float, help="the weight of recall in F (default: 0.5)")
    add(
        "--threads",
        type=int,
        default=available_cores(),
        metavar="N",
        help="the most cores for extracting edits (default: all available)",
    )
    if metric == "m2":
        add(
            "--max-unchanged-words",
            "--max_unchanged_words",
            type=int,
            metavar="N",
            help="the most unchanged tokens in one edit (default: 2)",
        )
        add(
            "--ignore-whitespace-casing",
            "--ignore_whitespace_casing",
            action="store_true",
            help="drop the system's edits that change only spaces or case",
        )
    else:
        add("--mode", choices=MODES, help="what a match needs (default: correction)")
        add("--size", choices=SIZES, help="only single-token, or only multi-token, edits")
        add("--exclude", action="extend", nargs="+", metavar="TYPE", help="types to leave out")


def given_options(args: argparse.Namespace) -> dict[str, Any]:
    """The shared options that the user gave, under the library's names."""
    names = (*INPUT_OPTIONS, *metric_options(args.metric))
    return {name: getattr(args, name) for name in names if name in args}


def score_title(args: argparse.Namespace) -> str:
    """Names the metric too, since M2 and ERRANT give different F scores."""
    name = args.metric.upper()
    return name if args.metric == "gleu" else f"{name} F{getattr(args, 'beta', 0.5):g}"


def percent(fraction: float, sign: str = "") -> str:
    return f"{100 * fraction:{sign}.2f}"


def table(rows: Sequence[Sequence[object]], labels: int = 1) -> str:
    """Aligned columns: the first `labels` to the left, and the numbers to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    layout = "  ".join(f"{{:{'<' if at < labels else '>'}{n}}}" for at, n in enumerate(widths))
    return "\n".join(layout.format(*row).rstrip() for row in cells)
