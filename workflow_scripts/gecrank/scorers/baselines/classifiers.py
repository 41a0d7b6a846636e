"""BERT-GED, which rates tokens, and BERT-QE and BERT-GQE, which rate sentences."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gecrank.formats.records import Beam, Scores
from gecrank.modeling.batching import Ints, offsets, ranges
from gecrank.modeling.devices import Compute
from gecrank.modeling.encoder import Encoder
from gecrank.modeling.store import Example
from gecrank.modeling.updates import Loss
from gecrank.scorers.baselines.encoder_scorer import TunedScorer, example, joined, packed
from gecrank.scorers.baselines.rows import Row, Windows
from gecrank.scorers.baselines.settings import DetectorSettings, EstimatorSettings
from gecrank.scorers.baselines.targets import sentence_f
from gecrank.scorers.vernet.graphs import ALL_WRONG, LATER, MARK, MARK_BITS

Rated = dict[Row, tuple[float, ...]]


class Logit(nn.Linear):
    """One logit for each state, in fp32: bf16 would tie candidates that are nearly alike."""

    def forward(self, input: Tensor) -> Tensor:
        return (input * self.weight).sum(-1) + self.bias


class Classifier(TunedScorer):
    """Gives a probability at some pieces of each row."""

    def new_head(self, encoder: Encoder) -> nn.Module:
        return Logit(encoder.width, 1)

    @abstractmethod
    def reads(self, codes: Ints, lengths: Ints, splits: Ints) -> Ints:
        """Which of the packed pieces are rated."""

    def rate(self, texts: Sequence[Sequence[Windows]]) -> Rated:
        """The probabilities of each distinct row. The host waits for the device only once."""
        rows = list(dict.fromkeys(row for beam in texts for text in beam for row in text))
        order, counts, logits = [], [], []
        with torch.no_grad(), self.compute.autocast():
            for batch in self.compute.batches([len(row.codes) for row in rows]):
                chosen = [rows[index] for index in batch]
                codes, lengths, splits = packed(chosen)
                reads = self.reads(codes, lengths, splits)
                logits.append(self.model(codes >> MARK_BITS, lengths, splits, reads, self.compute))
                counts += np.diff(reads.searchsorted(lengths.cumsum()), prepend=0).tolist()
                order += chosen
        values = iter(torch.cat(logits).double().sigmoid().tolist() if logits else ())
        return {row: tuple(islice(values, n)) for row, n in zip(order, counts, strict=True)}


class Detector(Classifier):
    """P(correct) of each token and the end slot; a candidate's score is their mean."""

    head_file = "detector.safetensors"
    settings: DetectorSettings

    def reads(self, codes: Ints, lengths: Ints, splits: Ints) -> Ints:
        is_read = codes & MARK < LATER
        if self.settings.sides == "hypothesis":
            is_read &= ranges(0, lengths) >= np.repeat(splits, lengths)
        return np.flatnonzero(is_read)

    def examples(self, beam: Beam) -> Iterator[Example]:
        if self.settings.sides == "source":
            texts = [self.reader.source(beam, labelled=True)]
        else:
            texts = self.reader.pairs(beam, labelled=True)
        for copies in map(Counter, zip(*texts, strict=True)):
            yield example(list(copies), list(copies.values()))

    def loss(self, batch: Sequence[Example], compute: Compute, random: np.random.Generator) -> Loss:
        codes, lengths, splits, copies = joined(batch)
        reads = self.reads(codes, lengths, splits)
        logits = self.model(codes >> MARK_BITS, lengths, splits, reads, compute)
        correct = 1 - (codes[reads] & MARK) / ALL_WRONG
        weights = np.repeat(copies, lengths)[reads]
        wanted, weighed = compute.put(np.array([correct, weights], np.float32))
        losses = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        return Loss((losses * weighed).sum(), int(weights.sum()))

    def score(self, beams: Sequence[Beam]) -> list[Scores]:
        is_lone = self.settings.sides == "source"
        texts = list(map(self.reader.lone_texts if is_lone else self.reader.pairs, beams))
        rated = self.rate(texts)
        return [self._scores(beam, rated) for beam in texts]

    def _scores(self, texts: Sequence[Windows], rated: Rated) -> Scores:
        def tokens(windows: Windows) -> tuple[float, ...]:
            return tuple(chain.from_iterable(map(rated.__getitem__, windows)))

        if self.settings.sides == "both":
            sources, own = zip(*(_sides(windows, rated) for windows in texts), strict=True)
            return Scores(tuple(map(fmean, own)), sources, own)
        own = tuple(map(tokens, texts))
        if self.settings.sides == "hypothesis":
            return Scores(tuple(map(fmean, own)), text_tokens=own)
        source, own = own[-1], own[:-1]
        return Scores(tuple(map(fmean, own)), (source,) * len(own), own, source=fmean(source))


def _sides(windows: Windows, rated: Rated) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The probabilities of the source, and those of the candidate."""
    source: list[float] = []
    text: list[float] = []
    for row in windows:
        cut = sum(code & MARK < LATER for code in row.codes[: row.split])
        source += rated[row][:cut]
        text += rated[row][cut:]
    return tuple(source), tuple(text)


class Estimator(Classifier):
    """From [CLS], a pair's F0.5, or the probability that a lone sentence needs no edit."""

    head_file = "estimator.safetensors"
    settings: EstimatorSettings

    @property
    def is_lone(self) -> bool:
        return self.settings.target == "grammaticality"

    def reads(self, codes: Ints, lengths: Ints, splits: Ints) -> Ints:
        return offsets(lengths)

    def examples(self, beam: Beam) -> Iterator[Example]:
        if self.is_lone:
            texts = [self.reader.source(beam, labelled=True)]
            targets = [fmean(map(all, beam.source_labels))]
        else:
            texts, targets = self.reader.pairs(beam), sentence_f(beam)
        for rows in zip(*texts, strict=True):
            yield example(rows, np.array(targets, np.float32).view(np.int32))

    def loss(self, batch: Sequence[Example], compute: Compute, random: np.random.Generator) -> Loss:
        codes, lengths, splits, targets = joined(batch)
        logits = self.model(codes >> MARK_BITS, lengths, splits, offsets(lengths), compute)
        wanted = compute.put(targets.view(np.float32))
        if self.is_lone:
            total = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
        else:
            total = (logits.sigmoid() - wanted).square().sum()
        return Loss(total, len(lengths))

    def score(self, beams: Sequence[Beam]) -> list[Scores]:
        texts = list(map(self.reader.lone_texts if self.is_lone else self.reader.pairs, beams))
        rated = self.rate(texts)
        means = (tuple(fmean([rated[row][0] for row in text]) for text in beam) for beam in texts)
        return [Scores(m[:-1], source=m[-1]) if self.is_lone else Scores(m) for m in means]
