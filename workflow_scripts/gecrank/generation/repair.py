"""Puts back what a model lost from the source without meaning to."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

# Dropping this many tokens in a row is a lapse of the model's, and no correction.
LOST_RUN = 8
LOST_END = 3  # the same for an output that just stops


class Repairer:
    """Undoes the edits to one source that cannot be trusted, and keeps the others.

    `reading` gives the tokens that the model writes when it copies a word. Where they are not
    the word itself, the model cannot read it, so the word comes through unchanged.
    """

    def __init__(
        self, source: str, reading: Callable[[str], Sequence[str]], unknown_mark: str
    ) -> None:
        self._source, self._unknown_mark = source, unknown_mark
        self._read: list[str] = []
        self._original: list[str] = []  # a word, at the first of its tokens, and then blanks
        self._unreadable: set[int] = set()
        for word in source.split():
            tokens = reading(word)
            if len(tokens) > 1 or tokens[0] != word or unknown_mark in word:
                self._unreadable.update(range(len(self._read), len(self._read) + len(tokens)))
            self._read += tokens
            self._original += [word] + [""] * (len(tokens) - 1)

    def __call__(self, text: str) -> str:
        tokens = text.split()
        if not tokens:
            return self._source
        is_whole = len(tokens) > len(self._read) - LOST_END
        if is_whole and not self._unreadable and self._unknown_mark not in text:
            return text
        repaired: list[str] = []
        alignment = SequenceMatcher(None, self._read, tokens, autojunk=False)
        for kind, start, end, first, last in alignment.get_opcodes():
            is_edit = kind != "equal" and self._is_trusted(start, end, tokens[first:last])
            repaired += tokens[first:last] if is_edit else self._original[start:end]
        return " ".join(filter(None, repaired))

    def _is_trusted(self, start: int, end: int, correction: list[str]) -> bool:
        is_at_end = end == len(self._read)
        return not (
            end - start - len(correction) >= (LOST_END if is_at_end else LOST_RUN)
            or not self._unreadable.isdisjoint(range(start, end))
            or (not is_at_end and not self._original[end])  # an insertion inside a word
            or any(self._unknown_mark in token for token in correction)
        )
