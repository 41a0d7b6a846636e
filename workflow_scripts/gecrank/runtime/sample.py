"""A seeded sample of a stream."""

import heapq
import random
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def sample(items: Iterable[T], size: int, seed: int = 0) -> list[T]:
    """At most `size` items, drawn evenly, in their first order. Memory follows `size`."""
    draw = random.Random(seed).random
    drawn = heapq.nsmallest(size, ((draw(), place, item) for place, item in enumerate(items)))
    return [item for _, _, item in sorted(drawn, key=lambda entry: entry[1])]
