"""Fits edit selection on dev, and decides each dev sentence with values fitted without it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gecrank.edits.pool import correct_edits
from gecrank.metrics.base import Statistics
from gecrank.selectors.base import Tuning
from gecrank.selectors.edits.calibration import Calibration
from gecrank.selectors.edits.evidence import Columns, Evidence
from gecrank.selectors.edits.gain import Gain, Terms, best_sets
from gecrank.selectors.edits.table import EditTable, Floats
from gecrank.selectors.edits.trials import Trials
from gecrank.selectors.guard import FOLDS, draw_folds

# What an edit is worth depends on the corpus's score: first the baseline's, then the selection's.
ROUNDS = 2


class Fitting:
    def __init__(self, tuning: Tuning, typed: bool, caution: float) -> None:
        self._metric, self._caution = tuning.metric, caution
        self.evidence = Evidence.found_in(tuning.dev)
        self._table = table = EditTable([item.beam for item in tuning.dev])
        self._columns = self.evidence.describe(tuning.dev, table)
        self._types = np.array([edit.type if typed else "" for edit in table.edits], str)
        self._folds = draw_folds(len(table.beams), tuning.seed)[table.sentence]
        baseline = table.baseline(self.evidence.origin)
        self._in_baseline = table.flags(baseline)
        self.baseline = self.held_out = self._scored(baseline)

        gold = list(map(correct_edits, table.beams))
        self._correct = np.array(
            [
                edit.key in keys
                for keys, pool in zip(gold, table.pools, strict=True)
                for edit in pool
            ],
            np.float64,
        )
        correct = self._out_of_fold(self._correct)
        trials = Trials(table, best_sets(table, correct - 0.5), self._metric)
        self._useful = (trials.gains(self.baseline) > 0).astype(np.float64)
        self._terms = Terms.of(table, correct, self._out_of_fold(self._useful))
        self._changes = trials.changes(self._terms)
        for _ in range(ROUNDS):
            self._gains = trials.gains(self.held_out)
            self.held_out = self._scored(self._held_out_sets())

    def fitted(self) -> tuple[Calibration, Calibration, Gain]:
        """The chances of being correct and of being useful, and the gain, from all of dev."""
        evidence = self._columns, self._types.tolist()
        return (
            Calibration.fit(*evidence, self._correct),
            Calibration.fit(*evidence, self._useful),
            Gain.fit(self._terms, self._changes, self._gains, self._caution),
        )

    def _scored(self, sets: Sequence[Sequence[int]]) -> list[Statistics]:
        """The metric's counts for the final texts."""
        texts = [self._table.text(sentence, rows) for sentence, rows in enumerate(sets)]
        return self._metric.statistics([beam.gold for beam in self._table.beams], texts)

    def _part(self, rows: NDArray[np.bool_]) -> tuple[Columns, list[str]]:
        columns = {name: column[rows] for name, column in self._columns.items()}
        return columns, self._types[rows].tolist()

    def _out_of_fold(self, targets: Floats) -> Floats:
        chances = np.zeros(len(targets))
        for fold in range(FOLDS):
            held = self._folds == fold
            calibration = Calibration.fit(*self._part(~held), targets[~held])
            chances[held] = calibration.predict(*self._part(held))
        return chances

    def _held_out_sets(self) -> list[list[int]]:
        table = self._table
        gains, bonuses = np.zeros(len(table.edits)), np.zeros(len(table.first))
        for fold in range(FOLDS):
            held = self._folds == fold
            gain = Gain.fit(self._terms, self._changes[~held], self._gains[~held], self._caution)
            own, paired = gain.values(self._terms, self._in_baseline)
            gains, bonuses = (
                np.where(held, own, gains),
                np.where(held[table.first], paired, bonuses),
            )
        return best_sets(table, gains, bonuses)
