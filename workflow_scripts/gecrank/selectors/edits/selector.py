"""Edit selection: `consensus` in a system with no scorer, and `verifier` with that scorer."""

from collections.abc import Sequence
from typing import Self

from pydantic import NonNegativeFloat

from gecrank.selectors.base import Choice, Scored, Selector, Tuning, Verdict
from gecrank.selectors.edits.calibration import Calibration
from gecrank.selectors.edits.evidence import Evidence
from gecrank.selectors.edits.gain import Gain, Terms, best_sets
from gecrank.selectors.edits.table import EditTable
from gecrank.selectors.guard import GuardOptions, Validation


class EditOptions(GuardOptions):
    types: bool = True  # whether to weigh error types, which take longer to extract
    # Small expected gains are the first to vanish on text that is unlike the dev set.
    caution: NonNegativeFloat = 0.1


class EditSelection(Selector):
    """Makes the set of proposed edits that is expected to add most to the metric."""

    Options = EditOptions
    needs_edits = True

    evidence: Evidence
    correct: Calibration  # that an annotator makes the edit
    useful: Calibration  # that the edit raises the metric
    gain: Gain
    validation: Validation

    @property
    def needs_types(self) -> bool:
        return bool(self.correct.types or self.useful.types)

    @classmethod
    def tune(cls, options: EditOptions, tuning: Tuning) -> Self:
        from gecrank.selectors.edits.fitting import Fitting

        fitting = Fitting(tuning, options.types, options.caution)
        correct, useful, gain = fitting.fitted()
        validation = Validation.compare(tuning, fitting.baseline, fitting.held_out, options)
        validation.log(fitting.evidence.origin.baseline)
        return cls(
            evidence=fitting.evidence,
            correct=correct,
            useful=useful,
            gain=gain,
            validation=validation,
        )

    def select(self, items: Sequence[Scored]) -> list[Choice]:

        table = EditTable([item.beam for item in items])
        columns = self.evidence.describe(items, table)
        types = [edit.type for edit in table.edits]
        correct = self.correct.predict(columns, types)
        sets = table.baseline(self.evidence.origin)
        if self.validation.is_reliable:
            terms = Terms.of(table, correct, self.useful.predict(columns, types))
            sets = best_sets(table, *self.gain.values(terms, table.flags(sets)))
        verdicts = list(map(Verdict, table.edits, correct.tolist(), table.flags(sets).tolist()))
        return [
            Choice(table.text(at, rows), tuple(verdicts[table.bounds[at] : table.bounds[at + 1]]))
            for at, rows in enumerate(sets)
        ]
