"""Runs the benchmark suites, and prints each ratio."""

import argparse
import json
import os
import sys
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

# Each module has `add_arguments(parser)` and `measure(options)`, which yields results.
SUITES = ["metrics", "edits", "vernet", "btr", "generate", "verifier"]
SETTINGS = ["cpu-fp32", "cpu-bf16", "gpu-bf16"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--suite", action="append", choices=SUITES, help="default: all")
    parser.add_argument("--setting", action="append", choices=SETTINGS, help="default: all")
    parser.add_argument("--data", type=Path, default=os.environ.get("GECRANK_DATA"))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the networks' samples")
    parser.add_argument("--seed", type=int, default=1, help="draws the samples")
    parser.add_argument("--json", action="store_true")
    suites = {name: import_module(f"benchmarks.{name}") for name in SUITES}
    for suite in suites.values():
        suite.add_arguments(parser)
    options = parser.parse_args()
    if options.data is None:
        parser.error("name the folder of real data with --data or GECRANK_DATA")
    options.setting = options.setting or SETTINGS

    results = []
    for name in options.suite or SUITES:
        for result in suites[name].measure(options):
            results.append({**asdict(result), "ratio": result.ratio})
            line = f"{result.name:24}{result.setting:10}{result.ratio:7.2f}x  {result.details}"
            print(line, file=sys.stderr if options.json else sys.stdout, flush=True)
    if options.json:
        print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
