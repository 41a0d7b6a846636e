"""gecrank train"""

import argparse
import logging
import os
import sys
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from gecrank.cli import system_options
from gecrank.cli.overwriting import protect_inputs
from gecrank.metrics.base import METRIC_NAMES
from gecrank.modeling import processes
from gecrank.modeling.settings import Job
from gecrank.pipeline.command import named_files
from gecrank.pipeline.layers import model_settings, read_layer
from gecrank.pipeline.registry import GENERATOR, SCORERS
from gecrank.runtime.errors import InputError
from gecrank.runtime.shards import parse_shard


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_files = partial(add, type=Path, action="extend", nargs="+", default=[], metavar="FILE")
    add("kind", choices=[GENERATOR, *SCORERS], metavar="KIND", help="%(choices)s")
    add_files("--train", help="labelled candidates; for a generator, corpora")
    add_files("--dev", help="the same, to choose the best checkpoint on")
    add_files("--text", help="plain text to pre-train on")
    add("--start", type=Path, metavar="DIR", help="a trained model to start from")
    add("--hold-out", metavar="I/N", help="train a generator without fold I of N")
    add("--settings", type=Path, metavar="FILE.yaml", help="the keys of defaults.KIND")
    system_options.add_set(parser, "one setting, such as training.epochs=3")
    add("--metric", choices=METRIC_NAMES, default="m2", help="for dev (default: m2)")
    add("--language", default="en")
    add("--seed", type=int, default=1)
    add("--processes", type=system_options.positive, default=1, help="one for each GPU")
    add("--checkpoints", type=Path, metavar="DIR", help="default: beside --out")
    add("--keep-checkpoints", action="store_true", help="after success too")
    add("--out", type=Path, required=True, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    layers = [read_layer(args.settings)] if args.settings else []
    settings = model_settings(args.kind, *layers, *args.set, where=f"settings of {args.kind}")
    if not 0 <= args.seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}")
    if args.hold_out and args.kind != GENERATOR:
        raise InputError("--hold-out is for a generator")
    if args.text and (args.kind == GENERATOR or not SCORERS[args.kind].reads_text):
        raise InputError(f"{args.kind} is not pre-trained here, so it takes no --text")
    protect_inputs(args, (file for _, value in settings for file in named_files(value)))
    if args.processes > processes.world_size():
        launch = [
            "-m",
            "torch.distributed.run",
            "--standalone",
            f"--nproc-per-node={args.processes}",
        ]
        os.environ["PYTHONSAFEPATH"] = "1"  # a script in the current folder must hide no library
        os.execv(sys.executable, [sys.executable, *launch, "-m", "gecrank", *args.argv])
    if not processes.is_main():
        logging.disable(logging.INFO)

    out = args.out.resolve()
    job = Job(
        args.seed,
        args.checkpoints or out.with_name(f"{out.name}.checkpoints"),
        f"{args.metric} {args.language}",
        args.keep_checkpoints,
    )
    shared = (settings, args.train, args.dev, args.metric, args.language, job, args.out, args.start)
    # By name, so that editing either kind of training does not rerun the other.
    if args.kind == GENERATOR:
        hold_out = tuple(parse_shard(args.hold_out)) if args.hold_out else None
        resolve_name("gecrank.pipeline.train_generator:train")(*shared, hold_out)
    else:
        resolve_name("gecrank.pipeline.train_scorer:train")(args.kind, *shared, args.text)
