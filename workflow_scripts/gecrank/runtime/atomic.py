"""Outputs appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gecrank.runtime.errors import InputError


def publish(draft: Path, target: Path) -> None:
    """Rename a file or folder once its content is on the disk, which a power cut would lose."""
    for path in (draft, *draft.rglob("*")):
        if path.is_file():
            with path.open("rb") as file:
                os.fsync(file)
    os.replace(draft, target)


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """A scratch folder on the same file system as `path`, so that renames are atomic."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as scratch:
        yield Path(scratch)


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a path to write; it replaces `path` only if the block succeeds."""
    if path.is_dir():
        raise InputError("is a folder; name a file to write", path)
    if path.exists() and not path.is_file():
        # A pipe or a device, such as /dev/stdout, must be written to and never replaced.
        with tempfile.NamedTemporaryFile() as draft:
            yield Path(draft.name)
            with open(draft.name, "rb") as finished, path.open("wb") as stream:
                shutil.copyfileobj(finished, stream)
        return
    target = path.resolve()
    with _beside(target) as scratch:
        yield scratch / target.name
        publish(scratch / target.name, target)


def require_replaceable(path: Path, marker: str) -> None:
    """A folder with content but no `marker` file is the user's own, and is never replaced."""
    if not path.exists() or (path / marker).is_file():
        return
    if not path.is_dir() or any(path.iterdir()):
        raise InputError("exists and was not written by this command; name a new folder", path)


@contextmanager
def atomic_folder(path: Path, marker: str) -> Iterator[Path]:
    """Yield a folder to fill, `marker` included; it replaces `path` only if the block succeeds."""
    require_replaceable(path, marker)
    target = path.resolve()
    with _beside(target) as scratch:
        draft = scratch / "new"
        draft.mkdir()
        yield draft
        publish(draft, scratch / "whole")
        if target.exists():
            target.rename(scratch / "old")
        (scratch / "whole").rename(target)
