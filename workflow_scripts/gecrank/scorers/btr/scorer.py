"""BTR as a scorer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

from gecrank.corpora.plain import read_documents
from gecrank.formats.candidates import read_beams
from gecrank.formats.records import Beam, Scores
from gecrank.modeling import devices, loop, pretrained
from gecrank.modeling.devices import Compute
from gecrank.modeling.history import write_history
from gecrank.modeling.settings import Job, Precision
from gecrank.modeling.store import Store
from gecrank.modeling.t5 import T5
from gecrank.modeling.t5_files import load_t5, save_t5
from gecrank.scorers.base import TrainingData
from gecrank.scorers.btr.scoring import score_beams
from gecrank.scorers.btr.settings import BTRSettings
from gecrank.scorers.btr.tasks import Denoising, Judging
from gecrank.scorers.btr.vocabulary import T5Vocabulary


@dataclass
class BTR:
    """Scores a candidate by its pseudo-log-likelihood per piece, given the source."""

    model: T5
    vocabulary: T5Vocabulary
    settings: BTRSettings
    compute: Compute

    @classmethod
    def train(cls, settings: BTRSettings, data: TrainingData, job: Job, out: Path) -> None:
        start = pretrained.resolve(data.start or settings.model)
        model, vocabulary = load_t5(start.folder, settings.dropout), T5Vocabulary(start.folder)
        vocabulary.require_coverage((beam.source for beam in _beams(data)), start.name)
        judging = Judging(model, vocabulary, settings)
        # Made first, so that a fault in the candidates shows before any pre-training.
        examples = Store(judging.examples(_beams(data)), job.checkpoints)
        stages = []
        if settings.pretraining is not None:
            denoising = Denoising(model, vocabulary, settings)
            text = Store(denoising.examples(_documents(data)), job.checkpoints)
            facts = settings.mask_rate, settings.dropout
            stages.append(
                loop.train(
                    denoising, text, settings.pretraining, job, identity=facts, stage="pretrain"
                )
            )

        def dev_score(compute: Compute) -> float:
            scores = cls(model, vocabulary, settings, compute).score(data.dev)
            return data.dev_score(data.dev, scores)

        stages.append(
            loop.train(
                judging,
                examples,
                settings.training,
                job,
                dev_score=dev_score if data.dev else None,
                identity=(settings.model_dump(exclude={"pretraining", "training"}), data.dev),
            )
        )
        save_t5(model, out)
        pretrained.copy_tokenizer(start.folder, out)
        start.record(out)
        write_history(out, *stages)

    @classmethod
    def load(cls, folder: Path, settings: BTRSettings, precision: Precision = "auto") -> Self:
        compute = devices.for_scoring(precision)
        return cls(load_t5(folder).freeze(compute), T5Vocabulary(folder), settings, compute)

    def score(self, beams: Sequence[Beam]) -> list[Scores]:
        return score_beams(self.model, self.vocabulary, beams, self.settings, self.compute)


def _beams(data: TrainingData) -> Iterator[Beam]:
    return chain.from_iterable(map(read_beams, data.train))


def _documents(data: TrainingData) -> Iterator[str]:
    if data.text:
        return chain.from_iterable(map(read_documents, data.text))
    return (reference for beam in _beams(data) for reference in dict.fromkeys(beam.references))
