"""Cuts a long source and its candidate into short pairs that say the same part."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gecrank.modeling.batching import Ints
from gecrank.modeling.vocabulary import Pieces


class Window(NamedTuple):
    """Parts of both texts, each closed by EOS. Target pieces start..end-1 are scored here."""

    source: Pieces
    target: Pieces
    start: int
    end: int


def windows(source: Pieces, target: Pieces, eos: int, limit: int) -> Iterator[Window]:
    """Windows of at most `limit` pieces a side that score each target piece, and EOS, once.

    Cuts follow the source, so candidates share the windows in which they agree. Windows are
    about a quarter of the limit, since the work of scoring a piece grows with its window.
    """
    if max(len(source), len(target)) < limit:
        yield Window((*source, eos), (*target, eos), 0, len(target) + 1)
        return
    stride, margin = limit // 8, limit // 16
    places = _places(source, target)
    for cut in range(0, len(source) + 1, stride):
        left, right = max(0, cut - margin), min(len(source), cut + stride + margin)
        # The last stride also holds EOS.
        stop = places[cut + stride] if cut + stride <= len(source) else len(target) + 1
        # A candidate may be far longer than its source, as when a generator loops.
        for start in range(places[cut], stop, 2 * stride):
            end = min(start + 2 * stride, stop)
            first = max(places[left], start - stride)
            last = min(len(target) if right == len(source) else places[right], end + stride)
            texts = (*source[left:right], eos), (*target[first:last], eos)
            yield Window(*texts, int(start - first), int(end - first))


def _places(source: Pieces, target: Pieces) -> Ints:
    """For each source position, and its end, the target position; insertions go with the next."""
    from rapidfuzz.distance import Levenshtein

    places = np.zeros(len(source) + 1, np.int64)
    for _, start, end, first, last in Levenshtein.opcodes(source, target).as_list():
        places[start + 1 : end + 1] = np.minimum(first + 1 + np.arange(end - start), last)
    return places
