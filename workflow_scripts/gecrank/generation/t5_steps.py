"""T5's decoder, one piece at a time, laid out for beam search.

B sources, K hypotheses each, H heads of width D. A source's hypotheses share its encoder keys.
They also share one store of the keys that any of them has written, and each sees its own line of
descent through a mask. So choosing the next beam reorders that mask, and never the store.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from gecrank.modeling.t5 import T5, Memory


class T5Steps:
    def __init__(self, model: T5, memory: Memory, k: int, limit: int) -> None:
        self._model, self._heads = model, model.config["num_heads"]
        self._decoder: Any = model.decoder
        keys = memory.layers[0][0]
        self.sources, self.k, self.limit, self.device = len(keys), k, limit, keys.device
        # Per layer, keys and values: [2, B, H, source pieces, D] and [2, B, H, limit * K, D].
        self._read = [torch.stack(list(map(self._split, pair))) for pair in memory.layers]
        shape = (2, self.sources, self._heads, limit * k, model.config["d_kv"])
        self._written = [keys.new_empty(shape) for _ in self._read]
        self._padding = keys.new_zeros(len(keys), 1, 1, 1) if memory.bias is None else memory.bias
        self._descent = keys.new_zeros(self.sources, k, 0)  # 0 or -inf: [B, K, steps * K]
        self._itself = torch.eye(k, device=self.device).log()
        # The last row has the bias of every distance, furthest first.
        distances = model.decoder.position_bias(limit, causal=True)[:, -1]
        self._distances = distances.repeat_interleave(k, dim=1)[:, None]  # [H, 1, limit * K]

    def logits(self, pieces: Tensor) -> Tensor:
        """Read each hypothesis's latest piece, [B, K], and rate the next, [B, K, vocabulary]."""
        self._descent = torch.cat([self._descent, self._itself.expand(len(pieces), -1, -1)], 2)
        used, decoder = self._descent.shape[2], self._decoder
        own_bias = (self._descent[:, None] + self._distances[:, :, -used:]).flatten(0, 1)
        source_bias = self._padding.expand(-1, self._heads, -1, -1).flatten(0, 1)
        states = functional.embedding(pieces, self._model.words)
        layers = decoder.own, decoder.cross, decoder.feed, self._written, self._read
        for own, cross, feed, written, read in zip(*layers, strict=True):
            normed = own.norm(states)
            written[0, :, :, used - self.k : used] = self._split(own.k(normed))
            written[1, :, :, used - self.k : used] = self._split(own.v(normed))
            states += self._attend(own, normed, written[:, :, :, :used], own_bias)
            states += self._attend(cross, cross.norm(states), read, source_bias)
            states += feed(states)
        return self._model.logits(decoder.norm(states))

    def follow(self, parents: Tensor) -> None:
        """Let each hypothesis continue the one that `parents`, [B, K], names."""
        self._descent = self._descent.take_along_dim(parents[:, :, None], 1)

    def keep(self, sources: Tensor) -> None:
        """Go on with these sources alone."""
        used, count = self._descent.shape[2], len(sources)
        for written in self._written:
            written[:, :count, :, :used] = written[:, :, :, :used].index_select(1, sources)
        self._written = [written[:, :count] for written in self._written]
        self._read = [read.index_select(1, sources) for read in self._read]
        self._padding, self._descent = self._padding[sources], self._descent[sources]

    def _split(self, states: Tensor) -> Tensor:
        return states.unflatten(2, (self._heads, -1)).transpose(1, 2)

    def _attend(self, attention: Any, states: Tensor, store: Tensor, bias: Tensor) -> Tensor:
        keys, values = store.flatten(1, 2)  # each [B * H, length, D]
        queries = self._split(attention.q(states)).flatten(0, 1)
        mixed = torch.baddbmm(bias, queries, keys.mT).softmax(2) @ values
        return attention.o(mixed.unflatten(0, (-1, self._heads)).transpose(1, 2).flatten(2))
