"""Predicts what a set of edits adds to the metric, and finds the set that adds most."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gecrank.runtime.settings import Settings
from gecrank.selectors.edits.evidence import Columns
from gecrank.selectors.edits.table import EditTable, Floats

RIDGE = 10.0
HOPELESS = 0.25  # times the chance of being useful at which a lone edit breaks even


class Terms(NamedTuple):
    """What a set's gain is linear in: a row for each edit, and for each pair of the table."""

    edits: Columns
    pairs: Columns  # counted where the two are consecutive in the set

    @classmethod
    def of(cls, table: EditTable, correct: Floats, useful: Floats) -> Self:
        """`correct` and `useful` are probabilities: of being right, and of raising the metric."""
        shapes = {
            "": np.ones(len(correct)),
            " × words added": np.log1p(table.added),
            " × words removed": np.log1p(table.removed),
        }
        edits = {
            f"{name}{suffix}": chance * shape
            for name, chance in {"useful": useful, "useless": 1 - useful}.items()
            for suffix, shape in shapes.items()
        }
        edits["correct, less useful"] = correct - useful
        first, second = useful[table.first], useful[table.second]
        # M² counts nearby wrong edits as one, and ERRANT merges edits that touch.
        unseen = ~(table.votes[table.first] & table.votes[table.second]).any(1)
        chances = {
            "both useless": (1 - first) * (1 - second),
            "both useful": first * second,
            "one useful": first + second - 2 * first * second,
            "never proposed together": unseen * 1.0,
        }
        pairs = {
            f"{place}, {name}": chance * is_so
            for place, is_so in {"touching": table.gap == 0, "near": table.gap > 0}.items()
            for name, chance in chances.items()
        }
        return cls(edits, pairs)


class Gain(Settings):
    """Weights of `Terms`, in units of the mean gain or loss of one edit on dev."""

    edits: dict[str, float]
    pairs: dict[str, float]
    caution: float  # the price of each departure from the baseline

    @classmethod
    def fit(cls, terms: Terms, changes: Floats, gains: Floats, caution: float) -> Self:
        """Ridge regression of measured gains on the change that each made to the terms' sums."""
        gains = gains / (np.abs(gains).mean() if gains.any() else 1)
        # The first two weights set the threshold, which must not be shrunk.
        is_shrunk = [name not in ("useful", "useless") for name in (*terms.edits, *terms.pairs)]
        penalty = np.diag(np.where(is_shrunk, RIDGE, 1e-3))
        weights = np.linalg.solve(changes.T @ changes + penalty, changes.T @ gains).tolist()
        return cls(
            edits=dict(zip(terms.edits, weights, strict=False)),
            pairs=dict(zip(terms.pairs, weights[len(terms.edits) :], strict=True)),
            caution=caution,
        )

    def values(self, terms: Terms, in_baseline: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """The expected gain of each edit, and what each pair adds to that."""
        gains = _weighted(self.edits, terms.edits) + np.where(in_baseline, 1, -1) * self.caution
        # A hopeless edit is never made, even where the metric would not notice it.
        reward, loss = self.edits.get("useful", 0), -self.edits.get("useless", 0)
        gains[terms.edits["useful"] * (reward + loss) < HOPELESS * loss] = -np.inf
        return gains, _weighted(self.pairs, terms.pairs)


def _weighted(weights: Mapping[str, float], columns: Columns) -> Floats:
    return np.sum([weights.get(name, 0) * column for name, column in columns.items()], axis=0)


def best_sets(table: EditTable, gains: Floats, bonuses: Floats | float = 0) -> list[list[int]]:
    """For each sentence, the rows of the edits that do not overlap and gain most in all."""
    links = np.where(table.clash, -np.inf, bonuses).tolist()
    link = dict(
        zip(zip(table.first.tolist(), table.second.tolist(), strict=True), links, strict=True)
    )
    values, sets = gains.tolist(), []
    for sentence in range(len(table.beams)):
        # The best set that ends in each edit: its gain, that edit, and the entry that it extends.
        ends = [(0.0, -1, 0)]
        for row in table.rows(sentence):
            if values[row] > -np.inf:
                before = [total + link.get((last, row), 0) for total, last, _ in ends]
                best = max(before)
                ends.append((best + values[row], row, before.index(best)))
        _, last, previous = max(ends, key=lambda end: end[0])
        chosen = []
        while last >= 0:
            chosen.append(last)
            _, last, previous = ends[previous]
        sets.append(chosen[::-1])
    return sets
