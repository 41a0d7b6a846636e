"""`gecrank compare`: a paired bootstrap test between two outputs."""

import argparse
import json
from pathlib import Path

from gecrank.cli.scoring import (
    HYPOTHESIS_HELP,
    given_options,
    metric_parsers,
    percent,
    score_title,
    table,
)
from gecrank.metrics.api import SHOWN, compare
from gecrank.metrics.base import CONFIDENCE, SAMPLES, SEED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for _, own in metric_parsers(parser):
        own.add_argument("base", type=Path, metavar="BASE", help=HYPOTHESIS_HELP)
        own.add_argument("other", type=Path, metavar="OTHER", help="the output to hold against it")
        for flag, default, meaning in (
            ("--samples", SAMPLES, "how often to resample the sentences"),
            ("--confidence", CONFIDENCE, "the intervals' coverage"),
            ("--seed", SEED, "for the resampling"),
            ("--show", SHOWN, "how many of the most different sentences to list"),
        ):
            own.add_argument(
                flag, type=type(default), default=default, help=f"{meaning} (default: {default})"
            )


def run(args: argparse.Namespace) -> None:
    test = {name: getattr(args, name) for name in ("samples", "confidence", "seed", "show")}
    result = compare(args.metric, args.base, args.other, **test, **given_options(args))
    if args.json:
        print(json.dumps(result.as_dict()))
        return
    rows = [["", "hypothesis", score_title(args), f"{100 * args.confidence:g}% interval"]]
    for label, name, interval, sign in (
        ("base", str(args.base), result.base, ""),
        ("other", str(args.other), result.other, ""),
        ("difference", "", result.difference, "+"),
    ):
        value, low, high = (percent(fraction, sign) for fraction in interval)
        rows.append([label, name, value, f"{low} to {high}"])
    print(table(rows, labels=2))
    print(f"p = {result.p_value:.3g} (paired bootstrap, two-sided)")
    print("signature:", result.signature)
    for one in result.sentences:
        print(f"\nsentence {one.sentence} moves the score by {100 * one.effect:+.3f}")
        print(f"  source        {one.source}")
        print(f"  base  {percent(one.base_score):>6}  {one.base}")
        print(f"  other {percent(one.other_score):>6}  {one.other}")
