"""Checks that candidates belong to the sources that they are paired with."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from gecrank.formats.nbest.markers import has_subwords, remove_markers, split_at_unknowns
from gecrank.formats.records import Beam
from gecrank.runtime.errors import InputError

MIN_SENTENCES = 20  # fewer say too little about a whole file


def is_copy(copy: str, source: str) -> bool:
    """Whether `copy` is `source` as a generator saw it: re-spaced, normalised, or with <unk>."""
    if is_piece_numbers(copy) and not is_piece_numbers(source):
        return True
    first, *others = map(_squeezed, split_at_unknowns(remove_markers(copy, source)))
    text = _squeezed(source)
    if not others:
        return first == text
    done = len(first)
    for part in others[:-1]:
        if (start := text.find(part, done)) < 0:
            return False
        done = start + len(part)
    return text.startswith(first) and text[done:].endswith(others[-1])


def is_piece_numbers(text: str) -> bool:
    """With GPT-2's BPE, fairseq-interactive prints a source as its pieces' numbers."""
    return " " in text and text.replace(" ", "").isdecimal()


def _squeezed(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace(" ", "")


def require_whole_words(beams: Sequence[Beam], origin: Path | str) -> None:
    if sum(has_subwords(beam.source) for beam in beams) > max(len(beams), MIN_SENTENCES) / 5:
        raise InputError("the sources are cut into subwords; give --source as words", origin)


def require_related(beams: Sequence[Beam], files: str, source: Path) -> None:
    """Equal counts prove little: the wrong order or the wrong source file gives them too."""
    related = [_overlap(beam.source, each.text) > 0.3 for beam in beams for each in beam.candidates]
    if len(beams) >= MIN_SENTENCES and sum(related) < len(related) / 2:
        cause = f"most candidates are unlike their sentence of {source}; check the files and order"
        raise InputError(cause, files)


def _overlap(source: str, text: str) -> float:
    """The share of the shorter text's runs of four characters that the other has too."""
    first, second = (
        {squeezed[at : at + 4] for at in range(max(len(squeezed) - 3, 1))}
        for squeezed in (source.lower().replace(" ", ""), text.lower().replace(" ", ""))
    )
    return len(first & second) / min(len(first), len(second))
