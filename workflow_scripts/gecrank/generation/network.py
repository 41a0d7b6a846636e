"""What training and decoding in torch need of a sequence-to-sequence model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from torch import Tensor

from gecrank.generation.codec import Codec
from gecrank.generation.search import Hypothesis
from gecrank.modeling.devices import Compute
from gecrank.modeling.pretrained import Snapshot


class Network(Protocol):
    model: Any
    codec: Codec

    def losses(self, sources: Sequence[Any], targets: Sequence[Any], compute: Compute) -> Tensor:
        """Minus the log-probability of each piece of the targets, laid end to end."""
        ...

    def search(
        self, sources: Sequence[Any], k: int, limit: int, compute: Compute
    ) -> list[list[Hypothesis]]: ...

    def floats(self, k: int, limit: int) -> float:
        """About how many values `search` holds for each hypothesis."""
        ...

    def save(self, start: Snapshot, out: Path) -> None: ...


def log_probs(
    network: Network, sources: Sequence[Any], targets: Sequence[Any], compute: Compute
) -> list[float]:
    """Each target's total. A forced first piece counts as certain, as it does in a search."""
    totals = [0.0] * len(sources)
    lengths = [len(source) + len(target) for source, target in zip(sources, targets, strict=True)]
    for batch in compute.batches(lengths):
        wanted = [targets[index] for index in batch]
        losses = network.losses([sources[index] for index in batch], wanted, compute).cpu().numpy()
        rows = np.split(losses, np.cumsum([len(target) for target in wanted[:-1]], dtype=int))
        for index, row in zip(batch, rows, strict=True):
            totals[index] = -float(row[len(network.codec.forced) :].sum())
    return totals
