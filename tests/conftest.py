import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from gecrank.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def refusal(self):
        """The one line of a command that refused its input."""
        assert self.status == 2, self
        assert self.out == ""
        (line,) = self.err.splitlines()
        return line


@pytest.fixture
def cli(capsys):
    """Runs a gecrank command in this process."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def cases():
    """Small, awkward inputs, model-written; each folder's expect.txt gives the right result."""
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora, candidate lists and reference scores."""
    if not os.environ.get("GECRANK_DATA"):
        pytest.skip("GECRANK_DATA is not set")
    return Path(os.environ["GECRANK_DATA"])
