"""Confidence intervals and paired tests, by drawing sentences with replacement.

Each sentence keeps the counts that it added to the whole corpus's score.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gecrank.metrics.base import CONFIDENCE, SAMPLES, SEED, Metric, Statistics, require_range
from gecrank.runtime.errors import InputError


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class PairedTest(NamedTuple):
    base: Interval
    other: Interval
    difference: Interval  # other minus base
    p_value: float  # two-sided


class _Draws(NamedTuple):
    value: float  # the corpus score
    scores: np.ndarray  # of each draw
    # GLEU's rows are means over references, whose score is slightly off the official one.
    offset: float

    def interval(self, confidence: float) -> Interval:
        return _percentiles(self.value, self.scores + self.offset, confidence)


def interval(
    metric: Metric,
    statistics: Sequence[Statistics],
    samples: int = SAMPLES,
    confidence: float = CONFIDENCE,
    seed: int = SEED,
) -> Interval:
    """The corpus score, and its percentile interval."""
    check_settings(samples, confidence, seed)
    return _resample(metric, statistics, samples, seed).interval(confidence)


def paired_test(
    metric: Metric,
    base: Sequence[Statistics],
    other: Sequence[Statistics],
    samples: int = SAMPLES,
    confidence: float = CONFIDENCE,
    seed: int = SEED,
) -> PairedTest:
    """Score both systems on the same draws of sentences."""
    check_settings(samples, confidence, seed)
    if len(base) != len(other):
        raise InputError(f"one system has {len(base)} sentences and the other {len(other)}")
    before, after = (_resample(metric, each, samples, seed) for each in (base, other))
    # Without the offsets, which would turn every draw that ties into a win for one side.
    difference, differences = after.value - before.value, after.scores - before.scores
    # The smaller tail, doubled, so that p agrees with the interval; it is never 0.
    tail = min(int((differences <= 0).sum()), int((differences >= 0).sum()))
    return PairedTest(
        before.interval(confidence),
        after.interval(confidence),
        _percentiles(difference, differences, confidence),
        min(1.0, 2 * (tail + 1) / (samples + 1)),
    )


def check_settings(samples: int, confidence: float, seed: int) -> None:
    require_range("samples", samples, 1, 1_000_000)
    require_range("seed", seed, 0, 2**63)
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, as 0.95 does, not {confidence!r}")


def _resample(metric: Metric, statistics: Sequence[Statistics], samples: int, seed: int) -> _Draws:
    """The draws depend on the seed alone."""
    if not statistics:
        raise InputError("there are no sentences to resample")
    rows = np.array(metric.chosen(statistics), dtype=np.float64)
    size, generator = len(rows), np.random.default_rng(seed)
    draws = np.empty(samples)
    for at in range(samples):
        times = np.bincount(generator.integers(size, size=size), minlength=size)
        draws[at] = metric.value((times @ rows).tolist())
    value = metric.corpus(statistics).value
    return _Draws(value, draws, value - metric.value(rows.sum(axis=0).tolist()))


def _percentiles(value: float, draws: np.ndarray, confidence: float) -> Interval:
    low, high = np.quantile(draws, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
    return Interval(value, low, high)
