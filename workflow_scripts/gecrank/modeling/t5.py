"""T5, v1.0 and v1.1, on packed sequences, with a causal or a fully visible decoder."""

import math
from functools import cache
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from gecrank.modeling.devices import Compute
from gecrank.modeling.frozen import FrozenLinear
from gecrank.modeling.kernels import onednn_takes
from gecrank.modeling.layouts import Copies, Grid, Layout
from gecrank.modeling.t5_layers import (
    Attention,
    CrossAttention,
    FeedForward,
    Norm,
    lowered,
    only_scores,
)

HIDDEN = -1e9  # added to the attention logit of padding


class Pieces(NamedTuple):
    """Packed decoder positions, seen in two ways."""

    by_row: Layout
    by_source: Layout  # all the rows of a source, as one


class Reads(NamedTuple):
    """The only decoder positions whose states are wanted; every row has at least one."""

    places: Tensor  # [reads], into the packed pieces, ascending
    positions: Tensor  # [reads], within the row
    pieces: Pieces


class Memory(NamedTuple):
    """What the decoder needs of the sources."""

    layers: list[tuple[Tensor, Tensor]]  # keys and values, [sources, width, inner]
    bias: Tensor | None  # [sources, 1, 1, width], hiding the padding

    def select(self, sources: Tensor, width: int, is_full: bool) -> "Memory":
        """These sources, of which the longest has `width` pieces."""
        layers = [(keys[sources, :width], values[sources, :width]) for keys, values in self.layers]
        return Memory(
            layers, None if is_full or self.bias is None else self.bias[sources, ..., :width]
        )


class Stack(nn.Module):
    def __init__(self, config: dict[str, Any], depth: int, is_decoder: bool) -> None:
        super().__init__()
        self.config = config
        # Any, since a ModuleList forgets the type of its members.
        self.own: Any = nn.ModuleList(Attention(config) for _ in range(depth))
        self.cross: Any = nn.ModuleList(CrossAttention(config) for _ in range(depth * is_decoder))
        self.feed: Any = nn.ModuleList(FeedForward(config) for _ in range(depth))
        buckets = config["relative_attention_num_buckets"]
        self.distances = nn.Parameter(torch.empty(buckets, config["num_heads"]))
        self.norm = Norm(config["d_model"], config["layer_norm_epsilon"])
        self.dropout = nn.Dropout(config["dropout_rate"])

    def forward(
        self,
        states: Tensor,
        pieces: Pieces,
        memory: Memory | None = None,
        reads: Reads | None = None,
        causal: bool = False,
        copies: Copies | None = None,
    ) -> Tensor:
        rows = pieces.by_row
        by_distance, padding = self.position_bias(rows.width, causal), _padding_bias(rows)
        bias = _joined(by_distance[None], padding)
        states = self.dropout(states)
        add = Tensor.add_ if only_scores(self, states) else Tensor.add
        for depth, (own, feed) in enumerate(zip(self.own, self.feed, strict=True)):
            if reads is not None and depth == len(self.own) - 1:
                # No layer follows, so the other positions matter only as keys and values.
                normed, states, pieces = own.norm(states), states[reads.places], reads.pieces
                wanted = by_distance.transpose(0, 1)[reads.positions]  # [reads, heads, width]
                bias = _joined(pieces.by_row.pad(wanted).transpose(1, 2), padding)
                if pieces.by_row.width == 1 and only_scores(self, states):
                    read = own.ask_once(normed[reads.places], rows.pad(normed), bias)
                else:
                    read = own(normed[reads.places], pieces.by_row, own.offer(normed, rows), bias)
            elif copies is not None and depth == 0:
                # Position enters only as a bias, so equal pieces have equal first projections.
                normed, spread = own.norm(states[copies.first]), Grid(rows.width, copies)
                read = own(normed, spread, own.offer(normed, spread), bias)
            else:
                normed = own.norm(states)
                read = own(normed, rows, own.offer(normed, rows), bias)
            states = add(states, self.dropout(read))
            if memory is not None:
                cross, offer = self.cross[depth], memory.layers[depth]
                read = cross(cross.norm(states), pieces.by_source, offer, memory.bias)
                states = add(states, self.dropout(read))
            states = add(states, self.dropout(feed(states)))
        return self.dropout(self.norm(states))

    def position_bias(self, width: int, causal: bool) -> Tensor:
        """[heads, query, key]."""
        device, reach = self.distances.device, self.config["relative_attention_max_distance"]
        places = torch.arange(width, device=device)
        ahead = (places - places[:, None]).clamp(-reach, reach)
        buckets = _buckets(len(self.distances), reach, causal, device)[ahead + reach]
        bias = functional.embedding(buckets, self.distances).permute(2, 0, 1)
        return bias.masked_fill(ahead > 0, HIDDEN) if causal else bias


