"""Where a network runs, and in which precision."""

import logging
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch.nn.attention import SDPBackend, sdpa_kernel

from gecrank.modeling import batching, processes
from gecrank.modeling.kernels import CpuKernels, onednn_takes
from gecrank.modeling.settings import Precision
from gecrank.runtime.errors import InputError

log = logging.getLogger(__name__)

SCORE_TOKENS = "GECRANK_SCORE_TOKENS"

CPU_BATCH_TOKENS = 2048
CPU_PADDING = 384  # past this many wasted pieces, one more forward pass is cheaper
GPU_BYTES_PER_PIECE = 2_500_000  # room to train a base-size model in fp32, twice over
GPU_BATCH_TOKENS = 32_768
# Not cuDNN's, which builds a plan for each new shape.
GPU_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True)
class Compute:
    device: torch.device
    precision: Literal["fp32", "bf16"]
    token_limit: int | None = None

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.precision == "bf16" else torch.float32

    @property
    def is_gpu(self) -> bool:
        return self.device.type == "cuda"

    @property
    def name(self) -> str:
        return torch.cuda.get_device_name(self.device) if self.is_gpu else "cpu"

    @property
    def batch_tokens(self) -> int:
        """The pieces per forward pass that suit this device."""
        if self.token_limit:
            return self.token_limit
        if not self.is_gpu:
            return CPU_BATCH_TOKENS
        memory = torch.cuda.get_device_properties(self.device).total_memory
        return min(GPU_BATCH_TOKENS, memory // GPU_BYTES_PER_PIECE)

    def batches(
        self, lengths: ArrayLike, rows: ArrayLike = 1, budget: int | None = None
    ) -> list[list[int]]:
        """`batching.batches`, with the limits that suit this device."""
        padding = math.inf if self.is_gpu else CPU_PADDING
        return batching.batches(lengths, budget or self.batch_tokens, rows, padding)

    @contextmanager
    def autocast(self) -> Iterator[None]:
        """Run forward passes in here: it sets the precision, and picks the faster kernels."""
        with (
            torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bf16"),
            sdpa_kernel(GPU_ATTENTION) if self.is_gpu else CpuKernels(),
        ):
            yield

    def put(self, values: NDArray[Any]) -> torch.Tensor:
        """The array on the device, integers as int64. The host does not wait for the copy."""
        kind = np.int64 if values.dtype.kind in "iu" else values.dtype
        tensor = torch.from_numpy(np.require(values, kind, ["C", "W"]))
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.is_gpu else tensor

    def synchronize(self) -> None:
        if self.is_gpu:
            torch.cuda.synchronize(self.device)


def best_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    if processes.world_size() == 1:
        return torch.device("cuda", torch.cuda.current_device())
    index, count = processes.local_rank(), torch.cuda.device_count()
    if index >= count:
        raise InputError(f"more training processes than GPUs: this machine shows {count}")
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware has bf16 instructions. Emulated, bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported() and onednn_takes(torch.bfloat16)


def for_training(precision: Precision = "auto") -> Compute:
    device = best_device()
    if precision != "fp32" and has_bf16(device):
        return Compute(device, "bf16")
    if precision == "bf16":
        log.warning("this hardware has no bf16 instructions, so fp32 is used")
    return Compute(device, "fp32")


def for_scoring(precision: Precision = "auto") -> Compute:
    """The limit on a pass is no setting: it suits the machine, and must rerun nothing."""
    limit = os.environ.get(SCORE_TOKENS) or "0"
    if not limit.isdecimal():
        raise InputError(f"{SCORE_TOKENS} must be a whole number, not {limit!r}")
    compute = for_training("fp32" if precision == "auto" else precision)
    return replace(compute, token_limit=int(limit))
