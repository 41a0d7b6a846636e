"""Scorers by pseudo-log-likelihood: BERT-LM, and the RoBERTa reranker of the BTR paper."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gecrank.formats.records import Beam, Candidate, Scores
from gecrank.modeling import devices, pretrained
from gecrank.modeling.batching import Ints, offsets, ranges
from gecrank.modeling.devices import Compute
from gecrank.modeling.encoder import Encoder
from gecrank.modeling.settings import Job
from gecrank.modeling.store import Example
from gecrank.modeling.updates import Loss
from gecrank.runtime.errors import InputError
from gecrank.scorers.base import TrainingData
from gecrank.scorers.baselines.encoder_scorer import EncoderScorer, TunedScorer, example, joined
from gecrank.scorers.baselines.masked_head import MaskedHead
from gecrank.scorers.baselines.rows import Row, Windows
from gecrank.scorers.baselines.settings import EncoderSettings, RerankerSettings
from gecrank.scorers.btr.masking import mask_rows
from gecrank.scorers.btr.pll import Block, Passage, pseudo_log_likelihoods
from gecrank.scorers.btr.scoring import LOG_FLOOR
from gecrank.scorers.btr.tasks import piece_losses
from gecrank.scorers.vernet.graphs import CONTEXT, MARK, MARK_BITS


def rated_span(row: Row) -> tuple[int, int]:
    """The text's pieces that this window answers for, without the closing mark."""
    codes = row.codes
    rated = [at for at in range(row.split, len(codes) - 1) if codes[at] & MARK != CONTEXT]
    return (rated[0], rated[-1] + 1) if rated else (0, 0)


class MaskedScorer(EncoderScorer):
    head_file = "masked_head.safetensors"

    def __init__(self, folder: Path, settings: Any, compute: Compute) -> None:
        super().__init__(folder, settings, compute)
        known = map(self.vocabulary.tokenizer.token_to_id, ("[MASK]", "<mask>"))
        masks = [index for index in known if index in self.vocabulary.special]
        if not masks:
            raise InputError("its tokenizer has no mask token", folder)
        self.mask: int = masks[0]

    def new_head(self, encoder: Encoder) -> nn.Module:
        self._head = MaskedHead(encoder)
        return self._head

    def start_head(self, start: pretrained.Snapshot) -> None:
        if (start.folder / self.head_file).exists():
            self.read_head(start.folder)
        else:
            self._head.take_from(start)

    def mean_log_probs(
        self, beams: Sequence[Beam], texts: Sequence[Sequence[Windows]]
    ) -> list[list[float]]:
        """Each text's PLL per piece. An empty one gets the floor, or 0 if its source is empty."""
        spans = {row: rated_span(row) for beam in texts for text in beam for row in text}
        passages = [
            Passage(tuple(code >> MARK_BITS for code in row.codes), *span)
            for row, span in spans.items()
        ]
        splits = np.array([row.split for row in spans])

        def logits_of(block: Block) -> Tensor:
            _, rows, length = block.ids.shape
            lengths = np.full(block.positions.size, length)
            reads = offsets(lengths) + block.positions.ravel()
            starts = splits[block.passages].repeat(rows)
            return self.model(block.ids.ravel(), lengths, starts, reads, self.compute)

        with torch.no_grad(), self.compute.autocast():
            budget = self.compute.batch_tokens
            totals = pseudo_log_likelihoods(passages, logits_of, self.mask, self.compute, budget)
        sums = dict(zip(spans, totals, strict=True))

        def mean(text: Windows, source: str) -> float:
            if pieces := sum(spans[row][1] - spans[row][0] for row in text):
                return max(LOG_FLOOR, sum(sums[row] for row in text) / pieces)
            return LOG_FLOOR if source else 0.0

        return [
            [mean(text, beam.source) for text in own]
            for beam, own in zip(beams, texts, strict=True)
        ]


class LanguageModel(MaskedScorer):
    """Minus the pseudo-perplexity of a sentence alone."""

    @classmethod
    def train(cls, settings: EncoderSettings, data: TrainingData, job: Job, out: Path) -> None:
        """Nothing is learnt: the folder gets a copy of the model, so that it stands alone."""
        start = pretrained.resolve(data.start or settings.model)
        scorer = cls(start.folder, settings, devices.for_scoring())
        scorer.start_head(start)
        scorer.save(start, out)

    def score(self, beams: Sequence[Beam]) -> list[Scores]:
        means = self.mean_log_probs(beams, list(map(self.reader.lone_texts, beams)))
        values = (tuple(-math.exp(-mean) for mean in beam) for beam in means)
        return [Scores(each[:-1], source=each[-1]) for each in values]


class Reranker(MaskedScorer, TunedScorer):
    """BTR's training and score, in an encoder that reads the source before the candidate."""

    settings: RerankerSettings

    @cached_property
    def _ordinary(self) -> Ints:
        pieces = np.arange(self.vocabulary.tokenizer.get_vocab_size())
        return np.setdiff1d(pieces, list(self.vocabulary.special))

    def examples(self, beam: Beam) -> Iterator[Example]:
        gold = list(dict.fromkeys(beam.references))
        others = dict.fromkeys(each.text for each in beam.candidates)
        wrong = [text for text in others if text and text not in gold][: self.settings.negatives]
        texts = self.reader.pairs(beam._replace(candidates=tuple(map(Candidate, gold + wrong))))
        for window in zip(*texts, strict=True):
            # A wrong candidate that reads here just as a correction does is no negative.
            spans = {row: span for row in window if (span := rated_span(row))[1]}
            if spans:
                is_gold = [row in window[: len(gold)] for row in spans]
                yield example(list(spans), *zip(*spans.values(), strict=True), is_gold)

    def loss(self, batch: Sequence[Example], compute: Compute, random: np.random.Generator) -> Loss:
        codes, lengths, splits, starts, ends, is_gold = joined(batch)
        ids, places = codes >> MARK_BITS, ranges(offsets(lengths) + starts, ends - starts)
        texts = np.split(ids[places], offsets(ends - starts)[1:])
        masked = mask_rows(texts, self.settings.mask_rate, self.mask, self._ordinary, random)
        ids[places] = masked.ids
        logits = self.model(ids, lengths, splits, places[masked.chosen], compute)
        losses = piece_losses(logits, masked.targets, is_gold.repeat(masked.counts), compute)
        return Loss(losses.sum(), len(losses))

    def score(self, beams: Sequence[Beam]) -> list[Scores]:
        means = self.mean_log_probs(beams, list(map(self.reader.pairs, beams)))
        return [Scores(tuple(each)) for each in means]
