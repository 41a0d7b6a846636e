"""Cuts a source and its candidates into windows that fit an encoder, at matching places."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

# On longer texts difflib may overlook the commonest pieces, or it would take minutes.
EXACT_ALIGNMENT = 1500


def aligned_windows(sides: Sequence[Sequence[int]], room: int) -> Iterator[list[range]]:
    """Ranges that tile each side, in order; the first side is the source.

    In each window, the source's range and any other one hold at most `room` pieces together.
    """
    pending = [[range(len(side)) for side in sides]]
    while pending:
        spans = pending.pop()
        if len(spans[0]) + max(map(len, spans[1:])) <= room:
            yield spans
            continue
        parts = [side[span.start : span.stop] for side, span in zip(sides, spans, strict=True)]
        longest = max(parts, key=len)
        cuts = [_matching(len(longest) // 2, longest, part) for part in parts]
        pending.append([span[cut:] for span, cut in zip(spans, cuts, strict=True)])
        pending.append([span[:cut] for span, cut in zip(spans, cuts, strict=True)])


def _matching(place: int, ours: Sequence[int], theirs: Sequence[int]) -> int:
    """The place in `theirs` that stands for `place` in `ours`."""
    if ours == theirs:
        return place
    matcher = SequenceMatcher(None, ours, theirs, autojunk=len(ours) > EXACT_ALIGNMENT)
    _, start, end, first, last = next(step for step in matcher.get_opcodes() if step[2] > place)
    return first + (place - start) * (last - first) // (end - start)
