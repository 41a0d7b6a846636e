"""Pseudo-log-likelihood under any masked model: one row for each piece, with just it masked."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gecrank.modeling.batching import Ints
from gecrank.modeling.devices import Compute
from gecrank.runtime.chunks import chunks


class Passage(NamedTuple):
    """A model's whole input, of which pieces start..end-1 are scored."""

    ids: tuple[int, ...]
    start: int
    end: int


class Block(NamedTuple):
    """As many rows of one length from each of some passages, so that none is padded."""

    passages: list[int]
    ids: Ints  # [passages, rows, length]
    positions: Ints  # [passages, rows], of each row's mask
    targets: Ints  # [passages, rows], what the mask hides


def masked_blocks(passages: Sequence[Passage], mask: int, budget: int) -> Iterator[Block]:
    """Every row once, longest first, in blocks of at most `budget` pieces or else one row."""
    by_shape = defaultdict(list)
    for index, (ids, start, end) in enumerate(passages):
        parts = -(-(end - start) // max(1, budget // len(ids)))
        for part in range(parts):
            first, last = (start + (end - start) * each // parts for each in (part, part + 1))
            by_shape[len(ids), last - first].append((index, first))
    for (length, rows), found in sorted(by_shape.items(), reverse=True):
        for members in chunks(found, max(1, budget // (length * rows))):
            indices = [index for index, _ in members]
            whole = np.array([passages[index].ids for index in indices])
            positions = np.array([first for _, first in members])[:, None] + np.arange(rows)
            masked = np.where(positions[..., None] == np.arange(length), mask, whole[:, None])
            yield Block(indices, masked, positions, np.take_along_axis(whole, positions, 1))


def pseudo_log_likelihoods(
    passages: Sequence[Passage],
    logits_of: Callable[[Block], Tensor],
    mask: int,
    compute: Compute,
    budget: int,
) -> list[float]:
    """Each passage's sum of log-probabilities. `logits_of` gives one vector for each row."""
    owners, sums = [], []
    for block in masked_blocks(passages, mask, budget):
        log_probs = logits_of(block).log_softmax(-1, dtype=torch.float32)
        own = log_probs.gather(1, compute.put(block.targets).view(-1, 1))
        sums.append(own.view(len(block.passages), -1).sum(1, dtype=torch.float64))
        owners += block.passages
    if not sums:
        return [0.0] * len(passages)
    # The one point at which the host waits for the device.
    return np.bincount(owners, torch.cat(sums).cpu().numpy(), len(passages)).tolist()
