"""The shape of an experiment's config. config.yaml explains each key."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    model_validator,
)

from gecrank.metrics.base import MetricName
from gecrank.modeling.settings import Precision
from gecrank.runtime.settings import Settings

T = TypeVar("T")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("lists a value twice")
    return values


def _without_nulls(entries: Any) -> Any:
    """`name: null` removes an entry that an earlier layer declared."""
    if not isinstance(entries, dict):
        return {} if entries is None else entries
    # Snakemake's --config hands nested values over as strings.
    return {name: entry for name, entry in entries.items() if entry not in (None, "null")}


# Names become folders and wildcards.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.+-]*$")]
Many = Annotated[list[T], BeforeValidator(_listed), AfterValidator(_distinct)]
Entries = Annotated[dict[Name, T], BeforeValidator(_without_nulls)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class CorpusConfig(Settings):
    public: Name | None = None
    m2: Path | None = None
    source: Path | None = None
    references: Many[Path] = []
    tsv: Path | None = None
    text: Path | None = None
    limit: PositiveInt | None = None
    shards: PositiveInt = 1
    stand_in: Many[Name] | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (
            sum(bool(origin) for origin in (self.public, self.m2, self.source, self.tsv, self.text))
            > 1
        ):
            raise ValueError("give only one of public, m2, source, tsv and text")
        if self.references and not self.source:
            raise ValueError("references need a source")
        return self

    @property
    def files(self) -> list[Path]:
        given = (self.m2, self.source, *self.references, self.tsv, self.text)
        return [path for path in given if path]


class GeneratorConfig(Settings):
    train: Many[Name] = []
    dev: Many[Name] = []
    metric: Literal["m2", "gleu"] = "m2"
    folds: int = Field(2, ge=2)
    start: Name | None = None
    fuse: Name | None = None
    settings: dict[str, Any] = {}


class CandidatesConfig(Settings):
    generator: Name | None = None
    k: PositiveInt | None = None
    train_k: PositiveInt | None = None
    files: Entries[Many[Path]] = {}
    format: Literal["jsonl", "fairseq", "moses", "flat", "systems"] = "jsonl"
    log_base: Literal["2", "e", 2] | None = None
    tokenize: bool = False
    keep_spacing: bool = False
    stands_in_for: str | None = None


class ScorerConfig(Settings):
    kind: str | None = None
    candidates: Name = "main"
    train: Many[Name] = []
    dev: Many[Name] = []
    metric: MetricName = "m2"
    start: Name | None = None
    text: Many[Name] = []
    stands_in_for: str | None = None
    settings: dict[str, Any] = {}


class SystemConfig(Settings):
    candidates: Name = "main"
    scorers: Many[Name] = []
    selector: str = "argmax"
    options: dict[str, Any] = {}
    dev: Many[Name] = []
    metric: MetricName = "errant"
    beta: float = Field(0.5, ge=0.001, le=1000)
    test: Many[Name] | None = None
    baseline: Name | None = None
    extra_seeds: Many[Seed] = []


class Config(Settings):
    experiment: Name
    extends: Name | None = None
    results: Path
    data: Path | None
    language: str = Field(pattern=r"^[a-z]{2,3}$")
    seeds: Many[Seed] = Field(min_length=1)
    precision: Precision
    threads: PositiveInt
    gpus: NonNegativeInt | Literal["auto"]
    corpora: Entries[CorpusConfig]
    generators: Entries[GeneratorConfig]
    candidates: Entries[CandidatesConfig]
    scorers: Entries[ScorerConfig]
    systems: Entries[SystemConfig]
    test: Entries[Many[MetricName]]
    training: dict[str, Any]
    defaults: Entries[dict[str, Any]]
