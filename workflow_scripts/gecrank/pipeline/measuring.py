"""Scores every output of an experiment."""

import statistics
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from gecrank.formats.corpus import read_corpus
from gecrank.formats.parquet import Row
from gecrank.formats.records import Sentence
from gecrank.formats.text import read_sentences, require_same_length
from gecrank.metrics import bootstrap
from gecrank.metrics.base import Metric, Statistics
from gecrank.metrics.evaluator import Evaluator
from gecrank.metrics.inputs import Output
from gecrank.pipeline.layout import Layout
from gecrank.pipeline.resolved import Experiment

# A system and one of its seeds.
Run = tuple[str, int]


def measure(folder: Path, threads: int = 1) -> Iterator[Row]:
    experiment, layout = Experiment.read(folder), Layout(str(folder))
    first = experiment.seeds[0]
    for split, names in experiment.test.items():
        systems = [name for name in experiment.systems if split in experiment.tests(name)]
        gold = list(read_corpus(Path(layout.corpus(split))))
        outputs = {}
        for system in systems:
            for seed, run in experiment.runs(system).items():
                path = Path(layout.output(system, split, run))
                outputs[system, seed] = read_sentences(path)
                require_same_length({layout.corpus(split): gold, path: outputs[system, seed]})
        for name in names:
            evaluator = Evaluator(
                name, gold=gold, as_is=True, language=experiment.language, threads=threads
            )
            counted = _count(evaluator.metric, gold, outputs)
            for system in systems:
                signature = evaluator.signature(Output(system, [*outputs[system, first]]))
                row = _row(experiment, system, split, evaluator.metric, counted)
                yield {**row, "signature": signature}


def _count(
    metric: Metric, gold: list[Sentence], outputs: dict[Run, list[str]]
) -> dict[Run, list[Statistics]]:
    """Systems agree on most sentences, so each distinct correction is counted once."""
    distinct = list(dict.fromkeys(chain.from_iterable(map(enumerate, outputs.values()))))
    counts = metric.statistics([gold[at] for at, _ in distinct], [text for _, text in distinct])
    known = dict(zip(distinct, counts, strict=True))
    return {run: [known[pair] for pair in enumerate(texts)] for run, texts in outputs.items()}


def _row(
    experiment: Experiment,
    system: str,
    split: str,
    metric: Metric,
    counted: dict[Run, list[Statistics]],
) -> Row:
    first = experiment.seeds[0]
    counts = counted[system, first]
    values = [metric.corpus(counted[system, seed]).value for seed in experiment.runs(system)]
    row = {
        "system": system,
        "split": split,
        "metric": metric.name,
        **metric.corpus(counts).as_dict(),
        "seed_values": values,
        "seed_mean": statistics.fmean(values),
        "seed_std": statistics.stdev(values) if len(values) > 1 else None,
        "is_dev": split in experiment.dev_splits(system),
    }
    baseline = experiment.systems[system].baseline
    if not baseline or (baseline, first) not in counted:
        return row | bootstrap.interval(metric, counts)._asdict()
    test = bootstrap.paired_test(metric, counted[baseline, first], counts)
    gain = {"baseline": baseline, "gain": test.difference.value, "p_value": test.p_value}
    return row | test.other._asdict() | gain
