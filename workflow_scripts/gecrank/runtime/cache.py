"""The folder where downloads are kept between runs."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from gecrank.runtime.atomic import publish


def cache_folder() -> Path:
    """`GECRANK_CACHE` if it is set, or else the user's cache folder."""
    return (
        Path(os.environ.get("GECRANK_CACHE") or user_cache_path("gecrank")).expanduser().resolve()
    )


def cached(target: Path, make: Callable[[Path], object]) -> Path:
    """Return `target`, a file or a folder, once some process has made it.

    `make` writes the path that it is given, whose folder it may use for scratch. The target
    appears by a rename, so one that exists is whole, and is used without writing anything.
    """
    if target.exists():
        return target
    from filelock import FileLock

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")):
        if not target.exists():
            scratch = target.with_name(f".{target.name}.partial")
            shutil.rmtree(scratch, ignore_errors=True)  # what a killed process left
            scratch.mkdir()
            try:
                make(scratch / target.name)
                publish(scratch / target.name, target)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    return target
