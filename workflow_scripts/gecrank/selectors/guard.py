"""Cross-validation on dev, so that a tuned selector is used only where it reliably helps."""

import logging
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from gecrank.metrics.base import Statistics
from gecrank.metrics.bootstrap import paired_test
from gecrank.runtime.settings import Settings
from gecrank.selectors.base import Tuning

logger = logging.getLogger(__name__)

FOLDS = 5
BLOCK = 10  # neighbouring sentences share a writer, so they share a fold


class GuardOptions(Settings):
    # The one-sided p-value that the cross-validated gain must reach; 1 always trusts the tuning.
    significance: float = Field(0.05, gt=0, le=1)


class Validation(Settings):
    """Dev scores, with each sentence decided by values that were tuned without it."""

    sentences: int
    baseline: float
    tuned: float
    p_value: float  # one-sided, by paired bootstrap
    is_reliable: bool  # if not, the selector returns the baseline

    @classmethod
    def compare(
        cls,
        tuning: Tuning,
        baseline: Sequence[Statistics],
        held_out: Sequence[Statistics],
        options: GuardOptions,
    ) -> Self:
        test = paired_test(tuning.metric, baseline, held_out, seed=tuning.seed)
        tail = test.p_value / 2
        p_value = tail if test.difference.value > 0 else 1 - tail if test.difference.value else 1
        return cls(
            sentences=len(baseline),
            baseline=test.base.value,
            tuned=test.other.value,
            p_value=p_value,
            is_reliable=p_value <= options.significance,
        )

    def log(self, baseline: str) -> None:
        figures = (
            f"cross-validated on {self.sentences:,} dev sentences, tuning scores {self.tuned:.2%}"
            f" against {self.baseline:.2%} for {baseline} (p = {self.p_value:.3f})"
        )
        if self.is_reliable:
            logger.info("%s", figures)
        else:
            logger.warning("%s: no reliable gain, so the system keeps %s", figures, baseline)


def draw_folds(sentences: int, seed: int) -> NDArray[np.int64]:
    """The fold of each sentence, from 0 to FOLDS - 1. With few sentences, some are empty."""
    blocks = np.arange(sentences) // np.clip(sentences // (10 * FOLDS), 1, BLOCK)
    return np.random.default_rng(seed).permutation(blocks[-1] + 1)[blocks] % FOLDS
