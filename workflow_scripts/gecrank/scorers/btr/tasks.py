"""BTR's two training stages: their examples, and their loss."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor
from torch.nn import functional

from gecrank.formats.records import Beam
from gecrank.modeling.batching import Ints, offsets
from gecrank.modeling.devices import Compute
from gecrank.modeling.packing import Packing
from gecrank.modeling.store import Example
from gecrank.modeling.t5 import T5, Pieces, Reads
from gecrank.modeling.updates import Loss
from gecrank.runtime.chunks import chunks
from gecrank.runtime.errors import InputError
from gecrank.scorers.btr.masking import SPAN_RATE, Masked, cut_spans, mask_rows
from gecrank.scorers.btr.scoring import LOG_FLOOR
from gecrank.scorers.btr.settings import BTRSettings
from gecrank.scorers.btr.vocabulary import T5Vocabulary

log = logging.getLogger(__name__)


class Rows(NamedTuple):
    """One batch: masked targets, those of a source next to each other."""

    sources: Sequence[Ints]
    per_source: Ints  # how many rows each has
    masked: Masked
    is_gold: Ints  # [rows]


def row_losses(model: T5, rows: Rows, compute: Compute, floor: float = LOG_FLOOR) -> Tensor:
    """At each chosen piece, -log p in a gold row and -log(1 - p) in any other."""
    ids, lengths, counts, chosen, targets = rows.masked

    def layouts(sizes: Ints) -> Pieces:
        by_row = Packing(sizes, compute)
        if len(rows.sources) == len(sizes):
            return Pieces(by_row, by_row)
        return Pieces(by_row, Packing(np.add.reduceat(sizes, offsets(rows.per_source)), compute))

    packing = Packing([len(source) for source in rows.sources], compute)
    memory = model.remember(compute.put(np.concatenate(rows.sources)), packing)
    # Every row gains a start mark, and a piece is predicted from the position before it.
    shifted = compute.put(np.insert(ids, offsets(lengths), model.start))
    owners = np.repeat(np.arange(len(lengths)), counts)
    positions = chosen - offsets(lengths)[owners]
    reads = Reads(compute.put(chosen + owners), compute.put(positions), layouts(counts))
    states = model.decode(shifted, layouts(lengths + 1), memory, causal=False, reads=reads)
    return piece_losses(model.logits(states), targets, rows.is_gold[owners], compute, floor)


def piece_losses(
    logits: Tensor, targets: Ints, is_gold: Ints, compute: Compute, floor: float = LOG_FLOOR
) -> Tensor:
    logits, wanted = logits.float(), compute.put(targets)[:, None]
    # Through the log-odds, 1 - p stays accurate where p itself would round to 1.
    odds = logits.gather(1, wanted)[:, 0] - logits.scatter(1, wanted, -math.inf).logsumexp(1)
    signed = odds * compute.put(np.where(is_gold, -1, 1).astype(np.float32))
    return functional.softplus(signed).clamp(max=-floor)


@dataclass
class Judging:
    """Fine-tuning: likelihood of the corrections, and unlikelihood of the other candidates."""

    model: T5
    vocabulary: T5Vocabulary
    settings: BTRSettings

    def examples(self, beams: Iterable[Beam]) -> Iterator[Example]:
        """One for each source; its parts are the number of gold rows, the source and the rows."""
        limit, kept, skipped = self.settings.train_pieces, 0, 0
        for beam in beams:
            source = self._closed(beam.source)
            gold = dict.fromkeys(map(self._closed, beam.references))
            right = [row for row in gold if len(row) <= limit]
            if len(source) > limit or not right:
                skipped += 1
                continue
            others = dict.fromkeys(self._closed(each.text) for each in beam.candidates if each.text)
            wrong = [row for row in others if row not in gold and len(row) <= limit]
            rows = right + wrong[: min(self.settings.negatives, len(source))]
            pieces = sum(len(source) + len(row) for row in rows)
            computed = pieces - self.settings.share_source * (len(rows) - 1) * len(source)
            kept += 1
            yield Example(
                [[len(right)], source, *rows], -(-computed // len(rows)), len(rows), pieces
            )
        if skipped and not kept:
            raise InputError(f"every training sentence has over {limit} pieces; raise train_pieces")
        if skipped:
            log.info("left out %d training sentences of over %d pieces", skipped, limit)

    def _closed(self, text: str) -> tuple[int, ...]:
        return (*self.vocabulary.pieces(text), self.vocabulary.eos)

    def rows(self, batch: Sequence[Example], random: np.random.Generator) -> Rows:
        sources = [example.parts[1] for example in batch]
        per_source = np.array([example.rows for example in batch])
        if not self.settings.share_source:
            sources = [example.parts[1] for example in batch for _ in range(example.rows)]
            per_source = np.ones(len(sources), np.int64)
        targets = [row for example in batch for row in example.parts[2:]]
        is_gold = np.concatenate([np.arange(each.rows) < each.parts[0][0] for each in batch])
        mask, ordinary = self.vocabulary.mask, self.vocabulary.ordinary
        masked = mask_rows(targets, self.settings.mask_rate, mask, ordinary, random)
        return Rows(sources, per_source, masked, is_gold)

    def loss(self, batch: Sequence[Example], compute: Compute, random: np.random.Generator) -> Loss:
        losses = row_losses(self.model, self.rows(batch, random), compute)
        return Loss(losses.sum(), len(losses))


@dataclass
class Denoising:
    """Pre-training: recover masked pieces of the spans that were cut out of a text."""

    model: T5
    vocabulary: T5Vocabulary
    settings: BTRSettings

    def examples(self, documents: Iterable[str]) -> Iterator[Example]:
        for document in documents:
            for part in chunks(self.vocabulary.pieces(document), self.settings.window - 1):
                # On average, each span adds a sentinel to both sides.
                yield Example([part], round(len(part) * (1 + 2 * SPAN_RATE)) + 2)

    def rows(self, batch: Sequence[Example], random: np.random.Generator) -> Rows:
        vocabulary = self.vocabulary
        pairs = [cut_spans(each.parts[0], vocabulary.sentinels, random) for each in batch]
        sources = [np.append(source, vocabulary.eos) for source, _ in pairs]
        targets = [np.append(target, vocabulary.eos) for _, target in pairs]
        rate, ones = self.settings.mask_rate, np.ones(len(batch), np.int64)
        masked = mask_rows(targets, rate, vocabulary.mask, vocabulary.ordinary, random)
        return Rows(sources, ones, masked, ones)

    def loss(self, batch: Sequence[Example], compute: Compute, random: np.random.Generator) -> Loss:
        losses = row_losses(self.model, self.rows(batch, random), compute, floor=-math.inf)
        return Loss(losses.sum(), len(losses))
