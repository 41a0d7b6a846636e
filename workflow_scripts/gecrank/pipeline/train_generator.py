"""Fine-tunes a generator into a model folder."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from gecrank.formats.corpus import read_corpus
from gecrank.formats.records import Sentence
from gecrank.generation.settings import GeneratorManifest, GeneratorSettings
from gecrank.generation.train import train_generator
from gecrank.metrics.registry import make_metric
from gecrank.modeling.processes import training_job
from gecrank.modeling.settings import Job
from gecrank.runtime.errors import InputError
from gecrank.runtime.sample import sample


def train(
    settings: GeneratorSettings,
    corpora: Sequence[Path],
    dev: Sequence[Path],
    metric_name: str,
    language: str,
    job: Job,
    out: Path,
    start: Path | None = None,
    hold_out: tuple[int, int] | None = None,
) -> None:
    metric = make_metric(metric_name, language=language)

    def dev_score(gold: Sequence[Sentence], texts: Sequence[str]) -> float:
        return metric.corpus(metric.statistics(gold, texts)).value

    if not corpora:
        raise InputError("a generator needs --train, with corpora")
    if metric.name == "errant":
        raise InputError("training never loads spaCy: choose a generator by m2 or gleu")
    if start:
        settings = settings.model_copy(update={"model": str(start)})
    sentences = sample(chain.from_iterable(map(read_corpus, dev)), settings.training.dev_sentences)
    with training_job(job, out, GeneratorManifest.file_name) as draft:
        train_generator(settings, corpora, sentences, dev_score, job, draft, hold_out)
