"""The steps of an alignment, and the alignments that no tagger can influence."""

from collections.abc import Sequence
from typing import NamedTuple

# A transposition's operation is the number of tokens that it reorders, so 2 or more.
MATCH, SUBSTITUTE, INSERT, DELETE = 0, -1, -2, -3


class Step(NamedTuple):
    """Turns source tokens start..end-1 into target tokens target_start..target_end-1."""

    operation: int
    start: int
    end: int
    target_start: int
    target_end: int


def lengths_before_common_suffix(source: Sequence[str], target: Sequence[str]) -> tuple[int, int]:
    """ERRANT traces back from the end and always matches equal tokens, so it matches these."""
    n, m = len(source), len(target)
    while n and m and source[n - 1] == target[m - 1]:
        n, m = n - 1, m - 1
    return n, m


def evident_steps(source: Sequence[str], target: Sequence[str]) -> list[Step] | None:
    """ERRANT's steps for one changed token or one run of added or dropped ones; else None.

    Tags only set a substitution's price, which is under 2, and 0 just when the tokens differ in
    case alone. After a common prefix, which is free, one substitution therefore beats an
    insertion with a deletion. And k insertions cost k, the least that a length difference of k
    allows; another route ties only by pairing the prefix's last token, at no cost, with an
    inserted one, which is ruled out below. No merging rule reads a tag for such steps.
    """
    n, m = lengths_before_common_suffix(source, target)
    prefix = max(n - 1, 0) if n == m else min(n, m)
    if source[:prefix] != target[:prefix]:
        return None
    if n == m:
        return [Step(SUBSTITUTE, prefix, n, prefix, m)] if n else []
    extra = [*source[prefix:n], *target[prefix:m]]
    if prefix and source[prefix - 1].lower() in map(str.lower, extra):
        return None
    if n < m:
        return [Step(INSERT, n, n, j, j + 1) for j in range(prefix, m)]
    return [Step(DELETE, i, i + 1, m, m) for i in range(prefix, n)]
