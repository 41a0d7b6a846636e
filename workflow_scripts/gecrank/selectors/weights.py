"""Picks whole candidates by a weighted sum of features, tuned directly for the corpus metric."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from gecrank.metrics.base import Metric, Statistics
from gecrank.metrics.beams import candidate_statistics
from gecrank.selectors.base import Choice, Scored, Selector, Tuning
from gecrank.selectors.features import choose_features, feature_rows
from gecrank.selectors.guard import FOLDS, GuardOptions, Validation, draw_folds
from gecrank.selectors.origin import Origin
from gecrank.selectors.vote import Vote

Floats = NDArray[np.float64]

SWEEPS = 10
# Moves of one weight, in units of its feature's spread within a list, while the weights sum to 1.
MOVES = np.concatenate([-np.geomspace(4, 0.01, 14), [0], np.geomspace(0.01, 4, 14)])
SMOOTHING = np.array([0.25, 0.5, 0.25])  # over neighbouring moves, since a lone peak is luck


class WeightsOptions(GuardOptions):
    features: list[str] | None = None  # by default, all that every dev candidate has


class Weights(Selector):
    """Keeps the candidate with the highest weighted sum; ties go to the earlier one."""

    Options = WeightsOptions

    origin: Origin
    weights: dict[str, float]
    validation: Validation

    @property
    def needs_edits(self) -> bool:  # type: ignore[override]
        return bool(self.origin.systems) and not self.validation.is_reliable

    @property
    def needs_types(self) -> bool:
        return False

    @classmethod
    def tune(cls, options: WeightsOptions, tuning: Tuning) -> Self:
        items, metric = tuning.dev, tuning.metric
        origin = Origin.of(items)
        if options.features is not None:
            named = tuple(choose_features(items, options.features))
            origin = Origin(systems=origin.systems, features=named)
        lists = _Lists.of(items, origin)
        statistics = candidate_statistics(metric, (item.beam for item in items))
        baseline = [each[0] for each in statistics]
        if origin.systems:
            voted = [choice.text for choice in Vote().select(items)]
            baseline = metric.statistics([item.beam.gold for item in items], voted)
        counts = _counts(metric, baseline, statistics, lists.is_real)

        folds, picks = draw_folds(len(items), tuning.seed), np.zeros(len(items), np.int64)
        for fold in range(FOLDS):
            held = folds == fold
            weights = _search(lists.part(~held), counts[~held], metric)
            picks[held] = lists.part(held).sums(weights).argmax(1)
        held_out = [each[pick] for each, pick in zip(statistics, picks, strict=True)]
        validation = Validation.compare(tuning, baseline, held_out, options)
        validation.log(origin.baseline)
        tuned = zip(_names(origin), _search(lists, counts, metric).tolist(), strict=True)
        return cls(origin=origin, weights=dict(tuned), validation=validation)

    def select(self, items: Sequence[Scored]) -> list[Choice]:
        lists = _Lists.of(items, self.origin)
        if self.needs_edits:
            return Vote().select(items)
        weights = np.array([self.weights.get(name, 0) for name in _names(self.origin)])
        picks = lists.sums(weights * self.validation.is_reliable).argmax(1).tolist()
        return [
            Choice(item.beam.candidates[pick].text) for item, pick in zip(items, picks, strict=True)
        ]


def _names(origin: Origin) -> list[str]:
    """The candidates' own features, then three that any candidate has, then the systems."""
    built_in = ("reciprocal rank", "words changed", "words gained")
    return [*origin.features, *(f"({name})" for name in (*built_in, *origin.systems))]


class _Lists(NamedTuple):
    values: Floats  # [sentences, candidates, features]
    is_real: NDArray[np.bool_]  # [sentences, candidates]

    @classmethod
    def of(cls, items: Sequence[Scored], origin: Origin) -> Self:
        sizes = np.array([len(item.beam.candidates) for item in items], np.int64)
        values = np.zeros((len(items), sizes.max(initial=1), len(_names(origin))))
        for at, item in enumerate(items):
            numbers, source = origin.system_numbers(item.beam), item.beam.source.split()
            if sizes[at] == 1:  # there is nothing to weigh, so no feature is needed
                continue
            for rank, row in enumerate(feature_rows(item, origin.features)):
                words = item.beam.candidates[rank].text.split()
                values[at, rank] = (
                    *row,
                    0 if origin.systems else 1 / (1 + rank),
                    Levenshtein.distance(source, words),
                    len(words) - len(source),
                    *(numbers[rank] == number for number in range(len(origin.systems))),
                )
        return cls(values, np.arange(values.shape[1]) < sizes[:, None])

    def part(self, sentences: NDArray[np.bool_]) -> "_Lists":
        return _Lists(self.values[sentences], self.is_real[sentences])

    def sums(self, weights: Floats) -> Floats:
        return np.where(self.is_real, self.values @ weights, -np.inf)


def _counts(
    metric: Metric,
    baseline: Sequence[Statistics],
    statistics: Sequence[Sequence[Statistics]],
    is_real: NDArray[np.bool_],
) -> Floats:
    """Counts that add up, [sentences, candidates, counts]. The baseline's go first, so that each
    candidate takes the annotator that suits a whole corpus's totals."""
    rows = np.array(metric.chosen([*baseline, *chain.from_iterable(statistics)]), np.float64)
    counts = np.zeros((*is_real.shape, rows.shape[1]))
    counts[is_real] = rows[len(baseline) :]
    return counts


def _search(lists: _Lists, counts: Floats, metric: Metric) -> Floats:
    """Coordinate ascent on the corpus score, from each of the three best lone features."""
    differences = (lists.values - lists.values[:, :1])[lists.is_real]
    # A mean, unlike a variance, is not ruled by a few looping candidates.
    spread = np.abs(differences).sum(0) / max(1, len(differences))
    units = np.diag(1 / np.where(spread > 0, spread, np.inf))[spread > 0]
    sentences = np.arange(len(counts))

    def score(sums: Floats) -> float:
        return metric.value(counts[sentences, sums.argmax(1)].sum(0).tolist())

    def climb(weights: Floats) -> tuple[float, Floats]:
        best = score(lists.sums(weights))
        for _ in range(SWEEPS):
            before = best
            for unit in units:
                sums, slopes = lists.sums(weights), lists.values @ unit
                line = np.array([score(sums + move * slopes) for move in MOVES])
                at = np.convolve(np.pad(line, 1, "edge"), SMOOTHING, "valid").argmax()
                if line[at] > best:
                    best, weights = line[at], weights + MOVES[at] * unit
                    weights /= np.abs(weights) @ spread or 1
            if best == before:
                break
        return best, weights

    starts = sorted(units, key=lambda unit: -score(lists.sums(unit)))[:3]
    return max(map(climb, starts), key=lambda end: end[0])[1] if starts else np.zeros(len(spread))
