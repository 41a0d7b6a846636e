"""Groups examples into updates, and into forward passes of like length."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gecrank.modeling.settings import Training

Ints = NDArray[np.integer[Any]]


def batches(
    lengths: ArrayLike, budget: int, rows: ArrayLike = 1, padding: float = math.inf
) -> list[list[int]]:
    """Indices of items, longest first, in batches of at most `budget` pieces once padded.

    Item i is `rows[i]` sequences of `lengths[i]` pieces, which stay together; one that
    exceeds the budget is a batch by itself. No batch wastes over `padding` pieces.
    """
    widths = np.asarray(lengths, dtype=np.int64)
    order = np.argsort(-widths, kind="stable")
    heights = np.broadcast_to(rows, widths.shape)
    found: list[list[int]] = []
    width = padded = real = 0
    items = zip(order.tolist(), widths[order].tolist(), heights[order].tolist(), strict=True)
    for index, length, height in items:
        padded += width * height
        real += length * height
        if not found or padded > budget or padded - real > padding:
            found.append([])
            width, padded, real = length, length * height, length * height
        found[-1].append(index)
    return found


def pad(sequences: Sequence[Any], fill: int = 0) -> NDArray[np.int64]:
    """The sequences as the rows of one array."""
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    grid = np.full((len(sequences), lengths.max()), fill, np.int64)
    grid[np.arange(grid.shape[1]) < lengths[:, None]] = np.concatenate(sequences)
    return grid


def offsets(lengths: Ints) -> Ints:
    """Where each of these runs starts when they are laid end to end."""
    return np.cumsum(lengths) - lengths


def ranges(starts: Ints | int, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, laid end to end."""
    return np.repeat(starts - offsets(lengths), lengths) + np.arange(lengths.sum())


class UpdatePlan:
    """Which examples each update holds. It follows from the seed, so a resume needs no state."""

    def __init__(self, lengths: Ints, pieces: Ints, settings: Training, seed: int) -> None:
        self._lengths, self._pieces, self._settings, self._seed = lengths, pieces, settings, seed
        if settings.update_tokens:
            self.per_epoch = min(len(pieces), math.ceil(pieces.sum() / settings.update_tokens))
        else:
            self.per_epoch = math.ceil(len(pieces) / settings.update_examples)
        self.total = settings.max_updates or math.ceil(round(settings.epochs * self.per_epoch, 6))
        self._epoch = -1
        self._updates: list[Ints] = []

    def __getitem__(self, update: int) -> Ints:
        epoch, place = divmod(update, self.per_epoch)
        if epoch != self._epoch:
            self._epoch, self._updates = epoch, self._draw(epoch)
        return self._updates[place]

    def _draw(self, epoch: int) -> list[Ints]:
        random = np.random.default_rng([self._seed, epoch])
        order = random.permutation(len(self._pieces))
        if (pool := self._settings.length_pool) > 1:
            for part in np.split(order, self._cuts(order)[pool - 1 :: pool]):
                part[:] = part[np.argsort(self._lengths[part], kind="stable")]
        updates = np.split(order, self._cuts(order))
        return [updates[index] for index in random.permutation(len(updates))]

    def _cuts(self, order: Ints) -> Ints:
        steps = np.arange(1, self.per_epoch)
        if not self._settings.update_tokens:
            return steps * self._settings.update_examples
        filled = np.cumsum(self._pieces[order])
        cuts = np.searchsorted(filled, steps * (filled[-1] / self.per_epoch), side="right")
        # An example larger than an update must not leave the next update empty.
        return steps + np.maximum.accumulate(np.clip(cuts - steps, 0, len(order) - self.per_epoch))
