"""Parallel text: a file for each side, or both sides on one line."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gecrank.formats.records import Sentence
from gecrank.formats.text import clean_sentence, in_step, iter_sentences, numbered_lines
from gecrank.runtime.errors import InputError

_HEADERS = {
    "source": {"source", "src", "input", "original", "incorrect"},
    "target": {"target", "tgt", "trg", "output", "reference", "ref", "corrected", "correct"},
}


def read_parallel(source: Path, references: Sequence[Path]) -> Iterator[Sentence]:
    rows = in_step([(path, iter_sentences(path)) for path in (source, *references)])
    return (Sentence(row[0], row[1:]) for row in rows)


def read_tsv(path: Path) -> Iterator[Sentence]:
    """Stream `source<TAB>target` lines, as in cLang-8. Quotation marks are text."""
    first = True
    for number, line in numbered_lines(path):
        if not line.strip():
            continue
        fields = [clean_sentence(field, path, number) for field in line.split("\t")]
        # A third column might be an id, a score or a second reference: none is guessed.
        if len(fields) < 2 or any(fields[2:]):
            cause = f"a line must read SOURCE<TAB>TARGET, but this has {len(fields) - 1} tabs"
            raise InputError(cause, path, number)
        source, target = fields[:2]
        if not (first and _is_header(source, target)):
            yield Sentence(source, (target,))
        first = False


def _is_header(source: str, target: str) -> bool:
    return source.lower() in _HEADERS["source"] and target.lower() in _HEADERS["target"]
