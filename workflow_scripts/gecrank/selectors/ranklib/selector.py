"""A weighted sum of features, with the weights found by RankLib's Coordinate Ascent."""

from collections.abc import Sequence
from operator import mul
from typing import Self

from pydantic import Field, PositiveInt

from gecrank.runtime.errors import InputError
from gecrank.selectors.base import Choice, Scored, Selector, Tuning
from gecrank.selectors.features import choose_features, feature_rows
from gecrank.selectors.ranklib.settings import RankLibOptions


def relevance(values: Sequence[float]) -> list[bool]:
    """VERNet's labels: every candidate tied at the best sentence score, unless that is 0."""
    best = max(values)
    return [value == best > 0 for value in values]


class CoordinateAscent(Selector):
    """Keeps the candidate with the highest sum; ties go to the earlier beam."""

    Options = RankLibOptions

    weights: dict[str, float] = Field(min_length=1)
    top_k: PositiveInt | None = None

    @classmethod
    def tune(cls, options: RankLibOptions, tuning: Tuning) -> Self:
        from gecrank.metrics.beams import candidate_statistics
        from gecrank.selectors.ranklib.java import Query, coordinate_ascent

        names = choose_features(tuning.dev, options.features)
        statistics = candidate_statistics(tuning.metric, [item.beam for item in tuning.dev])
        queries = []
        for item, candidates in zip(tuning.dev, statistics, strict=True):
            relevant = relevance([tuning.metric.sentence(each) for each in candidates])
            # Where all labels agree, every order rates the same: such queries only cost time.
            if any(relevant) and not all(relevant):
                queries.append(Query(relevant, feature_rows(item, names)))
        if not queries:
            raise InputError("no dev sentence has both better and worse candidates to tune on")
        # The tolerance is on a mean over all sentences.
        tolerance = options.tolerance * len(tuning.dev) / len(queries)
        weights = coordinate_ascent(
            queries, options.model_copy(update={"tolerance": tolerance}), tuning.seed
        )
        return cls(weights=dict(zip(names, weights, strict=True)), top_k=options.top_k)

    def select(self, items: Sequence[Scored]) -> list[Choice]:
        return [Choice(item.beam.candidates[self._best(item)].text) for item in items]

    def _best(self, item: Scored) -> int:
        weights = {name: weight for name, weight in self.weights.items() if weight}
        beam = item.beam._replace(candidates=item.beam.candidates[: self.top_k])
        if len(beam.candidates) == 1:
            return 0
        rows = feature_rows(item._replace(beam=beam), list(weights))
        totals = [sum(map(mul, weights.values(), row)) for row in rows]
        return totals.index(max(totals))