class T5(nn.Module):
    """Call it under `Compute.autocast`. `t5_files` reads and writes Hugging Face's folders."""

    def __init__(self, config: dict[str, Any], is_tied: bool) -> None:
        super().__init__()
        self.config = config
        self.start: int = config["decoder_start_token_id"]
        size, width = config["vocab_size"], config["d_model"]
        self.words = nn.Parameter(torch.empty(size, width))
        self.head: nn.Module | None = None if is_tied else nn.Linear(width, size, bias=False)
        self.encoder = Stack(config, config["num_layers"], is_decoder=False)
        self.decoder = Stack(config, config["num_decoder_layers"], is_decoder=True)

    def encode(self, ids: Tensor, layout: Layout) -> Tensor:
        """The encoder's states of packed sources, [pieces, width]."""
        return self.encoder(functional.embedding(ids, self.words), Pieces(layout, layout))

    def remember(self, ids: Tensor, layout: Layout) -> Memory:
        """Encode packed sources, and project them once for every decoder layer."""
        states = self.encode(ids, layout)
        layers = [cross.offer(states, layout) for cross in self.decoder.cross]
        return Memory(layers, _padding_bias(layout))

    def decode(
        self,
        ids: Tensor,
        pieces: Pieces,
        memory: Memory,
        *,
        causal: bool,
        reads: Reads | None = None,
        copies: Copies | None = None,
    ) -> Tensor:
        """The states at `reads`, or else at every piece. `copies` needs full rows and eval mode."""
        states = functional.embedding(ids, self.words)
        return self.decoder(states, pieces, memory, reads, causal, copies)

    def logits(self, states: Tensor) -> Tensor:
        if self.config["scale_decoder_outputs"]:
            states = states * self.config["d_model"] ** -0.5
        return self.head(states) if self.head else functional.linear(states, self.words)

    def freeze(self, compute: Compute) -> Self:
        """Make it ready to score on `compute`. It can then be neither trained nor saved."""
        self.to(compute.device).eval().requires_grad_(False)
        if self.head is None:
            size, width = self.words.shape
            self.head = nn.Linear(width, size, bias=False, device="meta")
            self.head.weight = nn.Parameter(self.words.detach(), requires_grad=False)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                module.to(compute.dtype)
        if not compute.is_gpu and onednn_takes(compute.dtype):
            _lay_out(self, "head")
            for attention in self.decoder.own[:-1]:  # the last one's weights are folded
                _lay_out(attention, "q", "k", "v", "o")
            for cross in self.decoder.cross:  # folding reads it head by head
                cross.o.weight.data = cross.o.weight.T.contiguous().T
            for feed in self.decoder.feed:
                if not isinstance(feed.activation, nn.SiLU):
                    feed.up, feed.activation = FrozenLinear(feed.up, feed.activation), nn.Identity()
                _lay_out(feed, "factor", "down")
        return self


def _lay_out(module: nn.Module, *names: str) -> None:
    for name in names:
        if (linear := getattr(module, name)) is not None:
            setattr(module, name, FrozenLinear(linear))


@cache
def _buckets(count: int, reach: int, causal: bool, device: torch.device) -> Tensor:
    """Of each distance from -reach to reach: exact when near, growing geometrically beyond."""
    ahead = torch.arange(-reach, reach + 1)  # on the CPU, so that every device rounds alike
    distance, per_side = ahead.abs(), count if causal else count // 2
    exact = per_side // 2
    share = (distance.clamp(min=exact) / exact).log() / math.log(reach / exact)
    far = (exact + (share * (per_side - exact)).long()).clamp(max=per_side - 1)
    buckets = distance.where(distance < exact, far)
    return (buckets if causal else buckets + per_side * (ahead > 0)).to(device)


def _padding_bias(layout: Layout) -> Tensor | None:
    if layout.is_full:
        return None
    return lowered(torch.where(layout.is_real[:, None, None], 0.0, HIDDEN))


def _joined(bias: Tensor, padding: Tensor | None) -> Tensor:
    bias = lowered(bias).contiguous()  # fused attention needs the keys adjacent
    return bias if padding is None else bias + padding
