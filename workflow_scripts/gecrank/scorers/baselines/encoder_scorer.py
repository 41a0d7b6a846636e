"""What the scorers that are an encoder and a small head share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from gecrank.formats.candidates import read_beams
from gecrank.formats.records import Beam, Scores
from gecrank.modeling import devices, loop, pretrained
from gecrank.modeling.batching import Ints, ranges
from gecrank.modeling.devices import Compute
from gecrank.modeling.encoder import Encoder
from gecrank.modeling.history import write_history
from gecrank.modeling.packing import Packing
from gecrank.modeling.settings import Job, Precision
from gecrank.modeling.store import Example, Store
from gecrank.modeling.updates import Loss
from gecrank.modeling.vocabulary import Vocabulary
from gecrank.runtime.errors import InputError
from gecrank.scorers.base import TrainingData
from gecrank.scorers.baselines.rows import ALONE, Reader, Row


class Network(nn.Module):
    def __init__(self, encoder: Encoder, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(
        self, ids: Ints, lengths: Ints, splits: Ints, reads: Ints, compute: Compute
    ) -> Tensor:
        """The head's output at the pieces `reads` of rows that are laid end to end."""
        second = np.repeat(np.where(splits == ALONE, lengths, splits), lengths)
        segments = compute.put((ranges(0, lengths) >= second).astype(np.int64))
        states = self.encoder(compute.put(ids), Packing(lengths, compute), segments=segments)
        return self.head(states.index_select(0, compute.put(reads)))


class EncoderScorer(ABC):
    head_file: ClassVar[str]

    def __init__(self, folder: Path, settings: Any, compute: Compute) -> None:
        self.settings, self.compute = settings, compute
        encoder, self.vocabulary = Encoder.load(folder), Vocabulary(folder)
        self.reader = Reader(
            self.vocabulary, min(encoder.window, settings.window or encoder.window)
        )
        self.model = Network(encoder, self.new_head(encoder))

    @abstractmethod
    def new_head(self, encoder: Encoder) -> nn.Module: ...

    @abstractmethod
    def score(self, beams: Sequence[Beam]) -> list[Scores]: ...

    def start_head(self, start: pretrained.Snapshot) -> None:
        """Give the head the weights that `start` has for it, if any."""
        if (start.folder / self.head_file).exists():
            self.read_head(start.folder)

    def read_head(self, folder: Path) -> None:
        try:
            self.model.head.load_state_dict(pretrained.read_tensors(folder / self.head_file))
        except RuntimeError:
            raise InputError("is not a head for this encoder", folder / self.head_file) from None

    def save(self, start: pretrained.Snapshot, out: Path) -> None:
        self.model.encoder.save(out)
        pretrained.write_tensors(out / self.head_file, self.model.head.state_dict())
        pretrained.copy_tokenizer(start.folder, out)
        start.record(out)

    @classmethod
    def load(cls, folder: Path, settings: Any, precision: Precision = "auto") -> Self:
        scorer = cls(folder, settings, devices.for_scoring(precision))
        scorer.read_head(folder)
        scorer.model.encoder.freeze(scorer.compute)
        scorer.model.to(scorer.compute.device).eval()
        return scorer


class TunedScorer(EncoderScorer):
    """One that is fine-tuned. It is its own task for the training loop."""

    @abstractmethod
    def examples(self, beam: Beam) -> Iterator[Example]: ...

    @abstractmethod
    def loss(
        self, batch: Sequence[Example], compute: Compute, random: np.random.Generator
    ) -> Loss: ...

    @classmethod
    def train(cls, settings: Any, data: TrainingData, job: Job, out: Path) -> None:
        def beams() -> Iterator[Beam]:
            return chain.from_iterable(map(read_beams, data.train))

        start = pretrained.resolve(data.start or settings.model)
        torch.manual_seed(job.seed)
        scorer = cls(start.folder, settings, devices.for_training(settings.training.precision))
        scorer.start_head(start)
        scorer.vocabulary.require_coverage((beam.source for beam in beams()), start.name)

        def rate(_: Compute) -> float:
            return data.dev_score(data.dev, scorer.score(data.dev))

        history = loop.train(
            scorer,
            Store(chain.from_iterable(map(scorer.examples, beams())), job.checkpoints),
            settings.training,
            job,
            dev_score=rate if data.dev else None,
            identity=(cls.__name__, settings.model_dump(exclude={"training"}), data.dev),
            rates={"head.": settings.head_rate},
        )
        scorer.save(start, out)
        write_history(out, history)


def packed(rows: Sequence[Row]) -> tuple[Ints, Ints, Ints]:
    """The rows' codes end to end, their lengths and their splits."""
    lengths = np.array([len(row.codes) for row in rows])
    codes = np.fromiter(chain.from_iterable(row.codes for row in rows), np.int64, lengths.sum())
    return codes, lengths, np.array([row.split for row in rows])


def example(rows: Sequence[Row], *columns: Any) -> Example:
    """Its parts are those of `packed`, and then the columns, each of one value a row."""
    codes, lengths, splits = packed(rows)
    return Example((codes, lengths, splits, *columns), int(lengths.max()), len(rows), len(codes))


def joined(batch: Sequence[Example]) -> list[Ints]:
    return [np.concatenate(part) for part in zip(*(each.parts for each in batch), strict=True)]
