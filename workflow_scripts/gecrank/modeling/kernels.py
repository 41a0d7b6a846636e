"""Faster CPU versions of a few torch functions, swapped in under any model's code."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

DRAWS = 2**16


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Dropout that draws 16 bits a value in bulk; torch's draws a double for each, one by one."""
    if not training or not 0 < p < 1:
        return functional.dropout(input, p, training, inplace)
    # The rate follows the scale as rounded to the input's type, which keeps the mean exact.
    scale = torch.tensor(1 / (1 - p), dtype=input.dtype).item()
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(input.numel() // 4 + 1)
    kept = bits.view(np.uint16)[: input.numel()] < round(DRAWS / scale)
    noise = torch.from_numpy(kept.view(np.uint8)).view(input.shape).to(input.dtype).mul_(scale)
    return input.mul_(noise) if inplace else input * noise


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """Attention with the dropout above. torch's fused CPU kernel has no dropout at all."""
    if not dropout_p or enable_gqa:
        return functional.scaled_dot_product_attention(
            query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
        )
    scale = query.shape[-1] ** -0.5 if scale is None else scale
    logits = (query if scale == 1 else query * scale) @ key.mT
    if is_causal:
        attn_mask = torch.ones(logits.shape[-2:], dtype=torch.bool).tril()
    if attn_mask is not None:
        if attn_mask.dtype == torch.bool:
            attn_mask = torch.where(attn_mask, 0.0, -torch.inf)
        # A finite floor keeps a row with nothing to attend to from becoming NaN.
        logits += attn_mask.clamp(min=torch.finfo(logits.dtype).min / 2).to(logits.dtype)
    return dropout(logits.softmax(-1), dropout_p) @ value


FASTER: dict[Any, Callable[..., Tensor]] = {
    functional.dropout: dropout,
    functional.scaled_dot_product_attention: attention,
}


class CpuKernels(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return FASTER.get(func, func)(*args, **(kwargs or {}))
