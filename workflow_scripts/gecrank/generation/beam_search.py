"""Batched beam search that keeps all of its state on the device."""

import math

import torch
from torch import Tensor

from gecrank.generation.search import Hypothesis
from gecrank.generation.t5_steps import T5Steps

CHECK_STEPS = {"cpu": 1, "cuda": 4}  # asking which sources are done makes the host wait for the GPU
WORTH_SHRINKING = 0.9  # a batch is copied once no more than this share of it is still open


class _Ended:
    """Each source's K best hypotheses that have ended."""

    def __init__(self, sources: int, k: int, limit: int, device: torch.device) -> None:
        self._means = torch.full((sources, k), -torch.inf, device=device)
        self._pieces = torch.full((sources, k, limit), -1, device=device)

    def is_open(self, sources: Tensor) -> Tensor:
        return self._means[sources, -1] == -torch.inf

    def add(self, sources: Tensor, means: Tensor, pieces: Tensor) -> None:
        means = means.where(self.is_open(sources)[:, None], -torch.inf)
        best, order = torch.cat([self._means[sources], means], 1).topk(means.shape[1])
        merged = torch.cat([self._pieces[sources], pieces], 1)
        self._means[sources] = best
        self._pieces[sources] = merged.take_along_dim(order[:, :, None], 1)

    def hypotheses(self) -> list[list[Hypothesis]]:
        lengths = (self._pieces >= 0).sum(2)
        pieces = self._pieces[:, :, : int(lengths.max())]
        return [
            [
                Hypothesis(tuple(row[:length]), mean * length)
                for row, length, mean in zip(*source, strict=True)
                if math.isfinite(mean)
            ]
            for source in zip(pieces.tolist(), lengths.tolist(), self._means.tolist(), strict=True)
        ]


def beam_search(steps: T5Steps, start: int, end: int) -> list[list[Hypothesis]]:
    k, limit, device = steps.k, steps.limit, steps.device
    ended = _Ended(steps.sources, k, limit, device)
    sources = torch.arange(steps.sources, device=device)  # those still in the batch
    written = torch.full((steps.sources, k, limit), -1, device=device)
    latest = torch.full((steps.sources, k), start, device=device)
    totals = torch.zeros(steps.sources, k, device=device)
    totals[:, 1:] = -torch.inf  # all start alike, so only one may branch
    for length in range(1, limit + 1):
        # One of a hypothesis's K + 1 best pieces may end it, and K can still go on.
        log_probs, pieces = steps.logits(latest).log_softmax(2).topk(k + 1)
        totals, places = (totals[:, :, None] + log_probs).flatten(1).topk(2 * k)
        parents, latest = places // (k + 1), pieces.flatten(1).gather(1, places)
        written = written.take_along_dim(parents[:, :, None], 1)
        written[:, :, length - 1] = latest
        ends = (latest == end) | (length == limit)
        means = (totals / length).where(ends, -torch.inf)
        ended.add(sources, means[:, :k], written[:, :k])

        totals, places = totals.masked_fill(ends, -torch.inf).topk(k)
        written, latest = written.take_along_dim(places[:, :, None], 1), latest.gather(1, places)
        steps.follow(parents.gather(1, places))
        if length % CHECK_STEPS[device.type] == 0:
            kept = ended.is_open(sources).nonzero()[:, 0]
            if not len(kept):
                break
            if len(kept) <= WORTH_SHRINKING * len(sources):
                steps.keep(kept)
                sources, written = sources[kept], written[kept]
                latest, totals = latest[kept], totals[kept]
    return ended.hypotheses()
