import pytest

from gecrank.cli.main import main
from tests.report import folder


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """A folder with systems of both papers, two seeds and its report. Don't change it."""
    results = folder.build(tmp_path_factory.mktemp("results of mine"), seeds=(1, 2))
    assert main(["report", str(results), "--out", str(results / "report.html")]) == 0
    return results
