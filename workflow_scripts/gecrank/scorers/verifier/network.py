"""The encoder with its two heads, and their loss."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import gelu

from gecrank.modeling.batching import Ints, offsets
from gecrank.modeling.devices import Compute
from gecrank.modeling.encoder import Encoder, Layer
from gecrank.modeling.packing import Packing
from gecrank.modeling.store import Example
from gecrank.modeling.updates import Loss
from gecrank.scorers.verifier.examples import EDIT_TARGETS, WORD_TARGETS
from gecrank.scorers.verifier.rows import ANCHORS, PIECE_COLUMNS, ROLES
from gecrank.scorers.verifier.support import SUPPORT_COLUMNS

DETECTION_WEIGHT = 0.125  # of each word's target, against all of an edit's
SOURCE_START = 4  # the anchor where an edit starts in the source


class Batch(NamedTuple):
    packing: Packing
    pieces: Tensor  # [pieces, PIECE_COLUMNS]
    anchors: Tensor  # [edits, ANCHORS], counted from the batch's first piece
    kinds: Tensor  # [edits]
    support: Tensor  # [edits, SUPPORT_COLUMNS]


def collate(
    pieces: Sequence[Ints],
    anchors: Sequence[Ints],
    support: Sequence[NDArray[Any]],
    compute: Compute,
) -> Batch:
    packing = Packing([each.size // PIECE_COLUMNS for each in pieces], compute)
    grid = np.concatenate(pieces).reshape(-1, PIECE_COLUMNS)
    edits = compute.put(_shifted(anchors, ANCHORS + 1, ANCHORS, packing))
    backing = compute.put(np.concatenate(support).view(np.float32)).view(-1, SUPPORT_COLUMNS)
    return Batch(packing, compute.put(grid), edits[:, :ANCHORS], edits[:, ANCHORS], backing)


def _shifted(tables: Sequence[Ints], width: int, places: int, packing: Packing) -> Ints:
    """One table from each row's, whose first `places` columns point at pieces of that row."""
    table = np.concatenate(tables).reshape(-1, width)
    shifts = np.repeat(offsets(packing.lengths), [each.size // width for each in tables])
    table[:, :places] += shifts[:, None]
    return table


class Heads(nn.Module):
    """All that the verifier adds to a pretrained encoder."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        width = encoder.width
        self.roles = nn.Parameter(torch.zeros(len(ROLES), encoder.words.embedding_dim))
        self.text = nn.Linear(ANCHORS * width, width)
        self.plain = nn.Linear(width, EDIT_TARGETS)
        self.support = nn.Linear(SUPPORT_COLUMNS, width)
        self.informed = nn.Linear(width, EDIT_TARGETS)
        self.word = nn.Linear(width, WORD_TARGETS)

    def edit(self, anchored: Tensor, support: Tensor) -> Tensor:
        """The targets' logits from the text alone, then from the text and the beam's support."""
        text = self.text(anchored)
        informed = self.informed(gelu(text + self.support(support)))
        # It starts at the logit of the edit's share, and so learns what the generator gets wrong.
        return torch.cat([self.plain(gelu(text)).float(), informed + support[:, 1:2] - 0.5], 1)


class Network(nn.Module):
    def __init__(self, encoder: Encoder, hide: bool) -> None:
        super().__init__()
        self.encoder, self.heads, self.hide = encoder, Heads(encoder), hide

    @property
    def model(self) -> nn.Module:
        return self

    def forward(self, batch: Batch) -> Tensor:
        """The pieces' states. The source sees itself; a branch, itself and the source."""
        ids, positions, roles = batch.pieces[:, :3].unbind(1)
        branch, left, right = batch.packing.pad(batch.pieces[:, 3:]).unbind(2)  # [rows, width]
        source = (branch == 0)[:, None, :]
        if self.hide:
            keys = torch.arange(batch.packing.width, device=ids.device)
            source = source & ((keys < left[:, :, None]) | (keys >= right[:, :, None]))
        visible = source | (branch[:, :, None] == branch[:, None, :])
        added = nn.functional.embedding(roles, self.heads.roles)
        return self.encoder(ids, batch.packing, positions=positions, visible=visible, added=added)

    def edit_logits(self, states: Tensor, batch: Batch) -> Tensor:
        anchored = states.index_select(0, batch.anchors.flatten())
        return self.heads.edit(anchored.view(-1, ANCHORS * states.shape[1]), batch.support)

    def prepare(self, frozen_share: float, dropout: float) -> None:
        """Set the dropout, and stop the embeddings and this share of the layers from learning."""
        encoder = self.encoder
        if frozen := round(frozen_share * len(encoder.layers)):
            encoder.requires_grad_(False).layers[frozen:].requires_grad_(True)
            self.heads.roles.requires_grad_(False)
        for module in encoder.modules():
            if isinstance(module, nn.Dropout):
                module.p = dropout
            elif isinstance(module, Layer):
                module.attention_dropout = dropout

    def logits(self, states: Tensor, batch: Batch) -> Tensor:
        """Per edit: `Heads.edit`, then an error of its kind and any error where it starts."""
        detected = self.heads.word(states[batch.anchors[:, SOURCE_START]]).float()
        of_kind = detected.gather(1, batch.kinds[:, None])
        return torch.cat([self.edit_logits(states, batch), of_kind, detected[:, -1:]], 1)

    def loss(self, batch: Sequence[Example], compute: Compute, random: np.random.Generator) -> Loss:
        pieces, anchors, support, targets, words = zip(*(each.parts for each in batch), strict=True)
        inputs = collate(pieces, anchors, support, compute)
        states = self(inputs)
        wanted = compute.put(np.concatenate(targets)).view(-1, EDIT_TARGETS).float()
        errors = compute.put(_shifted(words, 1 + WORD_TARGETS, 1, inputs.packing))
        detected = self.heads.word(states.index_select(0, errors[:, 0])).float()
        editing = cross_entropy(
            self.edit_logits(states, inputs), wanted.repeat(1, 2), reduction="sum"
        )
        detection = cross_entropy(detected, errors[:, 1:].float(), reduction="sum")
        total = editing / (2 * EDIT_TARGETS) + DETECTION_WEIGHT * detection
        return Loss(total, len(inputs.pieces))
