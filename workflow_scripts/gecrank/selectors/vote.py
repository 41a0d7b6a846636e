"""Plain voting on edits, which needs no dev data."""

from collections.abc import Sequence
from typing import Self

from pydantic import PositiveInt

from gecrank.edits.apply import apply_edits, overlaps
from gecrank.edits.pool import Pool, pool_edits
from gecrank.formats.records import Edit
from gecrank.runtime.settings import Settings
from gecrank.selectors.base import Choice, Scored, Selector, Tuning, Verdict


class VoteOptions(Settings):
    min_votes: PositiveInt | None = None  # by default, more than half of a sentence's candidates


class Vote(Selector):
    """Makes the edits that enough candidates share."""

    Options = VoteOptions
    needs_edits = True
    scorer_counts = range(1)

    min_votes: PositiveInt | None = None

    @classmethod
    def needs_dev(cls, options: VoteOptions) -> bool:
        return False

    @classmethod
    def tune(cls, options: VoteOptions, tuning: Tuning) -> Self:
        return cls(min_votes=options.min_votes)

    def select(self, items: Sequence[Scored]) -> list[Choice]:
        choices = []
        for beam, _ in items:
            pool = pool_edits(beam)
            kept = elect(pool, len(beam.candidates), self.min_votes)
            verdicts = tuple(Verdict(edit, None, edit in kept) for edit in pool)
            choices.append(Choice(apply_edits(beam.source, kept, literal=True), verdicts))
        return choices


def elect(pool: Pool, voters: int, min_votes: int | None = None) -> list[Edit]:
    """Of overlapping edits, the one with more votes wins, and then the earlier candidate's."""
    needed = min_votes or voters // 2 + 1
    passed = [edit for edit, ranks in pool.items() if len(ranks) >= needed]
    kept: list[Edit] = []
    for edit in sorted(passed, key=lambda edit: (-len(pool[edit]), pool[edit][0])):
        if not any(overlaps(edit, other) for other in kept):
            kept.append(edit)
    return kept
