"""VERNet's equations (Liu et al., 2021), by their numbers in the paper."""

import torch
from torch import Tensor, nn

from gecrank.modeling.encoder import Encoder
from gecrank.scorers.vernet.layout import Layout

# The released model's outputs; the last stands for padding, and is never a target.
INCORRECT, CORRECT, LATER_PIECE, CLASSES = 0, 1, 2, 4
MAX_ATTENTION = 2**26  # weights held at once, however many candidates a sentence has


class Head(nn.Module):
    """All that follows the encoder."""

    def __init__(self, width: int, interaction_matrix: bool) -> None:
        super().__init__()
        self.interact = nn.Linear(width, width, bias=False) if interaction_matrix else nn.Identity()
        self.match = nn.Linear(width, width)
        self.select = nn.Linear(3 * width, 1)
        self.classify = nn.Linear(3 * width, CLASSES)

    def forward(self, states: Tensor, layout: Layout) -> Tensor:
        """The logits of the layout's queries, [queries, CLASSES]."""
        gamma = self.selection(states, layout)
        own = states.index_select(0, layout.queries)
        queries = layout.query_packing.pad(self.interact(own))  # [graphs, Q, d]
        keys = layout.keys.take(states)  # [graphs, K, L, d]
        evidence = []
        for part in queries.split(max(1, MAX_ATTENTION // layout.keys.rows.numel()), dim=1):
            # Eqs. 3 and 9 as one product, so that no vector per pair of nodes is ever formed.
            weights = self.interaction(part, keys, layout) * gamma[:, None, :, None]
            evidence.append(weights.flatten(2) @ keys.flatten(1, 2))
        verified = layout.query_packing.pack(torch.cat(evidence, dim=1))
        return _of_both(self.classify, own, verified)  # eq. 10

    def interaction(self, queries: Tensor, keys: Tensor, layout: Layout) -> Tensor:
        """Eq. 2: α, [graphs, Q, K, L]."""
        # Unscaled, these logits run to hundreds, where bf16 is off by whole units.
        with torch.autocast(keys.device.type, enabled=False):
            bias = layout.keys.bias.flatten(1)[:, None]
            logits = torch.baddbmm(bias, queries.float(), keys.flatten(1, 2).float().mT)
        return logits.unflatten(2, keys.shape[1:3]).softmax(-1)

    def selection(self, states: Tensor, layout: Layout) -> Tensor:
        """Eqs. 4 to 8: γ, [graphs, K]. A node's share covers all its copies."""
        sources, texts = layout.sources.take(states), layout.texts.take(states)
        matches = (self.match(sources) @ texts.mT).float()  # [nodes, S, C]
        source_bias, text_bias = layout.sources.bias, layout.texts.bias
        # The softmax of a bias is the weights of a mean over the real pieces.
        source_beta = (matches + source_bias[..., None]).softmax(1) @ text_bias.softmax(1)[
            ..., None
        ]
        text_beta = source_bias.softmax(1)[:, None] @ (matches + text_bias[:, None]).softmax(2)
        logits = _of_both(self.select, source_beta.mT @ sources, text_beta @ texts).flatten()
        return (layout.nodes.take(logits + layout.log_copies) + layout.nodes.bias).softmax(-1)


def _of_both(layer: nn.Linear, left: Tensor, right: Tensor) -> Tensor:
    """`layer([left * right; left; right])` in fp32, without copying the three into one."""
    with torch.autocast(left.device.type, enabled=False):
        left, right = left.float(), right.float()
        product, first, second = layer.weight.mT.chunk(3)
        return (left * right) @ product + left @ first + right @ second + layer.bias


class Network(nn.Module):
    def __init__(self, encoder: Encoder, interaction_matrix: bool) -> None:
        super().__init__()
        self.encoder, self.head = encoder, Head(encoder.width, interaction_matrix)

    def encode(self, layout: Layout) -> Tensor:
        """Eq. 1. The released model gives ELECTRA no segment ids."""
        segments = None if self.encoder.family == "electra" else layout.segments
        return self.encoder(layout.ids, layout.packing, segments=segments)

    def forward(self, layout: Layout) -> Tensor:
        return self.head(self.encode(layout), layout)
