"""Random corruption of training text: BERT's masks, and T5's sentinel spans."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gecrank.modeling.batching import Ints, offsets, ranges

MASKED_SHARE, REPLACED_SHARE = 0.8, 0.1  # the other chosen pieces stay as they are
SPAN_RATE = 0.15


class Masked(NamedTuple):
    """Rows laid end to end, and the pieces that the model must recover."""

    ids: Ints  # after corruption
    lengths: Ints  # [rows]
    counts: Ints  # [rows], of chosen pieces
    chosen: Ints  # indices into `ids`, ascending
    targets: Ints  # [chosen], the pieces that were there


def mask_rows(
    rows: Sequence[Ints], rate: float, mask: int, ordinary: Ints, random: np.random.Generator
) -> Masked:
    """Choose `rate` of each row's pieces, at least one, and hide most of those."""
    ids = np.concatenate(rows)
    lengths = np.array([len(row) for row in rows])
    counts = np.rint(rate * lengths).astype(np.int64).clip(min=1)
    shuffled = np.lexsort((random.random(len(ids)), np.repeat(np.arange(len(rows)), lengths)))
    chosen = np.sort(shuffled[ranges(offsets(lengths), counts)])
    targets, draws = ids[chosen], random.random(len(chosen))
    ids[chosen] = np.select(
        [draws < MASKED_SHARE, draws < MASKED_SHARE + REPLACED_SHARE],
        [mask, random.choice(ordinary, len(chosen))],
        targets,
    )
    return Masked(ids, lengths, counts, chosen, targets)


def cut_spans(ids: Ints, sentinels: Ints, random: np.random.Generator) -> tuple[Ints, Ints]:
    """The text with a sentinel for each picked run, and each sentinel followed by its run."""
    picked = random.random(len(ids)) < SPAN_RATE
    if not picked.any():
        picked[random.integers(len(ids))] = True
    opens = picked & ~np.concatenate([[False], picked[:-1]])
    has_sentinel = opens.cumsum() <= len(sentinels)
    picked, opens = picked & has_sentinel, opens & has_sentinel
    used = sentinels[: opens.sum()]
    marked = ids.copy()
    marked[opens] = used
    return marked[opens | ~picked], np.insert(ids[picked], np.flatnonzero(opens[picked]), used)
