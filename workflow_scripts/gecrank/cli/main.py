"""Finds the command, runs it, and turns bad input into one line."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from gecrank import __version__
from gecrank.cli.overwriting import protect_inputs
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
    protect_inputs(args)
    if args.command != "evaluate":  # it only ever warns, and starts sooner without this
        _log_to_standard_error()
    return command.run(args) or 0


def _log_to_standard_error() -> None:
    import logging

    logging.basicConfig(format="%(message)s")
    logging.getLogger("gecrank").setLevel(logging.INFO)
