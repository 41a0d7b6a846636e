"""Faster CPU versions of a few torch functions, swapped in under any model's code."""

import ctypes
import os
import platform
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional
from torch.overrides import TorchFunctionMode

DRAWS = 2**16
# torch sends fp32 products to MKL, which on AMD's processors runs at half of oneDNN's speed.
HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()
HAS_AMX = torch.cpu._is_amx_tile_supported()
MIN_ONEDNN_PRODUCTS = 2**22  # below this, setting a kernel up costs more than it saves

# oneDNN and torch's layer over it each keep kernels for the last 1,024 shapes, a gigabyte in all,
# though a batch's shapes seldom recur. They read these limits on first use.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
os.environ.setdefault("LRU_CACHE_CAPACITY", "128")


@cache
def onednn_takes(dtype: torch.dtype) -> bool:
    """Whether oneDNN multiplies this type here. With AVX2 alone, it refuses bf16."""
    return HAS_ONEDNN and (dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported())


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    is_large = weight.ndim == 2 and input.numel() * len(weight) >= MIN_ONEDNN_PRODUCTS
    if is_large and onednn_takes(weight.dtype):
        if not torch.is_autocast_enabled("cpu"):
            if input.dtype == weight.dtype == torch.float32:
                rows = _Linear.apply(input.reshape(-1, input.shape[-1]), weight, bias)
                return rows.view(*input.shape[:-1], -1)
        elif weight.dtype == torch.bfloat16 and not torch.is_grad_enabled():
            return onednn_product(input.to(weight.dtype), weight, bias)
    return functional.linear(input, weight, bias)


def onednn_product(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if not weight.mT.is_contiguous():
        weight = weight.contiguous()  # oneDNN has only a very slow kernel for other strides
    bias = None if bias is None else bias.contiguous()  # it would ignore the stride
    return torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")


class _Linear(Function):
    @staticmethod
    def forward(ctx: Any, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(input, weight)
        return onednn_product(input, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        input, weight = ctx.saved_tensors
        gradient = gradients[0].contiguous()
        for_input, for_weight, for_bias = ctx.needs_input_grad
        return (
            onednn_product(gradient, weight.mT) if for_input else None,
            onednn_product(gradient.mT, input.mT) if for_weight else None,
            gradient.sum(0) if for_bias else None,
        )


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
    """Attention in plain steps, where torch's fused CPU kernel is missing or slower.

    That kernel has no dropout, and without AMX it multiplies bf16 at fp32's speed. Unscaled
    logits, such as T5's, are too large to round to bf16, so they keep it when they can.
    """
    is_faster = query.dtype == torch.bfloat16 and scale != 1 and not HAS_AMX
    if enable_gqa or not (dropout_p or is_faster):
        return functional.scaled_dot_product_attention(
            query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
        )
    scale = query.shape[-1] ** -0.5 if scale is None else scale
    logits = (query.contiguous() @ key.contiguous().mT).float()  # softmax is slow in bf16
    if is_causal:
        attn_mask = torch.ones(logits.shape[-2:], dtype=torch.bool).tril()
    if attn_mask is None:
        logits = logits * scale
    else:
        if attn_mask.dtype == torch.bool:
            attn_mask = torch.where(attn_mask, 0.0, -torch.inf)
        # A finite floor keeps a row with nothing to attend to from becoming NaN.
        logits = torch.add(attn_mask.float().clamp(min=-1e30), logits, alpha=scale)
    return dropout(logits.softmax(-1).to(value.dtype), dropout_p) @ value


FASTER: dict[Any, Callable[..., Tensor]] = {
    functional.linear: linear,
    functional.dropout: dropout,
    functional.scaled_dot_product_attention: attention,
}


@cache
def keep_freed_memory() -> None:
    """Stop glibc from handing each large tensor's pages back, only to fault them in again.

    The process then stays at its peak size.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # as malloc.h numbers them
        ctypes.CDLL(None).mallopt(trim_threshold, -1)
        ctypes.CDLL(None).mallopt(mmap_max, 0)


class CpuKernels(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        keep_freed_memory()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return FASTER.get(func, func)(*args, **(kwargs or {}))
