"""What the report knows of a finished experiment. Nothing here holds a path of the machine."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from gecrank.formats.attention import Attention
from gecrank.formats.records import Beam, Scores
from gecrank.modeling.history import History
from gecrank.selectors.base import Verdict


class Result(NamedTuple):
    """One row of the metrics table."""

    system: str
    split: str
    metric: str
    value: float
    precision: float | None
    recall: float | None
    tp: int | None
    fp: int | None
    fn: int | None
    low: float
    high: float
    baseline: str | None
    gain: float | None
    p_value: float | None
    seed_values: Sequence[float] | None
    seed_mean: float | None
    seed_std: float | None
    is_dev: bool
    signature: str


class Corpus(NamedTuple):
    name: str
    public: str  # the catalogue's name for it, or else the user's own
    sentences: int | None  # unknown for plain text, which no stage stores
    has_gold: bool
    metrics: Sequence[str]  # the main one first
    credit: str
    terms: str


class CandidateSet(NamedTuple):
    generator: str | None  # none if the test sets' candidates were imported
    keeps_spacing: bool


class Model(NamedTuple):
    """A generator or a scorer, as trained with the first seed."""

    name: str
    origin: str  # the pretrained model that it started from
    revision: str | None
    train: Sequence[str]
    dev: Sequence[str]
    text: Sequence[str]
    stages: Sequence[History]


class System(NamedTuple):
    name: str
    candidates: str
    scorers: Sequence[str]
    selector: str
    metric: str  # that it is tuned for
    dev: Sequence[str]
    tests: Sequence[str]
    seeds: Sequence[int]
    tuned: Mapping[str, Any]
    signature: str | None  # of the metric that it was tuned for

    @property
    def is_oracle(self) -> bool:
        return self.selector == "oracle"

    @property
    def fell_back(self) -> bool:
        """Whether tuning found no gain that it could trust, and kept the baseline's choices."""
        return (self.tuned.get("validation") or {}).get("is_reliable") is False


class Job(NamedTuple):
    """What one job of the workflow cost."""

    rule: str
    name: str
    seconds: float
    cpu_seconds: float | None
    megabytes: float | None


class Files(Protocol):
    """The large files, of the first seed, read only when a table or figure asks."""

    def beams(self, candidates: str, split: str) -> Sequence[Beam]: ...

    def scores(self, scorer: str, candidates: str, split: str) -> Sequence[Scores]: ...

    def outputs(self, system: str, split: str) -> Sequence[str]: ...

    def verdicts(self, system: str, split: str) -> Sequence[Sequence[Verdict]]:
        """Per sentence, every edit that a candidate proposed."""
        ...


@dataclass(frozen=True)
class Run:
    name: str
    language: str
    seeds: Sequence[int]
    substitutions: Sequence[str]
    corpora: Mapping[str, Corpus]
    tests: Sequence[str]
    candidates: Mapping[str, CandidateSet]
    generators: Mapping[str, Model]
    scorers: Mapping[str, Model]
    systems: Mapping[str, System]
    results: Mapping[tuple[str, str, str], Result]  # by system, split and metric
    attention: Mapping[str, Sequence[Attention]]  # by scorer
    config: Mapping[str, Any]
    versions: Mapping[str, str]
    checksums: Mapping[str, str]
    jobs: Sequence[Job]
    files: Files

    @property
    def models(self) -> list[Model]:
        return [*self.generators.values(), *self.scorers.values()]

    def measures(self) -> Iterator[tuple[str, str]]:
        """Each split and metric that has results."""
        for split in self.scored():
            yield from ((split, metric) for metric in self.corpora[split].metrics)

    def on(self, split: str, metric: str) -> list[Result]:
        keys = ((system, split, metric) for system in self.systems)
        return [self.results[key] for key in keys if key in self.results]

    def scored(self) -> list[str]:
        """The test sets that have results: those that are held out, then the dev sets."""
        splits = {result.split for result in self.results.values()}
        return sorted((split for split in self.tests if split in splits), key=self.is_dev)

    def is_dev(self, split: str) -> bool:
        """Whether any system was tuned or chosen on this split."""
        return any(result.is_dev for result in self.results.values() if result.split == split)

    def baseline(self, system: str) -> str | None:
        results = (each for each in self.results.values() if each.system == system)
        return next((each.baseline for each in results if each.baseline), None)

    def selecting(self, selector: str, candidates: str) -> System | None:
        """The first system that applies this selector to these candidates."""
        wanted = selector, candidates
        systems = self.systems.values()
        return next((each for each in systems if (each.selector, each.candidates) == wanted), None)
