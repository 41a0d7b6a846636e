"""Parallel text: a file for each side, or both sides on one line."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gecrank.formats.records import Sentence
from gecrank.formats.text import clean_sentence, in_step, iter_sentences, numbered_lines
from gecrank.runtime.errors import InputError

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_HEADERS = {
    "source": {"source", "src", "input", "original", "incorrect"},
    "target": {"target", "tgt", "trg", "output", "reference", "ref", "corrected", "correct"},
}


def read_parallel(source: Path, references: Sequence[Path]) -> Iterator[Sentence]:
    rows = in_step([(path, iter_sentences(path)) for path in (source, *references)])
    return (Sentence(row[0], row[1:]) for row in rows)


def read_tsv(path: Path) -> Iterator[Sentence]:
    """Stream `source<TAB>target` lines, as in cLang-8, with or without a header."""
    first, swapped = True, False
    for number, line in numbered_lines(path):
        if not line.strip():
            continue
        fields = [clean_sentence(_unquoted(field), path, number) for field in line.split("\t")]
        # A third column might be an id, a score or a second reference: none is guessed.
        if len(fields) < 2 or any(fields[2:]):
            cause = f"a line must read SOURCE<TAB>TARGET, but this has {len(fields) - 1} tabs"
            raise InputError(cause, path, number)
        source, target = fields[1::-1] if swapped else fields[:2]
        if first and _is_header(target, source):
            swapped = True
        elif not (first and _is_header(source, target)):
            yield Sentence(source, (target,))
        first = False


def _unquoted(field: str) -> str:
    """Undo the quoting of pandas and spreadsheets. A quotation mark on its own is a token."""
    text = field.strip()
    if _QUOTED.fullmatch(text) and ('""' in text or not (text[1] == text[-2] == " ")):
        return text[1:-1].replace('""', '"')
    return field


def _is_header(source: str, target: str) -> bool:
    return source.lower() in _HEADERS["source"] and target.lower() in _HEADERS["target"]
