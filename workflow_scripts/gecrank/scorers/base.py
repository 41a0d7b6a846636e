"""What every scorer offers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

from gecrank.formats.records import Beam, Scores
from gecrank.modeling.settings import Job, Precision

# Rates a scorer's output on a dev sample; higher is better.
DevScore = Callable[[Sequence[Beam], Sequence[Scores]], float]


@dataclass(frozen=True)
class TrainingData:
    train: Sequence[Path]  # labelled candidates
    dev: Sequence[Beam]  # labelled, and already capped
    dev_score: DevScore
    start: Path | None = None  # a trained model's folder to start from
    text: Sequence[Path] = ()  # plain text for pre-training


class Scorer(Protocol):
    """Rates candidates, their tokens or their edits; higher is better."""

    @classmethod
    def train(cls, settings: Any, data: TrainingData, job: Job, out: Path) -> None:
        """Train, and fill the empty folder `out` with all that `load` needs."""
        ...

    @classmethod
    def load(cls, folder: Path, settings: Any, precision: Precision = "auto") -> Self: ...

    def score(self, beams: Sequence[Beam]) -> list[Scores]:
        """Return finite scores, in the order of `beams`."""
        ...
