"""T5, v1.0 and v1.1, on packed sequences, with a causal or a fully visible decoder."""

import math
from functools import cache
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from gecrank.modeling.devices import Compute
from gecrank.modeling.frozen import FrozenLinear
from gecrank.modeling.kernels import HAS_ONEDNN
from gecrank.modeling.layouts import Copies, Grid, Layout

ACTIVATIONS = {
    "relu": nn.ReLU(inplace=True),
    "gelu": nn.GELU(),
    "gated-gelu": nn.GELU("tanh"),
    "gated-silu": nn.SiLU(),
}
MIN_FOLDED_QUERIES = 200  # per source; with fewer, folding costs more than it saves
HIDDEN = -1e9  # added to the attention logit of padding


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


class CrossAttention(Attention):
    def forward(
        self, states: Tensor, layout: Layout, offer: tuple[Tensor, Tensor], bias: Tensor | None
    ) -> Tensor:
        """For many queries and a short source, q is folded into the keys and o into the values.

        The two products are then as wide as heads * source pieces, and attention is a softmax.
        """
        _, length, inner = offer[0].shape
        is_cheaper = self.heads * length <= inner and layout.width >= MIN_FOLDED_QUERIES
        if not (is_cheaper and states.is_cpu) or self.training or torch.is_grad_enabled():
            return super().forward(states, layout, offer, bias)
        by_head = [each.unflatten(0, (self.heads, -1)) for each in (self.q.weight, self.o.weight.T)]
        found = []
        for source, queries in enumerate(layout.pad(states)):
            keys, values = (
                (each[source].view(length, self.heads, -1).transpose(0, 1) @ matrix).flatten(0, 1)
                for each, matrix in zip(offer, by_head, strict=True)
            )
            logits = functional.linear(queries, keys).view(-1, self.heads, length)
            if bias is not None:
                logits += bias[source]
            found.append(functional.linear(logits.softmax(-1).flatten(1), values.T))
        return layout.pack(torch.stack(found))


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
        self.cross = nn.ModuleList(CrossAttention(config) for _ in range(depth * is_decoder))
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
        copies: Copies | None = None,
    ) -> Tensor:
        by_distance = self.position_bias(pieces.by_row.width, causal)
        padding = _padding_bias(pieces.by_row)
        bias = _joined(by_distance[None], padding)
        states, last = self.dropout(states), len(self.own) - 1
        for depth, (own, feed) in enumerate(zip(self.own, self.feed, strict=True)):
            rows: Layout
            if copies is not None and depth == 0 < last:
                # Position enters only as a bias, so equal pieces have equal first projections.
                normed, rows = own.norm(states[copies.first]), Grid(pieces.by_row.width, copies)
            else:
                normed, rows = own.norm(states), pieces.by_row
            offer = own.offer(normed, rows)
            if reads is not None and depth == last:
                # No layer follows, so the other positions matter only as keys and values.
                states, normed, pieces = states[reads.index], normed[reads.index], reads.pieces
                wanted = by_distance.transpose(0, 1)[reads.positions]  # [reads, heads, width]
                rows = pieces.by_row
                bias = _joined(rows.pad(wanted).transpose(1, 2), padding)
            states = states + self.dropout(own(normed, rows, offer, bias))
            if memory is not None:
                cross, offer = self.cross[depth], memory.layers[depth]
                read = cross(cross.norm(states), pieces.by_source, offer, memory.bias)
                states = states + self.dropout(read)
            states = states + self.dropout(feed(states))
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
        shape = config["vocab_size"], config["d_model"]
        self.words = nn.Parameter(torch.empty(shape))
        self.head: nn.Module | None = None if is_tied else nn.Linear(*shape[::-1], bias=False)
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
            self.head = nn.Linear(*self.words.shape[::-1], bias=False, device="meta")
            self.head.weight = nn.Parameter(self.words.detach(), requires_grad=False)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                module.to(compute.dtype)
        if HAS_ONEDNN and not compute.is_gpu:
            _lay_out(self, "head")
            for attention in self.decoder.own:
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
