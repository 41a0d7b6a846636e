"""Finds the command, runs it, and turns bad input into one line."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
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
    "report": ("report", "write an experiment's HTML report"),
    "workflow": ("workflow", "run the packaged Snakemake workflow in the current folder"),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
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
    args = parser.parse_args(argv)
    return command.run(args) or 0
