"""Cuts a long source into parts that a model can correct one by one."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate

# How good a place to cut it is, after each of these tokens.
PAUSES = dict.fromkeys(".!?。！？", 3) | dict.fromkeys(";:；", 2) | dict.fromkeys(",，", 1)


def windows(source: str, size: Callable[[str], int], limit: int) -> list[str]:
    """Parts of at most `limit` pieces that join to `source`. Each word must fit in one."""
    if size(source) <= limit:
        return [source]
    words = source.split()
    filled = [0, *accumulate(map(size, words))]
    parts, start = [], 0
    while filled[-1] - filled[start] > limit:
        furthest = bisect_right(filled, filled[start] + limit) - 1
        # A scrap on either side would have too little context to be corrected.
        cuts = [
            cut
            for cut in range(start + 1, furthest + 1)
            if min(filled[cut] - filled[start], filled[-1] - filled[cut]) >= limit // 8
        ]
        end = max(reversed(cuts), key=lambda cut: PAUSES.get(words[cut - 1], 0), default=furthest)
        parts.append(" ".join(words[start:end]))
        start = end
    return [*parts, " ".join(words[start:])]
