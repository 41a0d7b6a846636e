"""The layers of T5, with the shortcuts that hold when a CPU only scores."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from gecrank.modeling.kernels import HAS_AMX
from gecrank.modeling.layouts import Layout

ACTIVATIONS = {
    "relu": nn.ReLU(inplace=True),
    "gelu": nn.GELU(),
    "gated-gelu": nn.GELU("tanh"),
    "gated-silu": nn.SiLU(),
}
MIN_FOLDED_QUERIES = 200  # per source; with fewer, folding costs more than it saves


def lowered(values: Tensor) -> Tensor:
    """The values in the precision that products are computed in."""
    kind = values.device.type
    return values.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else values


def only_scores(module: nn.Module, states: Tensor) -> bool:
    """Whether this is a CPU that needs neither dropout nor gradients."""
    return states.is_cpu and not module.training and not torch.is_grad_enabled()


def _softmax(logits: Tensor) -> Tensor:
    return logits.softmax(-1, dtype=torch.float32)  # on short rows, five times as fast as bf16


class Norm(nn.RMSNorm):
    def forward(self, x: Tensor) -> Tensor:
        if not only_scores(self, x):
            return lowered(super().forward(x))  # once, however many projections read it
        # Half the passes over memory of torch's CPU version.
        scale = torch.linalg.vector_norm(x, dim=-1, keepdim=True).square_().div_(x.shape[-1])
        return lowered((x * scale.add_(self.eps).rsqrt_()).mul_(self.weight))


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
        if only_scores(self, query) and query.dtype == torch.bfloat16 and not HAS_AMX:
            # Without AMX, torch's fused kernel multiplies bf16 at the speed of fp32.
            logits = (query.contiguous() @ key.contiguous().mT).float()
            read = _softmax(logits if bias is None else logits.add_(bias)) @ value.contiguous()
        else:
            rate = self.rate if self.training else 0.0
            read = functional.scaled_dot_product_attention(query, key, value, bias, rate, scale=1)
        return self.o(layout.pack(read.transpose(1, 2).flatten(2)))

    def ask_once(self, states: Tensor, rows: Tensor, bias: Tensor) -> Tensor:
        """Attention of one state to each of `rows`, which need then never be projected.

        k is folded into the query, and v is applied after the mixing.
        """
        k, v = (each.weight.unflatten(0, (self.heads, -1)) for each in (self.k, self.v))
        query = self.q(states).unflatten(1, (self.heads, -1)).transpose(0, 1) @ k
        logits = query.transpose(0, 1) @ rows.mT  # [rows, heads, length]
        mixed = _softmax(logits.float() + bias[:, :, 0]) @ rows
        return self.o((v @ mixed.permute(1, 2, 0)).flatten(0, 1).T.contiguous())


class CrossAttention(Attention):
    def forward(
        self, states: Tensor, layout: Layout, offer: tuple[Tensor, Tensor], bias: Tensor | None
    ) -> Tensor:
        """For many queries and a short source, q is folded into the keys and o into the values.

        The two products are then as wide as heads * source pieces, and attention is a softmax.
        """
        _, length, inner = offer[0].shape
        is_cheaper = self.heads * length <= inner and layout.width >= MIN_FOLDED_QUERIES
        if not (is_cheaper and only_scores(self, states)):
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
            found.append(functional.linear(_softmax(logits).flatten(1), values.T))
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
