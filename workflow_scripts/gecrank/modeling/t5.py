"""T5, v1.0 and v1.1, on packed sequences, with a causal or a fully visible decoder."""

import math
from typing import Any, NamedTuple, Protocol, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from gecrank.modeling.devices import Compute

ACTIVATIONS = {
    "relu": nn.ReLU(inplace=True),
    "gelu": nn.GELU(),
    "gated-gelu": nn.GELU("tanh"),
    "gated-silu": nn.SiLU(),
}
HIDDEN = -1e9  # added to the attention logit of padding


class Layout(Protocol):
    """How packed values, [pieces, ...], form rows, [rows, width, ...]. `Packing` is one."""

    width: int
    is_full: bool
    is_real: Tensor  # [rows, width]; read only where some row is short

    def pad(self, packed: Tensor) -> Tensor: ...

    def pack(self, padded: Tensor) -> Tensor: ...


class Grid:
    """The layout of rows of one length, which costs nothing."""

    is_full = True
    is_real: Tensor

    def __init__(self, width: int) -> None:
        self.width = width

    def pad(self, packed: Tensor) -> Tensor:
        return packed.unflatten(0, (-1, self.width))

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1)


class Pieces(NamedTuple):
    """Packed decoder positions, seen in two ways."""

    by_row: Layout
    by_source: Layout  # all the rows of a source, as one


class Reads(NamedTuple):
    """The only decoder positions whose states are wanted; every row has at least one."""

    index: Tensor  # [reads], into the packed pieces, ascending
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


class Norm(nn.RMSNorm):
    def forward(self, x: Tensor) -> Tensor:
        return _lowered(super().forward(x))  # once, however many projections read it


class Attention(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.heads, self.rate = config["num_heads"], config["dropout_rate"]
        width, inner = config["d_model"], self.heads * config["d_kv"]
        self.norm = Norm(width, config["layer_norm_epsilon"])
        self.q, self.k, self.v = (nn.Linear(width, inner, bias=False) for _ in range(3))
        self.o = nn.Linear(inner, width, bias=False)

    def offer(self, states: Tensor, layout: Layout) -> tuple[Tensor, Tensor]:
        return layout.pad(self.k(states)), layout.pad(self.v(states))

    def forward(
        self, states: Tensor, layout: Layout, offer: tuple[Tensor, Tensor], bias: Tensor | None
    ) -> Tensor:
        query, key, value = (
            each.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for each in (layout.pad(self.q(states)), *offer)
        )
        rate = self.rate if self.training else 0.0
        read = functional.scaled_dot_product_attention(query, key, value, bias, rate, scale=1)
        return self.o(layout.pack(read.transpose(1, 2).flatten(2)))


class FeedForward(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, inner, kind = config["d_model"], config["d_ff"], config["feed_forward_proj"]
        self.norm = Norm(width, config["layer_norm_epsilon"])
        self.up, self.activation = nn.Linear(width, inner, bias=False), ACTIVATIONS[kind]
        self.factor = nn.Linear(width, inner, bias=False) if kind.startswith("gated") else None
        self.dropout = nn.Dropout(config["dropout_rate"])
        self.down = nn.Linear(inner, width, bias=False)

    def forward(self, states: Tensor) -> Tensor:
        states = self.norm(states)
        inner = self.activation(self.up(states))
        if self.factor is not None:
            inner = inner * self.factor(states)
        return self.down(self.dropout(inner))


class Stack(nn.Module):
    def __init__(self, config: dict[str, Any], depth: int, is_decoder: bool) -> None:
        super().__init__()
        self.config = config
        self.own = nn.ModuleList(Attention(config) for _ in range(depth))
        self.cross = nn.ModuleList(Attention(config) for _ in range(depth * is_decoder))
        self.feed = nn.ModuleList(FeedForward(config) for _ in range(depth))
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
    ) -> Tensor:
        by_distance = self.position_bias(pieces.by_row.width, causal)
        padding = _padding_bias(pieces.by_row)
        bias = _joined(by_distance[None], padding)
        states = self.dropout(states)
        for depth, (own, feed) in enumerate(zip(self.own, self.feed, strict=True)):
            normed = own.norm(states)
            offer = own.offer(normed, pieces.by_row)
            if reads is not None and depth == len(self.own) - 1:
                # No layer follows, so the other positions matter only as keys and values.
                states, normed, pieces = states[reads.index], normed[reads.index], reads.pieces
                wanted = by_distance.transpose(0, 1)[reads.positions]  # [reads, heads, width]
                bias = _joined(pieces.by_row.pad(wanted).transpose(1, 2), padding)
            states = states + self.dropout(own(normed, pieces.by_row, offer, bias))
            if memory is not None:
                cross, offer = self.cross[depth], memory.layers[depth]
                read = cross(cross.norm(states), pieces.by_source, offer, memory.bias)
                states = states + self.dropout(read)
            states = states + self.dropout(feed(states))
        return self.dropout(self.norm(states))

    def position_bias(self, width: int, causal: bool) -> Tensor:
        """[heads, query, key]. Buckets are exact when near, and grow geometrically beyond."""
        places = torch.arange(width, device=self.distances.device)
        ahead = places - places[:, None]
        count = len(self.distances) if causal else len(self.distances) // 2
        exact, reach = count // 2, self.config["relative_attention_max_distance"]
        distance = ahead.abs()
        share = (distance.clamp(min=exact) / exact).log() / math.log(reach / exact)
        far = (exact + (share * (count - exact)).long()).clamp(max=count - 1)
        buckets = distance.where(distance < exact, far)
        if not causal:
            buckets = buckets + count * (ahead > 0)
        bias = functional.embedding(buckets, self.distances).permute(2, 0, 1)
        return bias.masked_fill(ahead > 0, HIDDEN) if causal else bias


class T5(nn.Module):
    """Call it under `Compute.autocast`. `t5_files` reads and writes Hugging Face's folders."""

    def __init__(self, config: dict[str, Any], is_tied: bool) -> None:
        super().__init__()
        self.config = config
        self.start: int = config["decoder_start_token_id"]
        shape = config["vocab_size"], config["d_model"]
        self.words = nn.Parameter(torch.empty(shape))
        self.head = None if is_tied else nn.Parameter(torch.empty(shape))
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
    ) -> Tensor:
        """The decoder's states at `reads`, or else at every packed piece."""
        return self.decoder(functional.embedding(ids, self.words), pieces, memory, reads, causal)

    def logits(self, states: Tensor) -> Tensor:
        if self.config["scale_decoder_outputs"]:
            states = states * self.config["d_model"] ** -0.5
        return functional.linear(states, self.words if self.head is None else self.head)

    def freeze(self, compute: Compute) -> Self:
        """Make it ready to score on `compute`. It can then be neither trained nor saved."""
        self.to(compute.device).eval().requires_grad_(False)
        head = self.words if self.head is None else self.head
        self.head = nn.Parameter(head.to(compute.dtype), requires_grad=False)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                module.to(compute.dtype)
        return self


def _lowered(values: Tensor) -> Tensor:
    kind = values.device.type
    return values.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else values


def _padding_bias(layout: Layout) -> Tensor | None:
    if layout.is_full:
        return None
    return _lowered(torch.where(layout.is_real[:, None, None], 0.0, HIDDEN))


def _joined(bias: Tensor, padding: Tensor | None) -> Tensor:
    bias = _lowered(bias).contiguous()  # fused attention needs the keys adjacent
    return bias if padding is None else bias + padding
