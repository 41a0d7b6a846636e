"""What every metric offers, and the scores that it returns."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol, get_args

from gecrank import __version__
from gecrank.formats.records import Sentence
from gecrank.runtime.errors import InputError

MetricName = Literal["m2", "errant", "gleu"]
METRIC_NAMES: tuple[str, ...] = get_args(MetricName)

# The bootstrap's defaults.
SAMPLES = 1000
CONFIDENCE = 0.95
SEED = 1

# One sentence's counts against each annotator or reference: (tp, fp, fn) for M2 and ERRANT.
Statistics = tuple[tuple[int, ...], ...]


class FScore(NamedTuple):
    """M2 or ERRANT, with precision, recall and F as fractions of 1."""

    tp: int
    fp: int
    fn: int
    precision: float
    recall: float
    f: float
    signature: str = ""
    categories: Mapping[str, "FScore"] | None = None
    sentences: Sequence["SentenceFScore"] | None = None

    @property
    def value(self) -> float:
        return self.f

    def as_dict(self) -> dict[str, Any]:
        fields = {key: value for key, value in self._asdict().items() if value not in (None, "")}
        if self.categories is not None:
            fields["categories"] = {name: row.as_dict() for name, row in self.categories.items()}
        if self.sentences is not None:
            fields["sentences"] = [sentence._asdict() for sentence in self.sentences]
        return fields


class SentenceFScore(NamedTuple):
    """The counts that the corpus score took, and the F against the sentence's best annotator."""

    annotator: int
    tp: int
    fp: int
    fn: int
    f: float


class GleuScore(NamedTuple):
    """GLEU as a fraction of 1, and its standard deviation over the draws of references."""

    gleu: float
    std: float
    signature: str = ""
    sentences: Sequence[float] | None = None

    @property
    def value(self) -> float:
        return self.gleu

    def as_dict(self) -> dict[str, Any]:
        fields = {"gleu": self.gleu, "std": self.std, "signature": self.signature}
        if self.sentences is not None:
            fields["sentences"] = [{"gleu": value} for value in self.sentences]
        return fields


Score = FScore | GleuScore


class Metric(Protocol):
    """Counts each sentence once; every score is then arithmetic on those counts."""

    name: str
    language: str
    signature: str

    def statistics(self, gold: Sequence[Sentence], hypotheses: Sequence[str]) -> list[Statistics]:
        """Count each hypothesis against each annotator or reference of its sentence."""
        ...

    def corpus(self, statistics: Sequence[Statistics]) -> Score: ...

    def sentence(self, statistics: Statistics) -> float:
        """F against the best annotator, or smoothed GLEU averaged over the references."""
        ...

    def chosen(self, statistics: Sequence[Statistics]) -> Sequence[Sequence[float]]:
        """One row per sentence, such that `value` of the column sums is the corpus score.

        M2 and ERRANT give the annotator chosen on running totals. GLEU gives the mean over
        the references, which comes close to the mean over its random draws.
        """
        ...

    def value(self, totals: Sequence[float]) -> float: ...


def make_signature(name: str, **settings: object) -> str:
    fields = {"metric": name, **settings, "gecrank": __version__}
    return "|".join(f"{key}:{value}" for key, value in fields.items())


def require_range(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, int) or not least <= value <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
