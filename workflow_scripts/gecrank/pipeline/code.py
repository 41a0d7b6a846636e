"""The source files that a stage runs, so that editing one reruns just the stages that use it."""

import ast
import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def fingerprint(modules: Sequence[str]) -> str:
    """Follows content alone, so that a new checkout of the same code is no change."""
    # The names stand for the registry, so that adding a scorer to it retrains no other.
    files = [file for file in source_files(*modules) if file != PACKAGE / "pipeline/registry.py"]
    names = [*modules, *(_annotators() if PACKAGE / "edits/extract.py" in files else ())]
    digest = hashlib.sha256(" ".join(names).encode() + b"".join(map(_checksum, files)))
    return digest.hexdigest()[:16]


@cache
def _annotators() -> list[str]:
    """The libraries that decide what the edits are. Others change only rounding."""
    return [version("errant"), version("spacy")]


@cache
def _checksum(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


def source_files(*modules: str) -> list[Path]:
    """The files of `modules` (or `module:name` paths), all they import, and their data."""
    pending = [module.partition(":")[0] for module in modules]
    if missing := [module for module in pending if _file(module) is None]:
        raise ModuleNotFoundError(missing[0])
    found: set[Path] = set()
    while pending:
        path = _file(pending.pop())
        if path and path not in found:
            found.add(path)
            pending += _imports(path)
    return sorted(file for path in found for file in (path, *_data(path)))


@cache
def _file(module: str) -> Path | None:
    top, *parts = module.split(".")
    path = PACKAGE.joinpath(*parts).with_suffix(".py")
    return path if top == "gecrank" and parts and path.is_file() else None


@cache
def _data(path: Path) -> list[Path]:
    """A module's data lies in the folder `<module>_data` beside it."""
    return [file for file in path.with_name(f"{path.stem}_data").rglob("*") if file.is_file()]


@cache
def _imports(path: Path) -> list[str]:
    return list(_imported(ast.parse(path.read_bytes())))


def _imported(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=str(module), names=names):
            yield module
            yield from (f"{module}.{alias.name}" for alias in names)
        case ast.If(test=ast.Name(id="TYPE_CHECKING")) | ast.expr():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _imported(child)
