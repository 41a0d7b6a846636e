"""ERRANT's weighted Damerau-Levenshtein alignment, in time proportional to the table's size.

Ties between routes hang on the last bit of their costs, so the sums are made in ERRANT's order.
"""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from gecrank.edits.analysis import IS_OPEN, LEMMA, LENGTH, LOWER, POS, TEXT, Analysis
from gecrank.edits.compiled import njit
from gecrank.edits.steps import (
    DELETE,
    INSERT,
    MATCH,
    SUBSTITUTE,
    Step,
    lengths_before_common_suffix,
)


def align(
    source: Sequence[str],
    target: Sequence[str],
    old: Analysis,
    new: Analysis,
    levenshtein: bool,
) -> list[Step]:
    """The steps other than matches. With `levenshtein`, each costs 1 and none transposes."""
    n, m = lengths_before_common_suffix(source, target)
    distances = cdist(source[:n], target[:m], scorer=Indel.distance, dtype=np.int32)
    operations = np.zeros((n + 1, m + 1), np.int16)
    steps = np.empty((n + m, 5), np.int32)
    count = _align(old.features, new.features, distances, levenshtein, operations, steps)
    return list(map(Step._make, reversed(steps[:count].tolist())))


@njit(cache=True)
def _align(
    source: np.ndarray,
    target: np.ndarray,
    distances: np.ndarray,
    levenshtein: bool,
    operations: np.ndarray,
    steps: np.ndarray,
) -> int:
    """Fill `steps`, last first, and return their number."""
    n, m = distances.shape
    if not levenshtein:
        _mark_reorderings(source, target, operations)
    costs = np.empty((n + 1, m + 1), np.float64)
    # Per diagonal: over how many cells its cost has kept changing. A transposition reaches no
    # further back than that.
    streaks = np.zeros(n + m + 1, np.int64)
    for j in range(m + 1):
        costs[0, j], operations[0, j] = j, INSERT
    for i in range(1, n + 1):
        costs[i, 0], operations[i, 0] = i, DELETE
        for j in range(1, m + 1):
            before = costs[i - 1, j - 1]
            cost, operation = before, MATCH
            if source[i - 1, TEXT] != target[j - 1, TEXT]:
                price = 1.0 if levenshtein else _price(source, target, distances, i - 1, j - 1)
                cost, operation = before + price, SUBSTITUTE
                size = operations[i, j]
                if 2 <= size <= streaks[n + j - i] + 1:
                    transposed = costs[i - size, j - size] + (size - 1)
                    if transposed <= cost:
                        cost, operation = transposed, size
                if costs[i, j - 1] + 1 < cost:
                    cost, operation = costs[i, j - 1] + 1, INSERT
                if costs[i - 1, j] + 1 < cost:
                    cost, operation = costs[i - 1, j] + 1, DELETE
            costs[i, j], operations[i, j] = cost, operation
            streaks[n + j - i] = 0 if cost == before else streaks[n + j - i] + 1

    count, i, j = 0, n, m
    while i or j:
        operation = int(operations[i, j])
        size = max(operation, 1)
        start = i if operation == INSERT else i - size
        target_start = j if operation == DELETE else j - size
        if operation != MATCH:
            step = steps[count]
            step[0], step[1], step[2], step[3], step[4] = operation, start, i, target_start, j
            count += 1
        i, j = start, target_start
    return count


@njit(inline="always")
def _price(source: np.ndarray, target: np.ndarray, distances: np.ndarray, i: int, j: int) -> float:
    """Of a substitution: the more that lemma, part of speech and spelling differ, the dearer."""
    if source[i, LOWER] == target[j, LOWER]:
        return 0.0
    price = 0.0 if source[i, LEMMA] == target[j, LEMMA] else 0.499
    if source[i, POS] != target[j, POS]:
        price += 0.25 if source[i, IS_OPEN] & target[j, IS_OPEN] else 0.5
    return price + distances[i, j] / float(source[i, LENGTH] + target[j, LENGTH])


@njit
def _mark_reorderings(source: np.ndarray, target: np.ndarray, sizes: np.ndarray) -> None:
    """Set sizes[i, j] to the fewest tokens, two or more, that end both source[:i] and target[:j]
    in some order, ignoring case.

    Along a diagonal, add the source's hashes and subtract the target's: the tokens between two
    places with the same balance are a reordering. A hash table holds each balance's last place.
    """
    n, m = sizes.shape[0] - 1, sizes.shape[1] - 1
    balances = np.zeros(n + 1, np.uint64)
    places = np.empty(8 * n + 1, np.int64)
    for shift in range(2 - n, m - 1):
        i, j = max(-shift, 0), max(shift, 0)
        length = min(n - i, m - j)
        slots = 1
        while slots < 4 * length:
            slots *= 2
        for slot in range(slots):
            places[slot] = -1
        for t in range(length):
            balances[t + 1] = balances[t] + source[i + t, LOWER] - target[j + t, LOWER]
        for t in range(2, length + 1):
            places[_slot(places, slots, balances, t - 2)] = t - 2
            place = places[_slot(places, slots, balances, t)]
            if place >= 0:
                sizes[i + t, j + t] = t - place


@njit(inline="always")
def _slot(places: np.ndarray, slots: int, balances: np.ndarray, place: int) -> int:
    slot = np.int64(balances[place]) & (slots - 1)
    while places[slot] >= 0 and balances[places[slot]] != balances[place]:
        slot = (slot + 1) & (slots - 1)
    return int(slot)
