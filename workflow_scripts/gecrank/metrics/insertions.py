"""Which of one position's insertion arcs MaxMatch rewards, when several have a gold text.

The arcs, fused ones included, are ordered by start and then end, and visited in turn from
the front and the back. Their number is quadratic, so only ranks are computed, never the list.
"""

from collections import deque
from collections.abc import Mapping
from itertools import accumulate

from gecrank.metrics.lattice import Arc


def claim_insertions(inserted: int, matches: Mapping[Arc, list[int]]) -> list[Arc]:
    """`inserted` holds the row's single steps; `matches`, the gold edits that each arc fits."""
    if len(matches) == 1:
        return list(matches)
    # As many arcs start at a vertex as single insertions follow it without a break.
    starting = [0] * inserted.bit_length()
    for j in range(len(starting) - 1, 0, -1):
        if inserted >> j & 1:
            starting[j - 1] = starting[j] + 1
    before = [0, *accumulate(starting)]

    def rank(first: int, last: int) -> int:
        return before[first] + last - first - 1

    waiting = deque(sorted((rank(*arc[2:]), arc) for arc in matches))
    front, back, front_next = 0, before[-1] - 1, True
    least, most = 0, max(map(max, matches.values()))  # the gold edits that are still free
    claimed = []
    while waiting:
        ahead, behind = waiting[0][0] - front, back - waiting[-1][0]
        if ahead < 0 or behind < 0:
            waiting.popleft() if ahead < 0 else waiting.pop()
            continue
        from_front = ahead < behind or (ahead == behind and front_next)
        if from_front:
            back -= ahead + (not front_next)
            front, arc = waiting.popleft()
        else:
            front += behind + front_next
            back, arc = waiting.pop()
        free = [at for at in matches[arc] if least <= at <= most]
        _, _, first, last = arc
        if not free:
            front, back = (front + 1, back) if from_front else (front, back - 1)
            front_next = not from_front
            continue
        claimed.append(arc)
        # The visit stays at this end, and moves on to the arcs that adjoin the claimed one.
        front_next = from_front
        if from_front and starting[last]:
            front, least = before[last], free[0] + 1
        elif not from_front and inserted >> first & 1:
            back, most = rank(first - 1, first), free[-1] - 1
        else:
            break
    return claimed
