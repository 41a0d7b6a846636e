"""The version of everything that users store: Parquet files and system folders."""

import json
from pathlib import Path
from typing import Any

from gecrank.runtime.errors import InputError

FORMAT_VERSION = 1


def require_readable(version: object, path: Path) -> None:
    if not str(version).isdecimal() or int(str(version)) > FORMAT_VERSION:
        raise InputError(
            f"has format version {version}, but this gecrank reads up to {FORMAT_VERSION};"
            " upgrade gecrank",
            path,
        )


def read_versioned_json(path: Path) -> Any:
    """The version is checked first, since a newer file may have keys that are unknown here."""
    try:
        values = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}", path) from None
    if isinstance(values, dict):
        require_readable(values.get("format", FORMAT_VERSION), path)
    return values
