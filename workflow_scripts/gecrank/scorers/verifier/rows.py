"""Lays out the encoder's input: a source, then one short branch for each edit. Free of torch."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from gecrank.formats.records import Edit
from gecrank.modeling.batching import Ints
from gecrank.modeling.vocabulary import Vocabulary

# A piece's role, which has a learned embedding.
SOURCE, CONTEXT, CORRECTION = ROLES = range(3)
# What an edit does to the word where it starts.
REPLACE, DELETE, INSERT = KINDS = range(3)

PIECE_COLUMNS = 6  # id, position, role, branch (0 for the source), the source range it stands for
ANCHORS = 6  # the piece before, the first piece of and the piece after: in branch, then source
CORRECTION_PIECES = 32  # a looping candidate's edit is cut to this
CONTEXT_PIECES = 8  # for each word of context
BRANCH_PIECES = 512  # in one row; more edits take another row


class Row(NamedTuple):
    pieces: Ints  # [pieces, PIECE_COLUMNS]
    anchors: Ints  # [edits, ANCHORS + 1]; the last column is the edit's kind
    edits: list[int]  # which of the sentence's edits it holds
    words: list[tuple[int, int]]  # (word, its first piece), the end slot included


def kind_of(edit: Edit) -> int:
    return INSERT if edit.start == edit.end else REPLACE if edit.correction else DELETE


class Layout:
    def __init__(self, vocabulary: Vocabulary, window: int, context: int) -> None:
        self.vocabulary, self._window, self._context = vocabulary, window, context

    def rows(self, source: str, edits: Sequence[Edit]) -> Iterator[Row]:
        """Usually one row. A source too long for the encoder is read in overlapping windows.

        What an edit sees depends on the source alone, never on the other edits.
        """
        words = self.vocabulary.words(source)
        ids = list(chain.from_iterable(words))
        starts = list(accumulate(map(len, words), initial=0))
        room = self._window - 2
        stride = max(1, room // 4)
        windows: dict[int, list[int]] = {}
        for index, edit in enumerate(edits):
            first = (starts[edit.start] - room // 3) // stride * stride
            windows.setdefault(max(0, min(first, len(ids) - room)), []).append(index)
        opening, closing = self.vocabulary.frame
        for first, members in (windows or {0: []}).items():
            trunk = [opening, *ids[first : first + room], closing]
            yield from self._window_rows(trunk, [at - first + 1 for at in starts], edits, members)

    def _window_rows(
        self, trunk: list[int], starts: list[int], edits: Sequence[Edit], members: list[int]
    ) -> Iterator[Row]:
        last, context = len(trunk) - 1, self._context
        words = [(word, at) for word, at in enumerate(starts) if 0 < at <= last]
        blank = [(piece, at, SOURCE, 0, 0, 0) for at, piece in enumerate(trunk)]
        pieces = blank.copy()
        anchors: list[tuple[int, ...]] = []
        held: list[int] = []
        for index in members:
            if len(pieces) > len(trunk) + BRANCH_PIECES:
                yield self._row(pieces, anchors, held, words)
                pieces, anchors, held = blank.copy(), [], []
            edit = edits[index]
            start, end = starts[edit.start], min(starts[edit.end], last)
            left = starts[edit.start - context] if edit.start >= context else 0
            right = starts[edit.end + context] if edit.end + context < len(starts) else last + 1
            left = max(left, start - context * CONTEXT_PIECES, 0)
            right = min(right, end + context * CONTEXT_PIECES, last + 1)
            correction = self.vocabulary.pieces(edit.correction)[:CORRECTION_PIECES]
            branch = trunk[left:start] + correction + trunk[end:right]
            roles = [CONTEXT] * len(branch)
            roles[start - left : start - left + len(correction)] = [CORRECTION] * len(correction)
            at = len(pieces) + start - left
            held.append(index)
            anchors.append((at - 1, at, at + len(correction), start - 1, start, end, kind_of(edit)))
            pieces += [
                (piece, left + step, roles[step], len(held), left, right)
                for step, piece in enumerate(branch)
            ]
        yield self._row(pieces, anchors, held, words)

    def _row(
        self,
        pieces: Sequence[tuple[int, ...]],
        anchors: Sequence[tuple[int, ...]],
        held: list[int],
        words: list[tuple[int, int]],
    ) -> Row:
        grid = np.fromiter(chain.from_iterable(pieces), np.int32).reshape(-1, PIECE_COLUMNS)
        np.minimum(grid[:, 1], self._window - 1, out=grid[:, 1])
        return Row(grid, np.array(anchors, np.int32).reshape(-1, ANCHORS + 1), held, words)
