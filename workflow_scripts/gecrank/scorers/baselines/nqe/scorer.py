"""Trains, loads and applies NQE."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Self

import torch

from gecrank.formats.candidates import read_beams
from gecrank.formats.records import Beam, Scores
from gecrank.modeling import devices, loop
from gecrank.modeling.devices import Compute
from gecrank.modeling.history import History, read_history, write_history
from gecrank.modeling.pretrained import write_tensors
from gecrank.modeling.settings import Job, Precision
from gecrank.modeling.store import Example, Store
from gecrank.runtime.errors import InputError
from gecrank.scorers.base import TrainingData
from gecrank.scorers.baselines.nqe.estimator import Network
from gecrank.scorers.baselines.nqe.pairs import Pairs, pair
from gecrank.scorers.baselines.nqe.predictor import Predictor
from gecrank.scorers.baselines.nqe.settings import NQESettings
from gecrank.scorers.baselines.nqe.tasks import EstimatorTask, PredictorTask
from gecrank.scorers.baselines.sequences import load_weights, scoring
from gecrank.scorers.baselines.targets import sentence_f
from gecrank.scorers.baselines.words import Words

WORDS, PREDICTOR, ESTIMATOR = "words.json", "predictor.safetensors", "estimator.safetensors"
ESTIMATOR_SETTINGS = {"estimator", "estimator_hidden", "estimator_dropout", "training"}


class NQE:
    def __init__(self, network: Network, words: Words, compute: Compute) -> None:
        self.network, self.words, self.compute = network, words, compute

    @classmethod
    def train(cls, settings: NQESettings, data: TrainingData, job: Job, out: Path) -> None:
        if data.start:
            predictor, words = _load_predictor(data.start, settings)
            first = read_history(data.start)[0]
        else:
            predictor, words, first = _train_predictor(settings, data, job)
        torch.manual_seed(job.seed)
        network = Network(settings, predictor)

        def dev_score(compute: Compute) -> float:
            return data.dev_score(data.dev, cls(network, words, compute).score(data.dev))

        second = loop.train(
            EstimatorTask(network),
            Store(_rated_candidates(_beams(data), words), job.checkpoints),
            settings.training,
            job,
            dev_score=dev_score if data.dev else None,
            identity=(settings.model_dump(exclude={"training", "pretraining"}), data.dev),
            stage="estimator",
        )
        words.write(out / WORDS)
        write_tensors(out / PREDICTOR, predictor.state_dict())
        write_tensors(out / ESTIMATOR, network.estimator.state_dict())
        write_history(out, first, second)

    @classmethod
    def load(cls, folder: Path, settings: NQESettings, precision: Precision = "auto") -> Self:
        compute = devices.for_scoring(precision)
        predictor, words = _load_predictor(folder, settings)
        network = Network(settings, predictor)
        load_weights(network.estimator, folder / ESTIMATOR)
        return cls(network.to(compute.device).eval(), words, compute)

    def score(self, beams: Sequence[Beam]) -> list[Scores]:
        # Texts that differ only in unknown words are read once, so that they tie exactly.
        distinct: dict[tuple[bytes, ...], Example] = {}

        def key(source: str, text: str) -> tuple[bytes, ...]:
            example = pair(self.words, source, text)
            distinct[found := tuple(part.tobytes() for part in example.parts)] = example
            return found

        wanted = [[key(beam.source, each.text) for each in beam.candidates] for beam in beams]
        values = dict(zip(distinct, self._estimate(list(distinct.values())), strict=True))
        return [Scores(tuple(values[found] for found in keys)) for keys in wanted]

    def _estimate(self, examples: Sequence[Example]) -> list[float]:
        batches = self.compute.batches([example.length for example in examples])
        with scoring(self.compute):
            outputs = [
                self.network(Pairs([examples[index] for index in batch], self.compute))
                for batch in batches
            ]
        found: dict[int, float] = {}
        for batch, output in zip(batches, outputs, strict=True):
            found.update(zip(batch, output.tolist(), strict=True))
        return [found[index] for index in range(len(examples))]


def _beams(data: TrainingData) -> Iterator[Beam]:
    return (beam for path in data.train for beam in read_beams(path))


def _corrections(beams: Iterable[Beam]) -> Iterator[tuple[str, str]]:
    return ((beam.source, text) for beam in beams for text in dict.fromkeys(beam.references))


def _rated_candidates(beams: Iterable[Beam], words: Words) -> Iterator[Example]:
    for beam in beams:
        texts = (candidate.text for candidate in beam.candidates)
        for text, value in dict(zip(texts, sentence_f(beam), strict=True)).items():
            yield pair(words, beam.source, text, value)


def _train_predictor(
    settings: NQESettings, data: TrainingData, job: Job
) -> tuple[Predictor, Words, History]:
    def short() -> Iterator[tuple[str, str]]:
        for sides in _corrections(_beams(data)):
            if all(len(side.split()) <= settings.max_words for side in sides):
                yield sides

    if next(short(), None) is None:
        raise InputError(f"no training sentence fits max_words, which is {settings.max_words}")
    # Counted once a pair, or the copy in a reference would make every rare word known.
    counts = Counter(word for sides in short() for word in dict.fromkeys(" ".join(sides).split()))
    words = Words.commonest(counts, settings.min_count, settings.vocabulary)
    torch.manual_seed(job.seed)
    task = PredictorTask(Predictor(settings, len(words)))
    dev = data.dev[: settings.pretraining.dev_sentences]
    held_out = [pair(words, *sides) for sides in _corrections(dev)]
    history = loop.train(
        task,
        Store((pair(words, *sides) for sides in short()), job.checkpoints),
        settings.pretraining,
        job,
        dev_score=partial(task.likelihood, held_out) if held_out else None,
        identity=(settings.model_dump(exclude={*ESTIMATOR_SETTINGS, "pretraining"}), dev),
        stage="predictor",
    )
    return task.model, words, history


def _load_predictor(folder: Path, settings: NQESettings) -> tuple[Predictor, Words]:
    if not (folder / PREDICTOR).is_file():
        raise InputError(f"not an NQE's folder: it has no {PREDICTOR}", folder)
    words = Words.read(folder / WORDS)
    predictor = Predictor(settings, len(words))
    load_weights(predictor, folder / PREDICTOR)
    return predictor, words
