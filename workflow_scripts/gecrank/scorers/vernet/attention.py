"""What VERNet attends to, word by word."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from gecrank.modeling.batching import offsets
from gecrank.scorers.vernet.graphs import LATER, MARK, Graph
from gecrank.scorers.vernet.layout import Layout
from gecrank.scorers.vernet.network import Network


class Attention(NamedTuple):
    """A candidate's slots are the source's words and end slot, then its own words and end slot."""

    gamma: tuple[float, ...]  # node selection: the weight of each candidate's evidence
    # Node interaction: alpha[k][l][p, q] is how much slot p of candidate k reads slot q of l.
    alpha: tuple[tuple[NDArray[np.float32], ...], ...]


def read_attention(network: Network, graph: Graph, layout: Layout) -> Attention:
    """For a graph of one window, with `layout` holding just that and rating first pieces."""
    ((codes, sizes, copies),) = (window.parts for window in graph.windows)
    states, head = network.encode(layout), network.head
    gamma = head.selection(states, layout)[0].cpu().numpy() / copies
    queries = head.interact(torch.index_select(states, 0, layout.queries))
    weights = head.interaction(queries[None], layout.keys.take(states), layout)[0].cpu().numpy()
    source, *texts = np.split(codes & MARK, offsets(np.array(sizes))[1:])
    starts = [np.flatnonzero(np.concatenate([source, text]) != LATER) for text in texts]
    alpha = [
        [np.add.reduceat(rows[:, node], firsts, axis=1) for node, firsts in enumerate(starts)]
        for rows in np.split(weights, offsets(layout.query_counts.sum(1))[1:])
    ]
    return Attention(
        tuple(gamma[graph.nodes].tolist()),
        tuple(tuple(alpha[reader][read] for read in graph.nodes) for reader in graph.nodes),
    )
