"""Every file of each stage, for targets such as `snakemake labels`."""

from collections import defaultdict

from gecrank.pipeline.jobs import Jobs
from gecrank.pipeline.registry import ORACLE


def stage_files(jobs: Jobs) -> dict[str, list[str]]:
    experiment, layout = jobs.experiment, jobs.layout
    files: dict[str, list[str]] = defaultdict(list)
    lists: list[tuple[str, str]] = []
    for name, system in experiment.systems.items():
        splits = [*system.dev, *experiment.tests(name)]
        lists += [(system.candidates, split) for split in splits]
        runs = experiment.runs(name)
        if system.selector != ORACLE:
            files["systems"] += [layout.system(name, run) for run in runs.values()]
        for scorer in system.scorers:
            entry = experiment.scorers[scorer]
            lists += [(entry.candidates, split) for split in entry.train + entry.dev]
            files["models"] += [layout.model(scorer, seed) for seed in runs]
            files["scores"] += [
                layout.scores(scorer, seed, system.candidates, split, shard)
                for seed in runs
                for split in splits
                for shard in experiment.shards(split)
            ]
    for candidates, split in dict.fromkeys(lists):
        origin = experiment.candidates[candidates]
        files["corpora"].append(layout.corpus(split))
        files["labels"] += jobs.labels(candidates, [split])
        files["candidates"] += [
            jobs.candidates(candidates, split, n) for n in experiment.shards(split)
        ]
        if origin.generator and split not in origin.files:
            parts = experiment.decoders(candidates, split)
            files["generators"] += [layout.generator(origin.generator, part) for part in parts]
    files["outputs"] = jobs.outputs()
    return defaultdict(list, {stage: list(dict.fromkeys(paths)) for stage, paths in files.items()})
