"""What the beam searches share.

All run one search: hypotheses are ranked by mean log-probability per piece, and a source is
done once K have ended. In transformers that is `length_penalty=1, early_stopping=True`.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Protocol

from gecrank.modeling.vocabulary import Pieces
from gecrank.runtime.chunks import chunks


class Hypothesis(NamedTuple):
    pieces: Pieces  # with the end mark, unless the length limit came first
    log_prob: float  # total, in nats


Found = Iterator[tuple[int, list[Hypothesis]]]


class Search(Protocol):
    def search(self, sources: Sequence[Pieces], k: int) -> Found:
        """Yield each source's index and its hypotheses, best first; sources in any order."""
        ...

    def log_probs(self, sources: Sequence[Pieces], targets: Sequence[Pieces]) -> list[float]:
        """The total of each given target."""
        ...


def length_limit(source: Pieces, positions: int | None = None) -> int:
    """The most pieces that a hypothesis may have: room for any correction, but not for loops.

    It rises in steps, so that a batch can share one limit that its company does not decide.
    """
    limit = 16 + 3 * max(16, 1 << (len(source) - 1).bit_length()) // 2
    return min(limit, positions or limit)


def by_limit(sources: Sequence[Pieces], positions: int | None) -> Iterator[tuple[int, list[int]]]:
    """Each length limit and the indices of its sources, longest first."""
    order = sorted(range(len(sources)), key=lambda index: -len(sources[index]))
    for limit, indices in groupby(order, lambda index: length_limit(sources[index], positions)):
        yield limit, list(indices)


def even_batches(indices: list[int], most: int) -> Iterator[list[int]]:
    """As few batches as hold `most` each, with no scrap left over for the last."""
    return chunks(indices, math.ceil(len(indices) / math.ceil(len(indices) / max(1, most))))
