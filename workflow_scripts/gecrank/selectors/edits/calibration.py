"""Turns an edit's evidence into the probability that it is correct."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np

from gecrank.runtime.settings import Settings
from gecrank.selectors.edits.evidence import Columns, sigmoid
from gecrank.selectors.edits.table import Floats

PENALTY = 10.0  # on the squared weights of standardised columns
TYPE_SCALE = 2.0  # so a type's weight is penalised a quarter as much
MIN_TYPE_COUNT = 5


class Term(Settings):
    """A column counts only within the range that it had on dev."""

    weight: float
    low: float
    high: float


class Calibration(Settings):
    """Logistic regression on the evidence and the edit's type."""

    bias: float
    terms: dict[str, Term]
    types: dict[str, float]

    @classmethod
    def fit(cls, columns: Columns, types: Sequence[str], targets: Floats) -> Self:
        """`targets` are from 0 to 1. An empty type is none."""
        from sklearn.linear_model import LogisticRegression

        names = [name for name, each in columns.items() if len(each) and np.ptp(each) > 1e-9]
        counts = Counter(filter(None, types))
        kinds = sorted(kind for kind, count in counts.items() if count >= MIN_TYPE_COUNT)
        values = np.array([columns[name] for name in names]).reshape(len(names), len(targets)).T
        flags = np.array(types, str)[:, None] == np.array(kinds, str)
        if not names:
            return cls(
                bias=np.log((targets.sum() + 1) / ((1 - targets).sum() + 1)), terms={}, types={}
            )
        design = np.hstack([values, flags])
        centre = design.mean(0)
        scale = np.concatenate([values.std(0), np.full(len(kinds), 1 / TYPE_SCALE)])
        # An average edit that is half right keeps the fit finite where all are right or all wrong.
        design = np.vstack([(design - centre) / scale, np.zeros(len(centre))])
        targets = np.append(targets, 0.5)
        right, wrong = targets > 0, targets < 1
        model = LogisticRegression(C=1 / PENALTY, solver="newton-cholesky").fit(
            np.vstack([design[right], design[wrong]]),
            np.repeat([1, 0], [right.sum(), wrong.sum()]),
            np.concatenate([targets[right], 1 - targets[wrong]]),
        )
        weights = model.coef_[0] / scale
        limits = zip(names, weights, values.min(0), values.max(0), strict=False)
        return cls(
            bias=model.intercept_[0] - weights @ centre,
            terms={name: Term(weight=w, low=low, high=high) for name, w, low, high in limits},
            types=dict(zip(kinds, weights[len(names) :].tolist(), strict=True)),
        )

    def predict(self, columns: Columns, types: Sequence[str]) -> Floats:
        logits = self.bias + np.array([self.types.get(kind, 0.0) for kind in types])
        for name, term in self.terms.items():
            logits += term.weight * columns[name].clip(term.low, term.high)
        return sigmoid(logits)
