"""The pooled edits of many sentences, as columns."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from gecrank.edits.apply import apply_edits
from gecrank.edits.pool import pool_edits
from gecrank.formats.records import Beam
from gecrank.selectors.origin import Origin

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

REACH = 2  # edits with more words between them are taken to be independent


class EditTable:
    """One row per edit, sentence by sentence, in order of span."""

    def __init__(self, beams: Sequence[Beam]) -> None:
        self.beams = beams
        self.pools = [pool_edits(beam) for beam in beams]
        self.edits = list(chain.from_iterable(self.pools))
        self.sizes = np.array([len(pool) for pool in self.pools], np.int64)
        self.bounds: list[int] = [0, *self.sizes.cumsum().tolist()]
        self.sentence = np.repeat(np.arange(len(beams)), self.sizes)
        self.start = np.array([edit.start for edit in self.edits], np.int64)
        self.end = np.array([edit.end for edit in self.edits], np.int64)
        self.removed = self.end - self.start
        self.added = np.array([len(edit.correction.split()) for edit in self.edits], np.int64)

        voters = [ranks for pool in self.pools for ranks in pool.values()]
        width = max((len(beam.candidates) for beam in beams), default=1)
        self.votes = np.zeros((len(voters), width), bool)  # [edits, candidates]
        rows = np.repeat(np.arange(len(voters)), [len(ranks) for ranks in voters])
        self.votes[rows, list(chain.from_iterable(voters))] = True

        # Every two edits within REACH: the earlier, the later and the words between them.
        self.first, self.second = self._pairs()
        self.gap = self.start[self.second] - self.end[self.first]
        insertions = self.removed[self.first] + self.removed[self.second] == 0
        self.clash = (self.gap < 0) | ((self.gap == 0) & insertions)  # as `overlaps` decides

    def _pairs(self) -> tuple[Indices, Indices]:
        first = second = np.arange(len(self.edits))
        found = [np.empty((2, 0), np.int64)]
        while len(first):
            has_next = second + 1 < len(self.edits)
            first, second = first[has_next], second[has_next] + 1
            is_near = self.sentence[first] == self.sentence[second]
            is_near &= self.start[second] <= self.end[first] + REACH
            first, second = first[is_near], second[is_near]
            found.append(np.stack([first, second]))
        first, second = np.concatenate(found, axis=1)
        return first, second

    def rows(self, sentence: int) -> range:
        return range(self.bounds[sentence], self.bounds[sentence + 1])

    def total(self, values: Floats) -> Floats:
        """For each edit, the sum of `values` over its sentence."""
        return np.bincount(self.sentence, values, len(self.beams)).astype(np.float64)[self.sentence]

    def best_partner(self, values: Floats, pairs: NDArray[np.bool_]) -> Floats:
        """For each edit, the highest value among its partners in the marked pairs, or 0."""
        result = np.zeros(len(self.edits))
        first, second = self.first[pairs], self.second[pairs]
        np.maximum.at(result, first, values[second])
        np.maximum.at(result, second, values[first])
        return result

    def baseline(self, origin: Origin) -> list[list[int]]:
        """For each sentence, the rows of the edits that are made with no tuning."""
        sets = []
        for at, (beam, pool) in enumerate(zip(self.beams, self.pools, strict=True)):
            kept = set(origin.baseline_edits(beam, pool))
            sets.append([row for row in self.rows(at) if self.edits[row] in kept])
        return sets

    def flags(self, sets: Sequence[Sequence[int]]) -> NDArray[np.bool_]:
        """Whether each edit is in its sentence's set."""
        flags = np.zeros(len(self.edits), bool)
        flags[list(chain.from_iterable(sets))] = True
        return flags

    def text(self, sentence: int, rows: Sequence[int]) -> str:
        source = self.beams[sentence].source
        return apply_edits(source, [self.edits[row] for row in rows], literal=True)
