"""One line of a JSON Lines file."""

import json
from pathlib import Path
from typing import Any

from gecrank.runtime.errors import InputError


def parse_object(line: str, field: str, path: Path, number: int) -> dict[str, Any]:
    """The line's object, which must have `field`."""
    try:
        record = json.loads(line.strip())
    except json.JSONDecodeError as error:
        cause = f"not one JSON object a line: {error.msg} (column {error.colno})"
        raise InputError(cause, path, number) from None
    except (ValueError, RecursionError):
        raise InputError(
            "the JSON holds too long a number, or nests too deeply", path, number
        ) from None
    if not isinstance(record, dict) or field not in record:
        raise InputError(f"each line must be a JSON object with {field!r}", path, number)
    return record
