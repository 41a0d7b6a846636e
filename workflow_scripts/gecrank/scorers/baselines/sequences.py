"""What the word-level networks share. Their tensors are packed: [slots, features]."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gecrank.modeling.batching import Ints, offsets, ranges
from gecrank.modeling.devices import Compute
from gecrank.modeling.packing import Packing
from gecrank.modeling.pretrained import read_tensors
from gecrank.runtime.errors import InputError


class Rows(Packing):
    """Sequences laid end to end, none of them empty. Indices are worked out on the host."""

    def __init__(self, sequences: Sequence[Ints], compute: Compute) -> None:
        super().__init__([len(each) for each in sequences], compute)
        self.values = np.concatenate(sequences)
        self._starts = offsets(self.lengths)
        self._places = ranges(0, self.lengths)
        self._sizes = np.repeat(self.lengths, self.lengths)
        self._windows: dict[tuple[int, ...], Tensor] = {}

    @cached_property
    def ids(self) -> Tensor:
        return self.compute.put(self.values)

    @cached_property
    def first(self) -> Tensor:
        return self.compute.put(self._starts)

    @cached_property
    def last(self) -> Tensor:
        return self.compute.put(self._starts + self.lengths - 1)

    @cached_property
    def _mirrored(self) -> Tensor:
        return self.compute.put(np.arange(len(self.values)) + self._sizes - 1 - 2 * self._places)

    def mirror(self, packed: Tensor) -> Tensor:
        """Each sequence back to front."""
        return packed.index_select(0, self._mirrored)

    def shifted(self, values: Ints, step: int, fill: int) -> Ints:
        """For each slot, the value `step` slots on, or `fill` outside its sequence."""
        places = self._places + step
        return np.where((places >= 0) & (places < self._sizes), np.roll(values, -step), fill)

    def around(self, packed: Tensor, steps: tuple[int, ...]) -> Tensor:
        """The vectors at these distances, side by side; zeros outside the sequence."""
        if steps not in self._windows:
            slots = np.arange(len(self.values))
            index = np.stack([self.shifted(slots, step, len(slots)) for step in steps], 1)
            self._windows[steps] = self.compute.put(index.ravel())
        with_zeros = functional.pad(packed, (0, 0, 0, 1))
        return with_zeros.index_select(0, self._windows[steps]).view(len(packed), -1)

    def filled(self, packed: Tensor, fill: float) -> Tensor:
        """One number a slot, as [rows, width] with `fill` for padding."""
        return self.pad(packed).masked_fill(~self.is_real, fill)

    def pool(self, packed: Tensor, logits: Tensor) -> Tensor:
        """Each sequence's mean vector, weighted by the softmax of one logit a slot."""
        weights = self.filled(logits.float(), -torch.inf).softmax(1)
        return (weights[..., None] * self.pad(packed)).sum(1)


def recur(layer: nn.RNNBase, packed: Tensor, rows: Rows, start: Tensor | None = None) -> Tensor:
    """Run a one-way, batch-first layer in one call. Padding comes last, so no state sees it.

    torch's PackedSequence would make the host wait for a GPU, and has no fused CPU kernel.
    """
    # Autocast may give cuDNN's recurrent layers fp16 in place of bf16, with no loss scaling.
    with torch.autocast(packed.device.type, enabled=False):
        first = None if start is None else start[None].float().contiguous()
        return rows.pack(layer(rows.pad(packed.float()), first)[0])


class TwoWay(nn.Module):
    """A bidirectional GRU or LSTM."""

    def __init__(self, kind: type[nn.GRU | nn.LSTM], inputs: int, hidden: int) -> None:
        super().__init__()
        self.rightward = kind(inputs, hidden, batch_first=True)
        self.leftward = kind(inputs, hidden, batch_first=True)

    def forward(self, packed: Tensor, rows: Rows) -> tuple[Tensor, Tensor]:
        leftward = rows.mirror(recur(self.leftward, rows.mirror(packed), rows))
        return recur(self.rightward, packed, rows), leftward

    def ends(self, packed: Tensor, rows: Rows) -> Tensor:
        """The state in which each direction ends: [rows, 2 * hidden]."""
        rightward, leftward = self(packed, rows)
        ends = rightward.index_select(0, rows.last), leftward.index_select(0, rows.first)
        return torch.cat(ends, 1)


@contextmanager
def scoring(compute: Compute) -> Iterator[None]:
    """No gradients, and no TF32, whose rounding would let a batch's shape show in the scores."""
    exact = torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
    with torch.no_grad(), compute.autocast(), exact:
        yield


def load_weights(network: nn.Module, path: Path) -> None:
    try:
        network.load_state_dict(read_tensors(path))
    except RuntimeError:
        raise InputError(
            "holds a network of another kind or size than the settings", path
        ) from None
