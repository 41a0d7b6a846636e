"""Measures on dev what each edit does to the metric, by scoring its sentence with and without."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gecrank.metrics.base import Metric, Statistics
from gecrank.metrics.errant import Errant
from gecrank.selectors.edits.gain import Terms
from gecrank.selectors.edits.table import EditTable, Floats

Rows = tuple[int, ...]

STEP = 0.01  # of each total, for the metric's slope; wide enough to smooth GLEU's brevity penalty


class Trials:
    """Each edit is tried among the likely edits of its sentence that it does not overlap."""

    def __init__(self, table: EditTable, likely: Sequence[Sequence[int]], metric: Metric) -> None:
        self._table, self._metric = table, metric
        pairs = zip(table.first.tolist(), table.second.tolist(), strict=True)
        self._pairs = {pair: at for at, pair in enumerate(pairs)}
        clashes = {pair for pair, clash in zip(self._pairs, table.clash, strict=True) if clash}
        self._sets: dict[tuple[int, Rows], int] = {}
        self._with, self._without = [], []
        for sentence, context in enumerate(likely):
            for row in table.rows(sentence):
                rest = [
                    other
                    for other in context
                    if other != row and (min(other, row), max(other, row)) not in clashes
                ]
                self._without.append(self._number(sentence, rest))
                self._with.append(self._number(sentence, [*rest, row]))
        self._statistics = self._score()

    def _number(self, sentence: int, rows: list[int]) -> int:
        return self._sets.setdefault((sentence, tuple(sorted(rows))), len(self._sets))

    def _score(self) -> list[Statistics]:
        table, metric = self._table, self._metric
        gold = [table.beams[sentence].gold for sentence, _ in self._sets]
        if not isinstance(metric, Errant):
            return metric.statistics(gold, [table.text(*each) for each in self._sets])
        # Edits that lie apart come back from their text as they are, so that parse is spared.
        hypotheses = []
        for sentence, rows in self._sets:
            edits = [table.edits[row] for row in rows]
            is_apart = all(one.end < other.start for one, other in pairwise(edits))
            hypotheses.append([edits] if is_apart else table.text(sentence, rows))
        return metric.statistics(gold, hypotheses)

    def gains(self, corpus: Sequence[Statistics]) -> Floats:
        """What each edit would add to the score of a corpus with these counts, to first order."""
        metric = self._metric
        # Counted after the corpus, each trial takes the annotator that suits the corpus's totals.
        rows = np.array(metric.chosen([*corpus, *self._statistics]), np.float64)
        totals = rows[: len(corpus)].sum(0) + 1
        slope = [
            (metric.value(totals + step) - metric.value(totals - step)) / (2 * step.sum())
            for step in np.diag(STEP * totals)
        ]
        worth = rows[len(corpus) :] @ slope
        return worth[self._with] - worth[self._without]

    def changes(self, terms: Terms) -> Floats:
        """What each edit adds to the sums of the terms, in the set where it was tried."""
        own = np.column_stack(list(terms.edits.values()))
        paired = np.column_stack(list(terms.pairs.values()))
        sums = np.zeros((len(self._sets), paired.shape[1]))
        for (_, rows), at in self._sets.items():
            for pair in pairwise(rows):
                if pair in self._pairs:
                    sums[at] += paired[self._pairs[pair]]
        return np.hstack([own, sums[self._with] - sums[self._without]])
