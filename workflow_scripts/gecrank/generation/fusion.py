"""BERT-fuse (Zhu et al., 2020; Kaneko et al., 2020): every layer also reads a frozen encoder.

Each encoder layer's self-attention, and each decoder layer's attention to the source, gains a
twin that attends to the frozen states. The papers average the two. Here they are summed, which
only rescales their output matrices, and lets a twin that starts silent leave the model as it was.
"""

import copy
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from gecrank.generation.beam_search import beam_search
from gecrank.generation.codec import Codec
from gecrank.generation.fusion_codec import ENCODER, FusedCodec
from gecrank.generation.search import Hypothesis
from gecrank.generation.t5_network import T5Network
from gecrank.generation.t5_steps import T5Steps
from gecrank.modeling import pretrained
from gecrank.modeling.batching import Ints
from gecrank.modeling.devices import Compute
from gecrank.modeling.encoder import Encoder
from gecrank.modeling.packing import Packing
from gecrank.modeling.t5 import HIDDEN, T5, Memory
from gecrank.modeling.t5_layers import lowered
from gecrank.runtime.errors import InputError

TWINS = "fusion.safetensors"


class Context(NamedTuple):
    """The frozen encoder's reading of a batch of sources."""

    states: Tensor  # [pieces, width]
    rows: Packing
    bias: Tensor  # [sources, 1, 1, pieces], hiding the padding


class Fusion(nn.Module):
    def __init__(self, t5: T5, encoder: Encoder, drop_net: float) -> None:
        super().__init__()
        self.t5, self.encoder = t5, encoder.requires_grad_(False)
        self.twins = nn.ModuleList(_twin(each, encoder.width) for each in self.usual)
        self.drop_net = drop_net
        self.eval()

    @property
    def usual(self) -> list[nn.Module]:
        return [*self.t5.encoder.own, *self.t5.decoder.cross]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoder.eval()
        return self

    @contextmanager
    def reading(self, context: Context) -> Iterator[None]:
        """In here, T5's layers also attend to `context`."""
        with ExitStack() as hooks:
            for usual, twin in zip(self.usual, self.twins, strict=True):
                hooks.enter_context(usual.register_forward_hook(partial(self._mix, twin, context)))
            yield

    def _mix(self, twin: Any, context: Context, _: nn.Module, given: Any, usual: Tensor) -> Tensor:
        """Drop-net: in training, either attention stands in for both, at half the rate each."""
        draw = float(torch.rand(())) if self.training else 1.0  # drawn on the host
        if draw < self.drop_net / 2:
            return 2 * usual
        states, layout, *_rest = given
        fused = twin(states, layout, twin.offer(context.states, context.rows), context.bias)
        return 2 * fused if draw < self.drop_net else usual + fused


def _twin(usual: Any, width: int) -> nn.Module:
    """It keeps the queries and the output matrix, whose scales suit this layer of T5."""
    twin = copy.deepcopy(usual)
    del twin.norm  # it is given the states that the usual attention has normalised
    twin.k, twin.v = (nn.Linear(width, usual.k.out_features, bias=False) for _ in range(2))
    nn.init.zeros_(twin.v.weight)
    return twin


class FusedSteps(T5Steps):
    def __init__(self, model: Fusion, memory: Memory, context: Context, k: int, limit: int) -> None:
        super().__init__(model.t5, memory, k, limit)
        crosses = model.t5.decoder.cross
        self._twins: dict[Any, Any] = dict(zip(crosses, model.twins[-len(crosses) :], strict=True))
        self._context = {
            twin: torch.stack(list(map(self._split, twin.offer(context.states, context.rows))))
            for twin in self._twins.values()
        }
        self._context_bias = context.bias.expand(-1, self._heads, -1, -1).contiguous()

    def keep(self, sources: Tensor) -> None:
        super().keep(sources)
        self._context = {twin: read[:, sources] for twin, read in self._context.items()}
        self._context_bias = self._context_bias[sources]

    def _attend(self, attention: Any, states: Tensor, store: Tensor, bias: Tensor) -> Tensor:
        read = super()._attend(attention, states, store, bias)
        if (twin := self._twins.get(attention)) is not None:
            bias = self._context_bias.flatten(0, 1)
            read += super()._attend(twin, states, self._context[twin], bias)
        return read


class FusedNetwork:
    def __init__(self, folder: Path, codec: FusedCodec, drop_net: float) -> None:
        self._plain, self._fused = T5Network(folder, codec), codec
        self.codec: Codec = codec
        self.model = Fusion(self._plain.model, Encoder.load(codec.encoder), drop_net)
        if codec.encoder == folder / ENCODER:
            try:
                self.model.twins.load_state_dict(pretrained.read_tensors(folder / TWINS))
            except RuntimeError:
                raise InputError("does not fit this generator", folder / TWINS) from None

    def losses(self, sources: Sequence[Any], targets: Sequence[Any], compute: Compute) -> Tensor:
        own, context = self._read(sources, compute)
        with self.model.reading(context):
            return self._plain.losses(own, targets, compute)

    def search(
        self, sources: Sequence[Any], k: int, limit: int, compute: Compute
    ) -> list[list[Hypothesis]]:
        own, context = self._read(sources, compute)
        with self.model.reading(context):
            memory = self._plain.remember(own, compute)
        steps = FusedSteps(self.model, memory, context, k, limit)
        return beam_search(steps, self.codec.start, self.codec.end)

    def _read(self, sources: Sequence[Any], compute: Compute) -> tuple[list[Ints], Context]:
        """T5's pieces, and the encoder's states. It reads a long source window by window."""
        opening, closing = self._fused.encoder_vocabulary.frame
        room = self.model.encoder.window - 2
        own, windows, lengths = [], [], []
        for source in map(np.asarray, sources):
            own.append(source[source >= 0])
            pieces = (~source[source < 0]).tolist()
            starts = range(0, len(pieces) or 1, room)
            windows += [[opening, *pieces[at : at + room], closing] for at in starts]
            lengths.append(len(pieces) + 2 * len(starts))
        with torch.no_grad():
            ids = compute.put(np.concatenate(windows))
            states = self.model.encoder(ids, Packing(list(map(len, windows)), compute))
        rows = Packing(lengths, compute)
        bias = torch.where(rows.is_real[:, None, None], 0.0, HIDDEN)
        return own, Context(lowered(states), rows, lowered(bias))

    def floats(self, k: int, limit: int) -> float:
        # The limit grows with the pieces of both models, so it makes room for the twins' keys.
        return self._plain.floats(k, limit)

    def save(self, start: pretrained.Snapshot, out: Path) -> None:
        self._plain.save(start, out)
        pretrained.write_tensors(out / TWINS, self.model.twins.state_dict())
        (out / ENCODER).mkdir()
        pretrained.copy_tokenizer(self._fused.encoder, out / ENCODER)
        self.model.encoder.save(out / ENCODER)
