"""What every selector offers."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from gecrank.formats.records import Beam, Edit, Scores
from gecrank.runtime.errors import InputError
from gecrank.runtime.settings import Settings

if TYPE_CHECKING:
    from gecrank.metrics.base import Metric


class Scored(NamedTuple):
    """A beam and what each of the system's scorers, by name, says of it."""

    beam: Beam
    scores: Mapping[str, Scores]


class Verdict(NamedTuple):
    """Why one proposed edit is, or is not, in the output."""

    edit: Edit
    probability: float | None
    kept: bool


class Choice(NamedTuple):
    text: str
    verdicts: tuple[Verdict, ...] = ()


@dataclass(frozen=True)
class Tuning:
    dev: Sequence[Scored]  # labelled
    metric: "Metric"
    seed: int = 1
    language: str = "en"


class NoOptions(Settings):
    """For a selector that takes none."""


class Selector(Settings):
    """Turns scores into text. Its fields are the tuned values, stored as JSON."""

    Options: ClassVar[type[Settings]] = NoOptions  # what the user may set
    needs_edits: ClassVar[bool] = False  # whether `select` reads the candidates' edits
    scorer_counts: ClassVar[range] = range(100)  # how many scorers it can work with

    @property
    def needs_types(self) -> bool:
        """Whether `select` reads the edits' error types, which take longer to extract."""
        return False

    @classmethod
    def check_scorers(cls, scorers: Sequence[str]) -> None:
        if len(scorers) not in cls.scorer_counts:
            raise InputError(f"{cls.__name__} cannot work with {len(scorers)} scorers")

    @classmethod
    def needs_dev(cls, options: Any) -> bool:
        return True

    @classmethod
    @abstractmethod
    def tune(cls, options: Any, tuning: Tuning) -> Self: ...

    @abstractmethod
    def select(self, items: Sequence[Scored]) -> list[Choice]: ...
