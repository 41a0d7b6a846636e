"""MaxMatch (Dahlmeier and Ng 2012): the reading of a hypothesis that best fits the gold."""

from collections.abc import Iterable, Sequence
from typing import Any

from gecrank.formats.m2 import ALTERNATIVES
from gecrank.formats.records import Edit
from gecrank.metrics.insertions import claim_insertions
from gecrank.metrics.lattice import Arc, Row, build_lattice, changed_window, fuses

# A system edit, and the position among the gold edits of the one that it matches, if any.
Proposal = tuple[Arc, int | None]


def best_edits(
    source: list[str],
    hypothesis: list[str],
    annotators: Sequence[Sequence[Edit]],
    max_unchanged: int,
) -> list[list[Proposal]]:
    """For each annotator, the system's edits in the reading that suits that annotator best."""
    head, tail = changed_window(source, hypothesis)
    first, last = head, len(source) - tail
    stop = last
    for edits in annotators:
        for start, end, _, _ in edits:
            # A gold edit may reach past the changed tokens, over a few unchanged ones.
            if first - max_unchanged <= start < head and end >= first:
                head = start
            if stop < end <= last + max_unchanged and start <= last:
                stop = end
    source, hypothesis = source[head:stop], hypothesis[head : len(hypothesis) - len(source) + stop]
    rows = build_lattice(source, hypothesis)

    paths: dict[tuple[Arc, ...], list[Arc]] = {}
    readings = []
    for edits in annotators:
        matches = _gold_arcs(rows, source, hypothesis, edits, head, max_unchanged)
        rewarded = tuple(matches)
        if rewarded not in paths:
            paths[rewarded] = _best_path(rows, len(hypothesis), rewarded, max_unchanged)
        reading: list[Proposal] = []
        unused = 0
        for arc in paths[rewarded]:
            start, end, first, last = arc
            if source[start:end] == hypothesis[first:last]:
                continue
            # As in the official scorer, gold edits are used up in the order of the file.
            match = None
            for at in matches.get(arc, ()):
                if at >= unused:
                    match, unused = at, at + 1
                    break
            reading.append(((start + head, end + head, first + head, last + head), match))
        readings.append(reading)
    return readings


def _gold_arcs(
    rows: list[Row],
    source: list[str],
    hypothesis: list[str],
    edits: Sequence[Edit],
    offset: int,
    max_unchanged: int,
) -> dict[Arc, list[int]]:
    """The arcs that earn the search a reward, each with the gold edits that it matches."""
    matches: dict[Arc, list[int]] = {}
    insertions: dict[int, dict[Arc, list[int]]] = {}
    for at, (start, end, correction, _) in enumerate(edits):
        start -= offset
        end -= offset
        if start < 0 or end > len(source):
            continue
        inserted, deleted, replaced, kept = rows[end]
        for choice in correction.split(ALTERNATIVES):
            tokens = choice.split()
            if tokens and tokens[0] not in hypothesis:
                continue
            if tokens != source[start:end]:
                ends, allowed = inserted | deleted | replaced | kept, max_unchanged
            else:  # of the edits that change nothing, only a single token has an arc
                ends, allowed = kept if len(tokens) == 1 else 0, 1
            while ends:
                last = ends.bit_length() - 1
                ends ^= 1 << last
                first = last - len(tokens)
                if first >= 0 and hypothesis[first:last] == tokens:
                    arc = start, end, first, last
                    if fuses(rows, arc, allowed):
                        found = matches if start < end else insertions.setdefault(start, {})
                        found.setdefault(arc, []).append(at)
    for position, rivals in insertions.items():
        for arc in claim_insertions(rows[position][0], rivals):
            matches[arc] = rivals[arc]
    return matches


def _best_path(
    rows: list[Row], width: int, rewarded: Iterable[Arc], max_unchanged: int
) -> list[Arc]:
    """The edits of the path with most rewards, then fewest other steps, then fewest other edits.

    One integer ranks paths by those three and then by the tokens that their last edit has
    kept. A path with fewer edits can always start another, so a vertex needs only its best.
    """
    closed = max_unchanged + 1  # kept too many to go on: adding 1 carries into the edit count
    edit = closed + 1
    step = edit * (len(rows) + width + 1)
    reward = step * (len(rows) + width)
    arriving: dict[int, dict[int, list[Arc]]] = {}
    origins: dict[int, dict[int, Any]] = {}
    for arc in rewarded:
        arriving.setdefault(arc[1], {}).setdefault(arc[3], []).append(arc)
        origins[arc[0]] = {}

    # Each vertex has a cost and a trail: its last edit's four offsets, then the earlier trail.
    row: dict[int, Any] = {0: (closed, None)}
    above = row
    for i, (inserted, deleted, replaced, kept) in enumerate(rows):
        if i in origins:
            origins[i] = row
        gold = arriving.get(i)
        changed = inserted | deleted | replaced
        vertices = changed | kept
        while vertices:
            vertex = vertices & -vertices
            vertices ^= vertex
            j = vertex.bit_length() - 1
            best: Any = None
            if changed & vertex:
                if replaced & vertex:
                    best, from_i, from_j = above[j - 1], i - 1, j - 1
                if deleted & vertex and (not best or above[j][0] < best[0]):
                    best, from_i, from_j = above[j], i - 1, j
                if inserted & vertex and (not best or row[j - 1][0] < best[0]):
                    best, from_i, from_j = row[j - 1], i, j - 1
                cost, trail = best
                if cost % edit == closed:
                    best = cost + step + 1, (from_i, i, from_j, j, trail)
                else:
                    best = cost + step, (trail[0], i, trail[2], j, trail[4])
            if kept & vertex:
                cost, trail = above[j - 1]
                cost += step if cost % edit == closed else step + 1
                if not best or cost < best[0]:
                    best = cost, trail
            if gold and j in gold:
                for start, _, first, _ in gold[j]:
                    cost, trail = origins[start][first]
                    cost += closed - cost % edit - reward
                    if cost < best[0]:
                        best = cost, (start, i, first, j, trail)
            row[j] = best
        above, row = row, {}

    path, trail = [], above[width][1]
    while trail:
        path.append(trail[:4])
        trail = trail[4]
    return path[::-1]
