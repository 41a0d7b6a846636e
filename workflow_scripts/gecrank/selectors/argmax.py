"""The scorers' choice, with nothing tuned."""

from collections.abc import Sequence

from gecrank.selectors.base import Choice, Scored
from gecrank.selectors.top import Top


class Argmax(Top):
    """Keeps the candidate whose scores sum highest; ties go to the earlier beam."""

    scorer_counts = range(1, 100)

    def select(self, items: Sequence[Scored]) -> list[Choice]:
        choices = []
        for beam, scores in items:
            totals = [
                sum(each.candidates[rank] for each in scores.values())
                for rank in range(len(beam.candidates))
            ]
            choices.append(Choice(beam.candidates[totals.index(max(totals))].text))
        return choices
