"""What every reader yields: one sentence's candidates, and where they were read."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gecrank.formats.records import Candidate
from gecrank.runtime.errors import InputError


class Entry(NamedTuple):
    path: Path
    line: int
    source: str | None  # as the file gives it, if it does
    candidates: tuple[Candidate, ...]


def in_id_order(entries: Iterable[tuple[int, Entry]]) -> Iterator[Entry]:
    """Yield sentences 0, 1, 2 and so on, holding only those that come early."""
    early: dict[int, Entry] = {}
    due = 0
    for sentence_id, entry in entries:
        if sentence_id < due or sentence_id in early:
            cause = f"id {sentence_id} appears again; a sentence's lines must be together, once"
            raise InputError(cause, entry.path, entry.line)
        early[sentence_id] = entry
        while due in early:
            yield early.pop(due)
            due += 1
    if early:
        cause = f"id {due} has no candidates, though id {min(early)} has; ids count from 0"
        raise InputError(cause, early[min(early)].path)


def parse_number(text: str, path: Path, line: int) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"a score must be a finite number, not {text[:30]!r}", path, line)
    return number


def parse_total(numbers: list[str], path: Path, line: int) -> float:
    """The sum of the pieces' log-probabilities."""
    try:
        total = sum(map(float, numbers))
    except ValueError:
        total = math.nan
    if not math.isfinite(total):
        raise InputError("the pieces' scores must be finite numbers", path, line)
    return total
