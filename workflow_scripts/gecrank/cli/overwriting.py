"""Keeps a command from writing over what it reads."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from gecrank.runtime.errors import InputError

OUTPUTS = {"out", "explain"}


def protect_inputs(args: argparse.Namespace, unnamed: Iterable[Path] = ()) -> None:
    """Refuse an output that would replace an input, or another output.

    Every argument of type Path counts, and so do the `unnamed` files that a command finds.
    """
    paths = [(name, path) for name, value in vars(args).items() for path in _paths(value)]
    paths += [("", path) for path in unnamed]
    for name, output in paths:
        if name in OUTPUTS and (output.is_file() or output.is_dir() or not output.exists()):
            for other, path in paths:
                if other != name and _overlap(output.resolve(), path.resolve()):
                    raise InputError(f"--{name} would overwrite {path}; choose another name")


def _overlap(output: Path, given: Path) -> bool:
    is_part_of_model = output.is_file() and output.is_relative_to(given) and _is_model(given)
    return given.is_relative_to(output) or is_part_of_model


def _is_model(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("system.json", "scorer.json"))


def _paths(value: object) -> list[Path]:
    if isinstance(value, list | tuple):
        return [path for item in value for path in _paths(item)]
    return [value] if isinstance(value, Path) else []
