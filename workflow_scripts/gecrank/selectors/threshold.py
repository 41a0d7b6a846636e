"""BTR's rule: leave the top beam only for a candidate that is clearly more probable."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from pydantic import Field

from gecrank.formats.records import Beam, Scores
from gecrank.metrics.beams import candidate_statistics
from gecrank.runtime.settings import Settings
from gecrank.selectors.base import Choice, Scored, Selector, Tuning

if TYPE_CHECKING:
    from gecrank.metrics.base import Metric

THRESHOLDS = tuple(step / 10 for step in range(11))


class ThresholdOptions(Settings):
    threshold: float | None = Field(None, ge=0, le=1)  # fixes λ, which is otherwise tuned


class Threshold(Selector):
    """Takes the best candidate if its probability beats the top beam's by more than λ."""

    Options = ThresholdOptions
    scorer_counts = range(1, 2)

    threshold: float = Field(ge=0, le=1)
    dev_scores: tuple[tuple[float, float], ...] = ()  # each λ that was tried, and its score

    @classmethod
    def needs_dev(cls, options: ThresholdOptions) -> bool:
        return options.threshold is None

    @classmethod
    def tune(cls, options: ThresholdOptions, tuning: Tuning) -> Self:
        if options.threshold is not None:
            return cls(threshold=options.threshold)
        beams = [item.beam for item in tuning.dev]
        values = sweep(beams, [_only_scores(item) for item in tuning.dev], tuning.metric)
        # Of equal scores, the larger λ changes less.
        _, best = max(zip(values, THRESHOLDS, strict=True))
        return cls(threshold=best, dev_scores=tuple(zip(THRESHOLDS, values, strict=True)))

    def select(self, items: Sequence[Scored]) -> list[Choice]:
        choices = []
        for item in items:
            rank, lead = challenger(item.beam, _only_scores(item))
            choices.append(Choice(item.beam.candidates[rank if lead > self.threshold else 0].text))
        return choices


def _only_scores(item: Scored) -> Scores:
    (scores,) = item.scores.values()
    return scores


def probabilities(beam: Beam, scores: Scores) -> list[float]:
    """The softmax of the scores, in which copies and erased sentences get 0.

    Equal scores also mark copies: those that differ only in what the scorer cannot read.
    """
    texts: set[str] = set()
    ranks: dict[float, int] = {}
    for rank, (candidate, score) in enumerate(zip(beam.candidates, scores.candidates, strict=True)):
        if candidate.text not in texts and (candidate.text or not beam.source):
            texts.add(candidate.text)
            ranks.setdefault(score, rank)
    best = max(ranks, default=0.0)
    weights = {rank: math.exp(score - best) for score, rank in ranks.items()}
    total = sum(weights.values()) or 1.0
    return [weights.get(rank, 0.0) / total for rank in range(len(beam.candidates))]


def challenger(beam: Beam, scores: Scores) -> tuple[int, float]:
    """The rank of the most probable candidate, and its lead over the top beam."""
    shares = probabilities(beam, scores)
    return shares.index(max(shares)), max(shares) - shares[0]


def sweep(beams: Sequence[Beam], scores: Sequence[Scores], metric: "Metric") -> list[float]:
    """The corpus score at each of THRESHOLDS. Only two candidates a beam can ever be chosen."""
    found = [challenger(*pair) for pair in zip(beams, scores, strict=True)]
    pairs = (
        beam._replace(candidates=(beam.candidates[0], beam.candidates[rank]))
        for beam, (rank, _) in zip(beams, found, strict=True)
    )
    counted = list(zip(candidate_statistics(metric, pairs), found, strict=True))
    return [
        metric.corpus([pair[lead > threshold] for pair, (_, lead) in counted]).value
        for threshold in THRESHOLDS
    ]


def dev_score(beams: Sequence[Beam], scores: Sequence[Scores], metric: "Metric") -> float:
    """The corpus score at the best λ, by which training picks a checkpoint."""
    return max(sweep(beams, scores, metric))
