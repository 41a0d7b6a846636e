"""gecrank tune"""

import argparse
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from gecrank.cli import system_options
from gecrank.formats.records import Beam
from gecrank.metrics.base import METRIC_NAMES
from gecrank.runtime.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dev", nargs="*", type=Path, help="dev candidates, in Parquet")
    gold = parser.add_mutually_exclusive_group()
    gold.add_argument("--gold", type=Path, help="an M2 file, unless the candidates are labelled")
    gold.add_argument(
        "--ref", action="extend", nargs="+", type=Path, default=[], help="corrected text"
    )
    parser.add_argument("--as-is", action="store_true", help="accept untokenised --ref text")
    parser.add_argument("--system", type=Path, metavar="DIR", help="refit this system's selector")
    parser.add_argument(
        "--scorer",
        action="append",
        type=system_options.named_path,
        default=[],
        metavar="NAME=DIR",
        help="a model that `gecrank train` wrote",
    )
    parser.add_argument("--selector", help="default: the system's, or else edits")
    parser.add_argument("--metric", choices=METRIC_NAMES, help="default: the system's, or errant")
    parser.add_argument("--beta", type=float, help="default: the system's, or 0.5")
    parser.add_argument("--language", help="default: the system's, the labelled files', or en")
    parser.add_argument("--seed", type=int, help="default: the system's, or 1")
    system_options.add_set(parser, "an option of the selector")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the new system")
    system_options.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from gecrank.edits.language import language_code
    from gecrank.formats.candidates import labelled_language, read_beams
    from gecrank.pipeline.labelling import label_file
    from gecrank.pipeline.layers import merged
    from gecrank.pipeline.model import Model
    from gecrank.pipeline.stored import stored_scores
    from gecrank.pipeline.system import Evidence, SystemManifest, load
    from gecrank.pipeline.tuning import tune
    from gecrank.runtime.atomic import require_replaceable

    require_replaceable(args.out, SystemManifest.file_name)
    models = {name: Model(folder, args.precision) for name, folder in args.scorer}
    if len(models) < len(args.scorer):
        raise InputError("two --scorer have the same name")
    if len({path.resolve() for path in args.dev}) < len(args.dev):
        raise InputError("a dev file is given twice, which would mislead the cross-validation")
    inherited = {"selector": "edits"}
    if args.system:
        system = load(args.system, args.precision)
        system.require_language(args.language)
        models = {**system.evidence.models, **models}
        stale = {"gecrank", "format"}
        if args.selector not in (None, system.manifest.selector):
            stale.add("options")
        inherited = system.manifest.model_dump(exclude=stale)
    language = language_code(args.language) if args.language else inherited.get("language")
    if not (language and (args.gold or args.ref)):  # or else the dev file is labelled anew
        language = labelled_language(args.dev, language)
    given = {key: getattr(args, key) for key in ("selector", "metric", "beta", "seed")}
    given["language"] = language
    values = merged(
        inherited,
        {key: value for key, value in given.items() if value is not None},
        {"options": merged(*args.set), "scorers": list(models)},
    )
    plan = SystemManifest.parse(values, "tune")

    dev: Iterable[Beam] = chain.from_iterable(map(read_beams, args.dev))
    if args.gold or args.ref:
        if len(args.dev) != 1:
            raise InputError(
                "--gold and --ref fit one dev file; label several with `gecrank label`"
            )
        dev = label_file(
            args.dev[0], args.gold, args.ref, plan.language, args.threads, as_is=args.as_is
        )
    evidence = Evidence(models, plan.language, args.threads, stored_scores(args.scores))
    tune(plan, evidence, dev).save(args.out)
