"""Sequences laid end to end, so that only attention ever sees padding."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor
from torch.autograd import Function

from gecrank.modeling.batching import ranges
from gecrank.modeling.devices import Compute


class Packing:
    """Moves values between the packed layout, [pieces, ...], and the padded, [rows, width, ...].

    Padding holds copies of a real piece. Whoever reads it must mask it out, as it takes no
    gradient.
    """

    def __init__(self, lengths: ArrayLike, compute: Compute) -> None:
        self.lengths, self.compute = np.asarray(lengths, dtype=np.int64), compute
        self.rows, self.width = len(self.lengths), int(self.lengths.max())
        if compute.is_gpu:
            self.width += -self.width % 8  # else fused attention copies the mask in every layer
        is_real = np.arange(self.width) < self.lengths[:, None]
        slots = np.flatnonzero(is_real)
        pieces = np.zeros(is_real.size, np.int64)
        pieces[slots] = np.arange(len(slots))
        self.is_full = len(slots) == len(pieces)
        self.is_real = compute.put(is_real)  # [rows, width]
        self.positions = compute.put(ranges(0, self.lengths))  # [pieces]
        self._slots, self._pieces = compute.put(slots), compute.put(pieces)

    def pad(self, packed: Tensor) -> Tensor:
        if not self.is_full:
            packed = _Pad.apply(packed, self._pieces, self._slots)
        return packed.unflatten(0, (self.rows, self.width))

    def pack(self, padded: Tensor) -> Tensor:
        flat = padded.flatten(0, 1)
        return flat if self.is_full else _Pack.apply(flat, self._slots)


# index_select's own gradient adds rows up one by one, which these need not.
class _Pad(Function):
    @staticmethod
    def forward(ctx: Any, packed: Tensor, pieces: Tensor, slots: Tensor) -> Tensor:
        ctx.slots = slots
        return packed.index_select(0, pieces)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return gradients[0].index_select(0, ctx.slots), None, None


class _Pack(Function):
    @staticmethod
    def forward(ctx: Any, flat: Tensor, slots: Tensor) -> Tensor:
        ctx.slots, ctx.shape = slots, flat.shape
        return flat.index_select(0, slots)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return gradients[0].new_zeros(ctx.shape).index_copy_(0, ctx.slots, gradients[0]), None
