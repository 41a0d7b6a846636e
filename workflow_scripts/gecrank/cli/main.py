"""Finds the command, runs it, and turns bad input into one line."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from gecrank import __version__
from gecrank.runtime.errors import InputError

# Each module has `add_arguments(parser)` and `run(args)`. Only the one in use is imported.
COMMANDS = {
    "evaluate": ("evaluate", "score corrections with M2, ERRANT or GLEU"),
    "compare": ("compare", "test whether one system beats another"),
    "annotate": ("annotate", "extract ERRANT edits into an M2 file"),
    "import": ("import_", "read n-best lists or system outputs as candidates"),
    "rerank": ("rerank", "apply a system to candidates"),
    "tune": ("tune", "fit a system's selector on dev candidates"),
    "corpus": ("corpus", "download or read one corpus split"),
    "generate": ("generate", "decode a corrector's best candidates"),
    "label": ("label", "add edits and token labels to candidates"),
    "train": ("train", "train a generator or a scorer"),
    "score": ("score", "rate candidates with a trained scorer"),
    "attend": ("attend", "read VERNet's attention on a few sentences, for the report"),
    "measure": ("measure", "score all of an experiment's outputs into one table"),
    "report": ("report", "write an experiment's HTML report"),
    "workflow": ("workflow", "run the packaged Snakemake workflow in the current folder"),
}
OUTPUTS = {"out", "explain"}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    # A last search for garbage among torch's or spaCy's objects is a tenth of a short run.
    atexit.register(gc.freeze)
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except BrokenPipeError:
        return 141
    except KeyboardInterrupt:
        return 130
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    print("gecrank:", " ".join(message.splitlines()), file=sys.stderr)
    return 2


def _dispatch(argv: list[str]) -> int:
    parser = Parser(prog="gecrank", description="Rerank GEC candidates, and prove the gain.")
    parser.add_argument("--version", action="version", version=f"gecrank {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module, summary) in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:
            command = import_module(f"gecrank.cli.{module}")
            command.add_arguments(subparser)
            if name == "workflow":  # its arguments are Snakemake's
                return command.forward(argv[1:])
    args = parser.parse_args(argv, argparse.Namespace(argv=argv))
    _protect_inputs(args)
    if args.command != "evaluate":  # it only ever warns, and starts sooner without this
        _log_to_standard_error()
    return command.run(args) or 0


def _log_to_standard_error() -> None:
    import logging

    logging.basicConfig(format="%(message)s")
    logging.getLogger("gecrank").setLevel(logging.INFO)


def _protect_inputs(args: argparse.Namespace) -> None:
    """Refuse an output that would replace an input, or another output."""
    paths = [(name, path) for name, value in vars(args).items() for path in _paths(value)]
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
