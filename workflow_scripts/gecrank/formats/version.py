"""The version of everything that users store: Parquet files and system folders."""

from pathlib import Path

from gecrank.runtime.errors import InputError

FORMAT_VERSION = 1


def require_readable(version: object, path: Path) -> None:
    if not str(version).isdecimal() or int(str(version)) > FORMAT_VERSION:
        raise InputError(
            f"has format version {version}, but this gecrank reads up to {FORMAT_VERSION};"
            " upgrade gecrank",
            path,
        )
