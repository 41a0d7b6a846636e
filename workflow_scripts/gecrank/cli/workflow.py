"""gecrank workflow"""

import argparse
import os
import sys
from pathlib import Path
from typing import NoReturn

PACKAGE = Path(__file__).parents[1]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Snakemake parses them."""


def workflow_folder() -> Path:
    """A wheel holds the workflow inside the package; a checkout, at its root."""
    packaged = PACKAGE / "workflow"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


def forward(arguments: list[str]) -> NoReturn:
    snakefile = str(workflow_folder() / "Snakefile")
    # -P, since a script in the current folder, such as tokenize.py, would hide a library.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", "-s", snakefile, *arguments])
