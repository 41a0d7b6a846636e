"""The command that each rule runs."""

import json
from collections.abc import Iterable
from itertools import chain

from gecrank.corpora.catalogue import DEMO_READER, local_files, lookup
from gecrank.metrics.base import METRIC_NAMES
from gecrank.pipeline.checks import has_annotations, has_gold
from gecrank.pipeline.command import EXTRACTOR, Command, named_files
from gecrank.pipeline.layout import WHOLE
from gecrank.pipeline.registry import GENERATOR, GENERATOR_SETTINGS, ORACLE, SELECTORS, scorer_kind
from gecrank.pipeline.resolved import Experiment

# Lists cover a whole corpus, so they are checked against it before they are sampled.
UNLIMITED = "@whole"


class Jobs:
    """One method per rule, taking that rule's wildcards."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.layout = experiment.layout

    def corpus(self, split: str) -> Command:
        entry = self.experiment.corpora[split.removesuffix(UNLIMITED)]
        command = Command.of("corpus")
        command.option("--limit", None if split.endswith(UNLIMITED) else entry.limit)
        if entry.public:
            data = self.experiment.data
            command.arguments.append(entry.public)
            command.modules += [DEMO_READER] if lookup(entry.public).layout == "demo" else []
            return command.option("--data", data).needs(local_files(entry.public, data))
        command.reads("--m2", [entry.m2]).reads("--tsv", [entry.tsv])
        return command.reads("--source", [entry.source]).reads("--ref", entry.references)

    def train_generator(self, generator: str, part: str) -> Command:
        entry = self.experiment.generators[generator]
        command = Command.of("train", "gecrank.pipeline.train_generator", GENERATOR_SETTINGS)
        command.arguments.append(GENERATOR)
        command.reads("--train", map(self.layout.corpus, entry.train))
        command.reads("--dev", map(self.layout.corpus, entry.dev))
        if part != WHOLE:
            command.option("--hold-out", f"{part.removeprefix('fold')}/{entry.folds}")
        command.measures("--metric", entry.metric).option("--language", self.experiment.language)
        if entry.metric == "m2" and not all(has_annotations(self.experiment, s) for s in entry.dev):
            command.modules.append(EXTRACTOR)
        if entry.start:
            command.reads("--start", [self.layout.generator(entry.start, WHOLE)])
        command.option("--seed", self.experiment.seeds[0]).settings("--set", entry.settings)
        if entry.fuse:
            folder = self.layout.model(entry.fuse, self.experiment.seeds[0])
            command.option("--set", f"fuse={json.dumps(folder)}").needs([folder])
        return command

    def generate(self, candidates: str, split: str, shard: str) -> Command:
        entry = self.experiment.candidates[candidates]
        name = str(entry.generator)
        command = Command.of("generate").reads(None, [self.layout.corpus(split)])
        if parts := self.experiment.decoders(candidates, split):
            command.reads("--model", (self.layout.generator(name, part) for part in parts))
        else:
            ready = self.experiment.generators[name].settings
            command.option("--model", ready["model"]).needs(named_files(ready["model"]))
            command.option("--prefix", ready["prefix"] or None)
            command.option("--language", self.experiment.language)
        for_training = self.experiment.trains_on(candidates, split)
        command.option("-k", entry.train_k if for_training and entry.train_k else entry.k)
        return self._one_shard(command, candidates, split, shard)

    def import_candidates(self, candidates: str, split: str, shard: str) -> Command:
        entry = self.experiment.candidates[candidates]
        command = Command.of("import_").reads(None, entry.files[split])
        limit = self.experiment.corpora[split].limit
        command.reads("--source", [self.layout.corpus(split + UNLIMITED if limit else split)])
        command.option("--format", entry.format).option("--limit", limit)
        command.option("--log-base", entry.log_base).option("-k", entry.k)
        command.option("--tokenize", entry.tokenize).option("--language", self.experiment.language)
        return self._one_shard(command, candidates, split, shard)

    def _one_shard(self, command: Command, candidates: str, split: str, shard: str) -> Command:
        if (shards := self.experiment.corpora[split].shards) > 1:
            command.option("--shard", f"{shard}/{shards}")
        return command.option("--keep-spacing", self.experiment.candidates[candidates].keep_spacing)

    def label(self, candidates: str, split: str, shard: str) -> Command:
        command = Command.of("label").reads(None, [self.candidates(candidates, split, shard)])
        if has_gold(self.experiment, split):
            command.reads("--gold", [self.layout.corpus(split)])
            command.option("--partial", self.experiment.corpora[split].shards > 1)
        return command.option("--language", self.experiment.language)

    def train_scorer(self, scorer: str, seed: str) -> Command:
        entry = self.experiment.scorers[scorer]
        kind = scorer_kind(str(entry.kind))
        code = filter(None, (kind.scorer, kind.settings, kind.dev_score))
        command = Command.of("train", "gecrank.pipeline.train_scorer", *code)
        command.arguments.append(str(entry.kind))
        command.reads("--train", self.labels(entry.candidates, entry.train))
        command.reads("--dev", self.labels(entry.candidates, entry.dev))
        command.reads("--text", (self.experiment.corpora[name].text for name in entry.text))
        if entry.start in self.experiment.generators:
            command.reads("--start", [self.layout.generator(entry.start, WHOLE)])
        elif entry.start:
            command.reads("--start", [self.layout.model(entry.start, seed)])
        if kind.by_metric:
            command.measures("--metric", entry.metric)
            command.option("--language", self.experiment.language)
        return command.option("--seed", seed).settings("--set", entry.settings)

    def score(self, scorer: str, seed: str, candidates: str, split: str, shard: str) -> Command:
        kind = scorer_kind(str(self.experiment.scorers[scorer].kind))
        # Scorers that read no edits need not wait for labelling.
        table = self.layout.labels if kind.needs_edits else self.candidates
        command = Command.of("score", kind.scorer, kind.settings)
        command.reads(None, [table(candidates, split, shard)])
        command.option("--precision", self.experiment.precision)
        return command.reads("--model", [self.layout.model(scorer, seed)])

    def tune(self, system: str, run: str) -> Command:
        entry = self.experiment.systems[system]
        seed = self._seed(system, run)
        command = self._selection("tune", system, seed, entry.dev)
        for scorer in entry.scorers:
            command.reads("--scorer", [self.layout.model(scorer, seed)], scorer)
        command.option("--selector", entry.selector).settings("--set", entry.options)
        command.measures("--metric", entry.metric).option("--beta", entry.beta)
        return command.option("--language", self.experiment.language).option("--seed", seed)

    def rerank(self, system: str, split: str, run: str) -> Command:
        command = self._selection("rerank", system, self._seed(system, run), [split])
        if self.experiment.systems[system].selector == ORACLE:
            return command.measures("--oracle", self.experiment.test[split][0])
        return command.reads("--system", [self.layout.system(system, run)])

    def measure(self) -> Command:
        command = Command.of("measure", EXTRACTOR).needs([self.layout.experiment, *self.outputs()])
        command.arguments.append(self.layout.root)
        command.measures(None, *chain.from_iterable(self.experiment.test.values()))
        return command.needs(map(self.layout.corpus, self.experiment.test))

    def report(self) -> Command:
        command = Command.of("report").needs([self.layout.metrics, *self.measure().files])
        command.arguments.append(self.layout.root)
        command.measures(None, *METRIC_NAMES)
        return command.needs(map(self.layout.attention, self.attending()))

    def attend(self, scorer: str) -> Command:
        candidates, split = self.attending()[scorer]
        kind = scorer_kind("vernet")
        command = Command.of("attend", kind.scorer, kind.settings)
        command.reads(None, self.labels(candidates, [split])[:1])
        return command.reads("--model", [self.layout.model(scorer, self.experiment.seeds[0])])

    def attending(self) -> dict[str, tuple[str, str]]:
        """The first VERNet in use, and the candidates on which its attention is shown."""
        for name, system in self.experiment.systems.items():
            splits = [split for split in self.experiment.tests(name) if self.experiment.test[split]]
            for scorer in system.scorers:
                if splits and self.experiment.scorers[scorer].kind == "vernet":
                    return {scorer: (system.candidates, splits[0])}
        return {}

    def outputs(self) -> list[str]:
        return [
            self.layout.output(system, split, run)
            for system in self.experiment.systems
            for run in self.experiment.runs(system).values()
            for split in self.experiment.tests(system)
        ]

    def candidates(self, candidates: str, split: str, shard: int | str) -> str:
        given = split in self.experiment.candidates[candidates].files
        return (self.layout.imported if given else self.layout.generated)(candidates, split, shard)

    def labels(self, candidates: str, splits: Iterable[str]) -> list[str]:
        return [
            self.layout.labels(candidates, split, shard)
            for split in splits
            for shard in self.experiment.shards(split)
        ]

    def _seed(self, system: str, run: str) -> int:
        return {prefix: seed for seed, prefix in self.experiment.runs(system).items()}[run]

    def _selection(self, cli_module: str, system: str, seed: int, splits: list[str]) -> Command:
        """A command that reads a system's labelled candidates and their stored scores."""
        entry = self.experiment.systems[system]
        selector = [] if entry.selector == ORACLE else [SELECTORS[entry.selector]]
        command = Command.of(cli_module, *selector)
        command.reads(None, self.labels(entry.candidates, splits))
        for scorer in entry.scorers:
            scores = (
                self.layout.scores(scorer, seed, entry.candidates, split, shard)
                for split in splits
                for shard in self.experiment.shards(split)
            )
            command.reads("--scores", scores, scorer)
        return command
