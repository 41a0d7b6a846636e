"""en_core_web_sm's greedy arc-eager parser, which also reports its closest decision."""

from itertools import pairwise
from typing import Any

import numpy as np

from gecrank.edits.compiled import njit

SHIFT, REDUCE, LEFT, RIGHT, BREAK = range(5)
MOVES = "SDLRB"  # their initials in spaCy's class names
SLOTS = 8  # the tokens that a decision reads
NONE = -1


class Parser:
    def __init__(self, parser: Any) -> None:
        narrow, lower, upper = parser.model.layers
        linear = narrow.layers[-1]
        self.narrow = linear.get_param("W").T.copy(), linear.get_param("b")
        # Pieces come before units here, so that maxout compares two halves.
        weights = lower.get_param("W").transpose(3, 0, 2, 1)  # [input, slot, piece, unit]
        self.slot_weights = weights.reshape(len(weights), -1).copy()
        self.absent = lower.get_param("pad")[0].transpose(0, 2, 1).ravel()
        self.bias = lower.get_param("b").T.ravel()
        self.output = upper.get_param("W").T.copy(), upper.get_param("b")
        names = [parser.moves.get_class_name(i) for i in range(parser.moves.n_moves)]
        self.moves = np.array([MOVES.index(name[0]) for name in names])
        # A token's label is the class that attached it. One that no class attached is a root.
        self.labels = [name[2:] for name in names] + ["ROOT"]

    def __call__(
        self, vectors: np.ndarray, rows: np.ndarray, bounds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each token's head and label, and each sentence's narrowest lead of a chosen move."""
        used, rows = np.unique(rows, return_inverse=True)
        # What each token adds to the hidden layer from each slot; the last row is for no token.
        shares = np.empty((len(used) + 1, len(self.absent)), np.float32)
        np.matmul(vectors[used] @ self.narrow[0] + self.narrow[1], self.slot_weights, shares[:-1])
        shares[NONE] = self.absent
        table = shares.reshape(len(shares), SLOTS, -1)
        heads = np.full(len(rows), NONE)
        labels = np.full(len(rows), len(self.moves))
        margins = [
            _parse(table, rows[a:b], self.bias, *self.output, self.moves, heads[a:b], labels[a:b])
            for a, b in pairwise(bounds.tolist())
        ]
        return heads, labels, np.array(margins)


@njit(cache=True, fastmath={"contract", "nnan", "nsz"})
def _parse(
    table: np.ndarray,
    rows: np.ndarray,
    bias: np.ndarray,
    output_weights: np.ndarray,
    output_bias: np.ndarray,
    moves: np.ndarray,
    heads: np.ndarray,
    labels: np.ndarray,
) -> float:
    n = len(rows)
    # The stack and the reversed buffer lie on three NONEs, so a look past the end finds no token.
    # Each array about tokens has a spare last cell, which NONE indexes.
    state = np.full((7, n + 3), NONE)
    stack, buffer, last_left, last_right = state[0], state[1], state[2], state[3]
    right_before, returned, starts_sentence = state[4], state[5], state[6]
    context = np.empty(SLOTS, np.int64)
    allowed = np.empty(len(MOVES), np.int64)
    hidden = np.empty(len(bias), np.float32)
    scores = np.empty(len(moves), np.float32)
    for token in range(n):
        buffer[n + 2 - token] = token
    top, front, margin = 2, n + 2, 1e9
    while stack[top] != NONE or buffer[front] != NONE:
        s0, b0, b1 = stack[top], buffer[front], buffer[front - 1]
        context[0], context[1], context[2] = b0, b1, s0
        context[3], context[4] = stack[top - 1], stack[top - 2]
        context[5], context[6], context[7] = last_left[b0], last_left[s0], last_right[s0]
        _score(table, rows, context, bias, output_weights, output_bias, hidden, scores)

        can_attach = s0 != NONE and b0 != NONE and starts_sentence[b0] == NONE
        allowed[SHIFT] = s0 == NONE or (can_attach and b1 != NONE and returned[b0] == NONE)
        allowed[REDUCE] = s0 != NONE
        allowed[LEFT] = allowed[RIGHT] = can_attach
        allowed[BREAK] = b1 != NONE and b1 == b0 + 1 and starts_sentence[b1] == NONE
        choice, best, second = 0, -1e9, -1e9
        for index in range(len(moves)):
            if scores[index] > second and allowed[moves[index]]:
                if scores[index] > best:
                    choice, best, second = index, scores[index], best
                else:
                    second = scores[index]
        margin = min(margin, best - second)

        move = moves[choice]
        if move == BREAK:
            starts_sentence[b1] = True
        elif move == LEFT:
            if heads[s0] != NONE:  # the new head replaces the one on the left
                last_right[heads[s0]] = right_before[s0]
            heads[s0], labels[s0], last_left[b0], returned[b0] = b0, choice, s0, NONE
            top -= 1
        elif move == REDUCE:
            top -= 1
            if heads[s0] == NONE and stack[top] != NONE:  # it gets another chance at a head
                front += 1
                buffer[front], returned[s0] = s0, True
        else:
            if move == RIGHT:
                heads[b0], labels[b0] = s0, choice
                right_before[b0], last_right[s0] = last_right[s0], b0
            top, front = top + 1, front - 1
            stack[top] = b0
    return margin


@njit(inline="always")
def _score(
    table: np.ndarray,
    rows: np.ndarray,
    context: np.ndarray,
    bias: np.ndarray,
    output_weights: np.ndarray,
    output_bias: np.ndarray,
    hidden: np.ndarray,
    scores: np.ndarray,
) -> None:
    for unit in range(len(hidden)):
        hidden[unit] = bias[unit]
    for slot in range(SLOTS):
        row = NONE if context[slot] == NONE else rows[context[slot]]
        for unit in range(len(hidden)):
            hidden[unit] += table[row, slot, unit]
    for index in range(len(scores)):
        scores[index] = output_bias[index]
    units = len(output_weights)
    for unit in range(units):
        value = max(hidden[unit], hidden[units + unit])
        for index in range(len(scores)):
            scores[index] += value * output_weights[unit, index]
