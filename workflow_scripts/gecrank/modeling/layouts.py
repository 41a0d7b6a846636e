"""Ways in which packed values, [pieces, ...], form rows, [rows, width, ...]."""

from typing import NamedTuple, Protocol

from torch import Tensor


class Layout(Protocol):
    """`Packing` is the one for rows of any lengths."""

    width: int
    is_full: bool
    is_real: Tensor  # [rows, width]; read only where some row is short

    def pad(self, packed: Tensor) -> Tensor: ...

    def pack(self, padded: Tensor) -> Tensor: ...


class Copies(NamedTuple):
    """Which packed pieces are the same piece, as `numpy.unique` tells it."""

    first: Tensor  # [distinct], into the packed pieces
    inverse: Tensor  # [pieces], into `first`


class Grid:
    """Rows of one length, which costs nothing. Given `copies`, it pads one value for each kind."""

    is_full = True
    is_real: Tensor

    def __init__(self, width: int, copies: Copies | None = None) -> None:
        self.width, self._copies = width, copies

    def pad(self, packed: Tensor) -> Tensor:
        if self._copies is not None:
            packed = packed.index_select(0, self._copies.inverse)
        return packed.unflatten(0, (-1, self.width))

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1)
