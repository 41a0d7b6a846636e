"""A batch of sources, each with a text."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from gecrank.modeling.devices import Compute
from gecrank.modeling.store import Example
from gecrank.scorers.baselines.sequences import Rows
from gecrank.scorers.baselines.words import START, Words


def pair(words: Words, source: str, text: str, target: float = 0) -> Example:
    sides = [words.encode(side.split()) for side in (source, text)]
    lengths = [len(side) for side in sides]
    parts = [*sides, np.array([target], np.float32).view(np.int32)]
    return Example(parts, max(lengths), pieces=sum(lengths))


class Pairs:
    """A text's slots are its words and its end. A source that recurs is encoded once."""

    def __init__(self, batch: Sequence[Example], compute: Compute) -> None:
        sources, texts, targets = zip(*(example.parts for example in batch), strict=True)
        distinct = {source.tobytes(): source for source in sources}
        numbers = {key: number for number, key in enumerate(distinct)}
        self.sources, self.texts = Rows(list(distinct.values()), compute), Rows(texts, compute)
        self.owners = compute.put(np.array([numbers[source.tobytes()] for source in sources]))
        self.is_source = self.sources.is_real[self.owners]  # [texts, source width]
        self.targets = np.concatenate(targets).view(np.float32)
        self.before = compute.put(self.texts.shifted(self.texts.values, -1, START))
        self.after = compute.put(self.texts.shifted(self.texts.values, 1, START))

    def per_text(self, packed: Tensor) -> Tensor:
        """The sources' vectors as [texts, source width, features]."""
        return self.sources.pad(packed).index_select(0, self.owners)
