"""The generator's own choice."""

from collections.abc import Sequence
from typing import Any, Self

from gecrank.selectors.base import Choice, Scored, Selector, Tuning


class Top(Selector):
    """Keeps the first candidate."""

    @classmethod
    def needs_dev(cls, options: Any) -> bool:
        return False

    @classmethod
    def tune(cls, options: Any, tuning: Tuning) -> Self:
        return cls()

    def select(self, items: Sequence[Scored]) -> list[Choice]:
        return [Choice(item.beam.candidates[0].text) for item in items]
