"""Trains, loads and applies an LSTM error detector."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, Self

import torch

from gecrank.formats.candidates import read_beams
from gecrank.formats.records import Beam, Candidate, Scores
from gecrank.modeling import devices, loop
from gecrank.modeling.batching import offsets
from gecrank.modeling.devices import Compute
from gecrank.modeling.history import write_history
from gecrank.modeling.pretrained import write_tensors
from gecrank.modeling.settings import Job, Precision
from gecrank.modeling.store import Store
from gecrank.runtime.errors import InputError
from gecrank.scorers.base import TrainingData
from gecrank.scorers.baselines.recurrent.forms import Batch, Forms
from gecrank.scorers.baselines.recurrent.glove import read_glove
from gecrank.scorers.baselines.recurrent.network import Network
from gecrank.scorers.baselines.recurrent.settings import LSTMSettings
from gecrank.scorers.baselines.recurrent.task import DetectorTask, faulty_share
from gecrank.scorers.baselines.sequences import load_weights, scoring
from gecrank.scorers.baselines.words import Words

log = logging.getLogger(__name__)

WEIGHTS = "detector.safetensors"
VOCABULARIES = ("words.json", "glove_words.json", "characters.json")


class _Rating(NamedTuple):
    """P(correct) of a sentence, and of its slots."""

    sentence: float
    tokens: tuple[float, ...]


class Detector:
    def __init__(
        self, settings: LSTMSettings, trained: Words, fixed: Words, characters: Words
    ) -> None:
        self._vocabularies = trained, fixed, characters
        self.words, self.characters = Words([*trained.words, *fixed.words]), characters
        self.network = Network(settings, len(trained), len(fixed.words), len(characters))
        self.compute = Compute(torch.device("cpu"), "fp32")

    @classmethod
    def train(cls, settings: LSTMSettings, data: TrainingData, job: Job, out: Path) -> None:
        torch.manual_seed(job.seed)
        detector = cls._read(data.start, settings) if data.start else cls._new(settings, data)
        task = DetectorTask(detector.network, settings, Forms(detector.words, detector.characters))
        examples = Store(map(task.example, _beams(data)), job.checkpoints)
        # It learns from sources, so its checkpoint is chosen on them too.
        dev = [
            beam._replace(candidates=(Candidate(beam.source, labels=beam.source_labels),))
            for beam in data.dev
        ]

        def dev_score(compute: Compute) -> float:
            detector.compute = compute
            scores = detector.score(dev)
            if settings.variant == "attn":  # the point of which is to need no token labels
                rated = zip(dev, scores, strict=True)
                return -fmean((1 - own.candidates[0] - faulty_share(b)) ** 2 for b, own in rated)
            return data.dev_score(dev, scores)

        history = loop.train(
            task,
            examples,
            settings.training,
            job,
            dev_score=dev_score if dev else None,
            identity=(settings.model_dump(exclude={"training"}), task.forms.numbers, dev),
        )
        for vocabulary, name in zip(detector._vocabularies, VOCABULARIES, strict=True):
            vocabulary.write(out / name)
        write_tensors(out / WEIGHTS, detector.network.state_dict())
        write_history(out, history)

    @classmethod
    def load(cls, folder: Path, settings: LSTMSettings, precision: Precision = "auto") -> Self:
        detector = cls._read(folder, settings)
        detector.compute = devices.for_scoring(precision)
        detector.network.to(detector.compute.device).eval()
        return detector

    @classmethod
    def _read(cls, folder: Path, settings: LSTMSettings) -> Self:
        if not (folder / WEIGHTS).is_file():
            raise InputError(f"not an LSTM detector's folder: it has no {WEIGHTS}", folder)
        detector = cls(settings, *(Words.read(folder / name) for name in VOCABULARIES))
        load_weights(detector.network, folder / WEIGHTS)
        return detector

    @classmethod
    def _new(cls, settings: LSTMSettings, data: TrainingData) -> Self:
        words: Counter[str] = Counter()
        characters: Counter[str] = Counter()
        for beam in _beams(data):
            words.update(beam.source.lower().split())
            characters.update(beam.source.replace(" ", ""))
        trained = Words.commonest(words, settings.min_count)
        known, vectors = set(trained.words), {}
        if settings.glove:
            path = Path(settings.glove).expanduser()
            vectors = read_glove(path, settings.embedding, known, settings.glove_words)
            log.info("GloVe has %d of the %d trained words", len(known & set(vectors)), len(known))
        fixed = Words(word for word in vectors if word not in known)
        detector = cls(settings, trained, fixed, Words.commonest(characters, settings.min_count))
        learning, kept = detector.network.words.weight.detach().numpy(), detector.network.fixed
        for word, vector in vectors.items():
            if word in known:
                learning[trained.id_of(word)] = vector
            else:
                kept[detector.words.id_of(word) - len(trained)] = torch.from_numpy(vector)
        return detector

    def score(self, beams: Sequence[Beam]) -> list[Scores]:
        groups = [[beam.source, *(each.text for each in beam.candidates)] for beam in beams]
        ratings = self._rate(list(dict.fromkeys(text for group in groups for text in group)))
        return [
            Scores(
                tuple(ratings[text].sentence for text in texts),
                (ratings[source].tokens,) * len(texts),
                tuple(ratings[text].tokens for text in texts),
            )
            for source, *texts in groups
        ]

    def _rate(self, texts: Sequence[str]) -> dict[str, _Rating]:
        forms = Forms(self.words, self.characters)
        encoded = [forms.encode(text) for text in texts]
        running = []
        with scoring(self.compute):
            for indices in self.compute.batches([len(each) for each in encoded]):
                batch = Batch([encoded[index] for index in indices], forms, self.compute)
                reading, lengths = self.network(batch), batch.rows.lengths
                tokens = (-reading.tokens).sigmoid()
                if reading.sentences is None:
                    sentences = batch.rows.filled(tokens, 0).sum(1) / batch.rows.is_real.sum(1)
                else:
                    sentences = (-reading.sentences).sigmoid()
                running.append((indices, offsets(lengths).tolist(), sentences, tokens))
        ratings = {}
        for indices, starts, sentences, tokens in running:  # only now does the host wait
            values = tuple(tokens.tolist())
            for index, start, sentence in zip(indices, starts, sentences.tolist(), strict=True):
                slots = values[start : start + len(encoded[index])]
                ratings[texts[index]] = _Rating(sentence, slots)
        return ratings


def _beams(data: TrainingData) -> Iterator[Beam]:
    return (beam for path in data.train for beam in read_beams(path))
