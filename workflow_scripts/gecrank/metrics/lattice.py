"""Every cheapest alignment of two token sequences, a row of vertices at a time.

Vertex (i, j) has read i source tokens and j hypothesis tokens. A set of vertices in one
row is an integer with bit j set, so one integer operation handles the whole row.
"""

from collections.abc import Sequence

# The vertices of a row that an insertion, a deletion and a diagonal step lead into.
Steps = tuple[int, int, int]
# The same with the diagonal split: (inserted, deleted, replaced, kept).
Row = tuple[int, int, int, int]
# An arc, or several fused: (source start, source end, hypothesis start, hypothesis end).
Arc = tuple[int, int, int, int]


def changed_window(source: Sequence[str], hypothesis: Sequence[str]) -> tuple[int, int]:
    """How many tokens at the start, and at the end, every cheapest alignment keeps."""
    shorter = min(len(source), len(hypothesis))
    head = tail = 0
    while head < shorter and source[head] == hypothesis[head]:
        head += 1
    while tail < shorter - head and source[~tail] == hypothesis[~tail]:
        tail += 1
    # A shared token can be aligned otherwise only if it recurs between the shared ends.
    between = {*source[head : len(source) - tail], *hypothesis[head : len(hypothesis) - tail]}
    while head and source[head - 1] in between:
        head -= 1
    while tail and source[-tail] in between:
        tail -= 1
    return head, tail


def build_lattice(source: Sequence[str], hypothesis: Sequence[str]) -> list[Row]:
    """The union of all cheapest paths with a substitution costing 1, and costing 2."""
    places: dict[str, int] = {}
    end = 1
    for token in hypothesis:
        end <<= 1
        places[token] = places.get(token, 0) | end
    equal = [places.get(token, 0) for token in source]
    columns = 2 * end - 2
    rows = []
    live_one = live_two = end
    backwards = zip(_cost_one(equal, columns), _cost_two(equal, columns), [0, *equal], strict=True)
    for (right1, down1, across1), (right2, down2, across2), same in reversed(list(backwards)):
        inserted = 0
        if live_one & right1 or live_two & right2:
            live_one, live_two = _back_along(live_one, right1), _back_along(live_two, right2)
            inserted = live_one & right1 | live_two & right2
        down1 &= live_one
        down2 &= live_two
        across1 &= live_one
        across2 &= live_two
        across = across1 | across2
        kept = across & same
        rows.append((inserted, down1 | down2, across ^ kept, kept))
        live_one, live_two = down1 | across1 >> 1, down2 | across2 >> 1
    rows.reverse()
    return rows


def _cost_one(equal: list[int], columns: int) -> list[Steps]:
    """The cheapest steps into each vertex under Levenshtein distance (Myers 1999)."""
    rises, falls = columns, 0  # where the distance grows, and shrinks, along the row
    steps = [(columns, 0, 0)]
    for same in equal:
        free = ((same & rises) + rises ^ rises) | same | falls
        down = falls | ~(free | rises)
        beside = down << 1
        rises = ((rises & free) << 1 | ~(free | beside)) & columns
        falls = free & beside & columns
        steps.append((rises, down, same | ~free & columns))
    return steps


def _cost_two(equal: list[int], columns: int) -> list[Steps]:
    """The same when a substitution costs 2: longest common subsequence (Hyyrö 2004)."""
    level = columns  # where the subsequence does not grow along the row
    steps = [(columns, 0, 0)]
    for same in equal:
        matched = level & same
        total, rest = level + matched, level ^ matched
        down = ~((total ^ rest) >> 1)  # the sum carries wherever this row gains on the last
        across = same | level & down
        level = (total | rest) & columns
        steps.append((level, down, across))
    return steps


def _back_along(vertices: int, insertions: int) -> int:
    """Add the vertices from which insertions lead to these, in doubling strides."""
    stride = 1
    while reached := vertices & insertions:
        vertices |= reached >> stride
        insertions &= insertions << stride
        stride *= 2
    return vertices


def fuses(rows: Sequence[Row], arc: Arc, max_unchanged: int) -> bool:
    """Whether some path between the arc's ends keeps at most `max_unchanged` tokens."""
    start, end, first, last = arc
    # The vertices that reach the end with at most 0, 1, 2 ... tokens kept.
    levels = [1 << last] * (min(max_unchanged, end - start, last - first) + 1)
    for inserted, deleted, replaced, kept in rows[end:start:-1]:
        fewer = 0
        for at, vertices in enumerate(levels):
            if inserted:
                vertices = _back_along(vertices, inserted)
            levels[at] = vertices & deleted | (vertices & replaced | fewer & kept) >> 1
            fewer = vertices
    return bool(_back_along(levels[-1], rows[start][0]) >> first & 1)
