"""M2 files: an `S` line for each sentence, then an `A` line for each edit."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from gecrank.formats.records import Annotation, Edit, Sentence
from gecrank.formats.text import MAX_SENTENCE_TOKENS, clean_sentence, numbered_lines, write_lines
from gecrank.runtime.errors import InputError

SEPARATOR = "|||"
ALTERNATIVES = "||"
NOTHING = "-NONE-"
NOOP = Edit(-1, -1, NOTHING, "noop")

# Only the correction may hold bars, so a `|` token next to a separator shifts no field.
_EDIT_LINE = re.compile(
    r"A\s+(-?\d{1,9})\s+(-?\d{1,9})\s*\|\|\|([^|]*)\|\|\|(.*)"
    r"\|\|\|[^|]*\|\|\|[^|]*\|\|\|\s*(\d{1,9})"
)
_LAYOUT = "A START END|||TYPE|||CORRECTION|||REQUIRED|||-NONE-|||ANNOTATOR"


def read_m2(path: Path) -> list[Sentence]:
    """Read every sentence. A noop is an annotator with no edits; `||` stays in a correction."""
    return list(iter_m2(path))


def iter_m2(path: Path) -> Iterator[Sentence]:
    return parse_m2(numbered_lines(path), path)


def parse_m2(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[Sentence]:
    """Parse numbered lines; `path` names them in messages."""
    source: str | None = None
    edits: dict[int, list[Edit]] = {}
    for number, line in lines:
        line = line.strip()
        mark = line[:2].rstrip()
        if mark == "A":
            if source is None:
                raise InputError("an edit does not follow an S line", path, number)
            annotator, edit = _parse_edit(line, path, number)
            own = edits.setdefault(annotator, [])
            if edit:
                own.append(edit)
        elif mark in ("S", ""):
            if source is not None:
                yield _sentence(source, edits)
            source, edits = clean_sentence(line[1:], path, number) if mark else None, {}
        elif mark != "I":  # the CoNLL tools' lines of extra information
            raise InputError("not M2: a line must start with 'S ' or 'A '", path, number)
    if source is not None:
        yield _sentence(source, edits)


def _sentence(source: str, edits: dict[int, list[Edit]]) -> Sentence:
    return Sentence(source, (), tuple([Annotation(who, tuple(own)) for who, own in edits.items()]))


def _parse_edit(line: str, path: Path, number: int) -> tuple[int, Edit | None]:
    """The annotator and the edit, which is None for a noop."""
    fields = _EDIT_LINE.fullmatch(line)
    if not fields:
        raise InputError(f"an edit must read {_LAYOUT}", path, number)
    first, last, kind, correction, annotator = fields.groups()
    start, end, kind = int(first), int(last), kind.strip()
    if kind == NOOP.type or start == end == -1:
        return int(annotator), None
    if not 0 <= start <= end <= start + MAX_SENTENCE_TOKENS:
        raise InputError(f"{start} {end} is not a span of tokens", path, number)
    if SEPARATOR in correction:
        raise InputError(f"an edit has too many {SEPARATOR}; it must read {_LAYOUT}", path, number)
    if ALTERNATIVES in correction:
        correction = ALTERNATIVES.join(map(_clean, correction.split(ALTERNATIVES)))
    else:
        correction = _clean(correction)
    return int(annotator), Edit(start, end, correction, kind)


def _clean(correction: str) -> str:
    text = " ".join(correction.split())
    return "" if text == NOTHING else text


def write_m2(path: Path, sentences: Iterable[Sentence]) -> None:
    """Write the annotations as they come, in `errant_parallel`'s layout."""
    write_lines(path, _lines(sentences))


def _lines(sentences: Iterable[Sentence]) -> Iterator[str]:
    for number, sentence in enumerate(sentences, 1):
        yield f"S {sentence.source}"
        for annotator, edits in sentence.annotations:
            for start, end, correction, kind in edits or (NOOP,):
                if SEPARATOR in correction:
                    raise InputError(f"sentence {number}: M2 cannot hold {SEPARATOR} in an edit")
                if ALTERNATIVES in correction:
                    choices = correction.split(ALTERNATIVES)
                    correction = ALTERNATIVES.join(choice or NOTHING for choice in choices)
                yield f"A {start} {end}|||{kind}|||{correction}|||REQUIRED|||-NONE-|||{annotator}"
        yield ""
