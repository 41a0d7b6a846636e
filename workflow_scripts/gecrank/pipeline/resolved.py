"""An experiment with every default, stand-in and baseline written out."""

from pathlib import Path
from typing import Any, Self

from gecrank.formats.version import read_versioned_json
from gecrank.modeling.settings import Precision
from gecrank.pipeline.config import Config
from gecrank.pipeline.layout import WHOLE, Layout
from gecrank.pipeline.registry import ORACLE


class Experiment(Config):
    precision: Precision = "auto"
    substitutions: list[str] = []
    # The defaults are folded into each model's settings, and the machine changes no result.
    training: dict[str, Any] = {}
    defaults: dict[str, dict[str, Any]] = {}
    threads: int = 1
    gpus: Any = 0

    def to_json(self) -> str:
        folded = {"training", "defaults", "extends", "threads", "gpus"}
        return self.model_dump_json(indent=1, exclude=folded)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Open the results folder of an experiment."""
        path = Path(Layout(str(folder)).experiment)
        return cls.parse(read_versioned_json(path), str(path))

    @property
    def layout(self) -> Layout:
        return Layout(str(self.results / self.experiment))

    def shards(self, split: str) -> range:
        return range(self.corpora[split].shards)

    def runs(self, system: str) -> dict[int, str]:
        """Each seed's folder prefix. A system with nothing random runs once."""
        entry = self.systems[system]
        seeds = list(dict.fromkeys(self.seeds + entry.extra_seeds))
        first, *others = seeds if entry.scorers or entry.dev else seeds[:1]
        return {first: "", **{seed: f"seeds/{seed}/" for seed in others}}

    def tests(self, system: str) -> list[str]:
        """The splits that a system corrects. The oracle needs a metric to choose by."""
        entry = self.systems[system]
        return [split for split in entry.test or () if self.test[split] or entry.selector != ORACLE]

    def trains_on(self, candidates: str, split: str) -> bool:
        """Whether a scorer learns from these candidates."""
        return any(
            scorer.candidates == candidates and split in scorer.train
            for scorer in self.scorers.values()
        )

    def dev_splits(self, system: str) -> set[str]:
        """Every split on which some part of a system was tuned or chosen."""
        entry = self.systems[system]
        generator = self.generators.get(self.candidates[entry.candidates].generator or "")
        models = [self.scorers[name] for name in entry.scorers] + ([generator] if generator else [])
        return {*entry.dev, *(split for model in models for split in model.dev)}

    def decoders(self, candidates: str, split: str) -> list[str]:
        """The trained parts of the generator that decode a split: none, if it comes ready."""
        generator = self.generators[str(self.candidates[candidates].generator)]
        if not generator.train:
            return []
        if self.trains_on(candidates, split):
            return [f"fold{fold}" for fold in range(generator.folds)]
        return [WHOLE]
