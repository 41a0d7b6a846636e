"""VERNet's loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gecrank.modeling.devices import Compute
from gecrank.modeling.store import Example
from gecrank.modeling.updates import Loss
from gecrank.scorers.vernet.graphs import ALL_WRONG, CONTEXT, LATER
from gecrank.scorers.vernet.layout import Layout
from gecrank.scorers.vernet.network import CLASSES, CORRECT, INCORRECT, LATER_PIECE, Network


@dataclass(frozen=True)
class VERNetTask:
    model: Network
    opening: int  # the id of [CLS]

    def loss(self, batch: Sequence[Example], compute: Compute, random: np.random.Generator) -> Loss:
        """Eqs. 12 and 13: the cross-entropy of every piece, averaged over the annotators."""
        layout = Layout(batch, self.opening, CONTEXT, compute)
        is_later = layout.query_marks == LATER
        wrong = layout.query_marks / ALL_WRONG
        targets = np.zeros((len(wrong), CLASSES), np.float32)
        targets[:, INCORRECT] = np.where(is_later, 0, wrong)
        targets[:, CORRECT] = np.where(is_later, 0, 1 - wrong)
        targets[:, LATER_PIECE] = is_later
        targets *= layout.query_copies[:, None]
        total = -(self.model(layout).log_softmax(-1) * compute.put(targets)).sum()
        return Loss(total, int(layout.query_copies.sum()))
