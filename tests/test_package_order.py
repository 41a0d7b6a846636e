"""A package imports only from those that docs/architecture.md lists below it."""

import ast
import re
from pathlib import Path

import pytest

from gecrank.pipeline.code import PACKAGE

TABLE = (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")
ORDER = re.findall(r"^\| `(\w+)` \|", TABLE, re.MULTILINE)


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_package_is_listed():
    assert sorted(ORDER) == sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))


@pytest.mark.parametrize("package", ORDER)
def test_nothing_is_imported_from_above(package):
    above = tuple(f"gecrank.{name}." for name in ORDER[: ORDER.index(package)])
    for path in (PACKAGE / package).rglob("*.py"):
        assert not [name for name in imported(path) if f"{name}.".startswith(above)], path
