"""Every file of each stage, for targets such as `snakemake labels`."""

from collections import defaultdict
from collections.abc import Iterator

from gecrank.pipeline.jobs import UNLIMITED, Jobs
from gecrank.pipeline.layout import WHOLE
from gecrank.pipeline.registry import ORACLE

# A stage, one of its files, and the job that makes it, as its log and benchmark are named.
Target = tuple[str, str, str]


def stage_files(jobs: Jobs) -> dict[str, list[str]]:
    files = defaultdict(list)
    for stage, path, _ in dict.fromkeys(_Walk(jobs).systems()):
        files[stage].append(path)
    return files


def job_names(jobs: Jobs) -> set[str]:
    last = {"measure", *(f"attend/{scorer}" for scorer in jobs.attending())}
    return {name for _, _, name in _Walk(jobs).systems()} | last


class _Walk:
    """From the systems back to all that they rest on."""

    def __init__(self, jobs: Jobs) -> None:
        self.jobs, self.experiment, self.layout = jobs, jobs.experiment, jobs.layout
        self.seen: set[tuple[object, ...]] = set()

    def _is_new(self, *key: object) -> bool:
        is_new = key not in self.seen
        self.seen.add(key)
        return is_new

    def systems(self) -> Iterator[Target]:
        for name, system in self.experiment.systems.items():
            tests = self.experiment.tests(name)
            for split in [*system.dev, *tests]:
                yield from self._lists(system.candidates, split)
            for seed, run in self.experiment.runs(name).items():
                for scorer in system.scorers:
                    yield from self._scorer(scorer, seed)
                    for split in [*system.dev, *tests]:
                        yield from self._scores(scorer, seed, system.candidates, split)
                if system.selector != ORACLE:
                    yield "systems", self.layout.system(name, run), f"tune/{run}{name}"
                for split in tests:
                    output = self.layout.output(name, split, run)
                    yield "outputs", output, f"rerank/{run}{name}/{split}"

    def _scores(self, scorer: str, seed: int, candidates: str, split: str) -> Iterator[Target]:
        for shard in self.experiment.shards(split):
            path = self.layout.scores(scorer, seed, candidates, split, shard)
            yield "scores", path, f"score/{scorer}/seed{seed}/{candidates}/{split}/{shard}"

    def _scorer(self, name: str, seed: int) -> Iterator[Target]:
        if not self._is_new("scorer", name, seed):
            return
        entry = self.experiment.scorers[name]
        yield "models", self.layout.model(name, seed), f"train_scorer/{name}/seed{seed}"
        for split in entry.train + entry.dev:
            yield from self._lists(entry.candidates, split)
        if entry.start in self.experiment.generators:
            yield from self._generator(entry.start, WHOLE)
        elif entry.start:
            yield from self._scorer(entry.start, seed)

    def _lists(self, candidates: str, split: str) -> Iterator[Target]:
        if not self._is_new("lists", candidates, split):
            return
        origin = self.experiment.candidates[candidates]
        rule = "import_candidates" if split in origin.files else "generate"
        yield self._corpus(split)
        for shard in self.experiment.shards(split):
            place = f"{candidates}/{split}/{shard}"
            yield "candidates", self.jobs.candidates(candidates, split, shard), f"{rule}/{place}"
            yield "labels", self.layout.labels(candidates, split, shard), f"label/{place}"
        if split not in origin.files:
            for part in self.experiment.decoders(candidates, split):
                yield from self._generator(str(origin.generator), part)
        elif self.experiment.corpora[split].limit:
            yield self._corpus(split + UNLIMITED)

    def _generator(self, name: str, part: str) -> Iterator[Target]:
        entry = self.experiment.generators[name]
        yield "generators", self.layout.generator(name, part), f"train_generator/{name}/{part}"
        yield from map(self._corpus, entry.train + entry.dev)
        if entry.start:
            yield from self._generator(entry.start, WHOLE)
        if entry.fuse:
            yield from self._scorer(entry.fuse, self.experiment.seeds[0])

    def _corpus(self, split: str) -> Target:
        return "corpora", self.layout.corpus(split), f"read_corpus/{split}"
