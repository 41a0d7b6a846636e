"""Options that the commands of models and systems share."""

import argparse
from pathlib import Path
from typing import Any, get_args

from gecrank.modeling.settings import Precision
from gecrank.runtime.cores import available_cores
from gecrank.runtime.errors import InputError


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def named_path(text: str) -> tuple[str, Path]:
    name, equals, path = text.partition("=")
    if not (name and equals and path):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=PATH")
    return name, Path(path)


def setting(text: str) -> dict[str, Any]:
    """`a.b=1` as {"a": {"b": 1}}. The value is YAML."""
    from gecrank.pipeline.layers import parse_yaml

    key, equals, source = text.partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    try:
        value = parse_yaml(source, key)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if isinstance(value, dict) and not source.lstrip().startswith("{"):
        value = source  # such as prefix=gec:
    for part in reversed(key.split(".")):
        value = {part: value}
    return value


def add_set(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument(
        "--set", action="append", type=setting, default=[], metavar="KEY=VALUE", help=what
    )


def add_precision(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--precision", choices=get_args(Precision), default="auto")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scores",
        action="append",
        type=named_path,
        default=[],
        metavar="NAME=FILE",
        help="use what `gecrank score` wrote, and don't run that scorer",
    )
    parser.add_argument(
        "--threads", type=positive, default=available_cores(), help="processes that extract edits"
    )
    add_precision(parser)
