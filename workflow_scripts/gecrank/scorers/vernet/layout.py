"""Where each piece of a batch of graphs lies. It is worked out on the host, which never waits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from gecrank.modeling.batching import Ints, offsets, ranges
from gecrank.modeling.devices import Compute
from gecrank.modeling.packing import Packing
from gecrank.modeling.store import Example
from gecrank.scorers.vernet.graphs import CONTEXT, MARK, MARK_BITS

HIDDEN = -1e9  # finite, so that an absent node's attention is no NaN


class Runs(NamedTuple):
    """Runs of consecutive rows of some tensor, padded to one length."""

    rows: Tensor  # [..., length]
    bias: Tensor  # [..., length]: 0, or HIDDEN on padding

    @classmethod
    def of(cls, starts: Ints, sizes: Ints, compute: Compute) -> "Runs":
        steps = np.arange(sizes.max())
        is_real = steps < sizes[..., None]
        bias = np.where(is_real, np.float32(0), np.float32(HIDDEN))
        return cls(compute.put((starts[..., None] + steps) * is_real), compute.put(bias))

    def take(self, values: Tensor) -> Tensor:
        return values.index_select(0, self.rows.flatten()).unflatten(0, self.rows.shape)


class Layout:
    """The nodes, each `[CLS] source [SEP] candidate [SEP]`, end to end.

    The pieces with a mark below `rated_below` are the queries: only they are classified.
    """

    def __init__(
        self, graphs: Sequence[Example], opening: int, rated_below: int, compute: Compute
    ) -> None:
        codes, sizes, copies = (np.concatenate([g.parts[n] for g in graphs]) for n in range(3))
        counts = np.array([graph.rows for graph in graphs])
        first_nodes, source_sides = offsets(counts), offsets(counts + 1)
        # Each node is three runs of codes: the [CLS], put after all the rest, and two sides.
        codes = np.append(codes, opening << MARK_BITS | CONTEXT)
        sides = np.stack([np.repeat(source_sides, counts), ranges(source_sides + 1, counts)], 1)
        run_starts = np.insert(offsets(sizes)[sides], 0, len(codes) - 1, axis=1)
        run_sizes = np.insert(sizes[sides], 0, 1, axis=1).astype(np.int64)  # [nodes, 3]
        codes = codes[ranges(run_starts.ravel(), run_sizes.ravel())]
        lengths = run_sizes.sum(1)
        starts = offsets(lengths)

        self.ids = compute.put(codes >> MARK_BITS)
        self.segments = compute.put(np.repeat(np.tile([0, 0, 1], len(lengths)), run_sizes.ravel()))
        self.packing = Packing(lengths, compute)
        self.sources = Runs.of(starts + 1, run_sizes[:, 1], compute)  # [nodes, S]
        self.texts = Runs.of(starts + 1 + run_sizes[:, 1], run_sizes[:, 2], compute)  # [nodes, C]
        self.nodes = Runs.of(first_nodes, counts, compute)  # [graphs, K]
        self.log_copies = compute.put(np.log(copies).astype(np.float32))
        is_present = np.arange(counts.max()) < counts[:, None]
        nodes = (first_nodes[:, None] + np.arange(counts.max())) * is_present
        self.keys = Runs.of(starts[nodes] + 1, lengths[nodes] - 1, compute)  # [graphs, K, L]

        is_query = codes & MARK < rated_below
        # Of each node's source and of its candidate, [nodes, 2].
        self.query_counts = np.add.reduceat(is_query, offsets(run_sizes.ravel()), dtype=np.int64)
        self.query_counts = self.query_counts.reshape(-1, 3)[:, 1:]
        per_node = self.query_counts.sum(1)
        self.queries = compute.put(np.flatnonzero(is_query))
        self.query_packing = Packing(np.add.reduceat(per_node, first_nodes), compute)
        self.query_marks = codes[is_query] & MARK
        self.query_copies = np.repeat(copies, per_node)
