"""What M2 and ERRANT share: F-beta, and choosing an annotator on running totals."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gecrank.formats.records import Edit, Sentence
from gecrank.metrics.base import FScore, SentenceFScore, Statistics, require_range
from gecrank.runtime.errors import InputError

MAX_BETA = 1000
# A text, or the edits of each annotator in a hypothesis M2 file.
Hypothesis = str | Sequence[Sequence[Edit]]


class Outcome(NamedTuple):
    """A hypothesis against one annotator: the error type behind each count."""

    annotator: int
    tp: Sequence[str]
    fp: Sequence[str]
    fn: Sequence[str]


class FMetric(ABC):
    name: str
    signature: str
    needs_types = False  # whether the counts depend on error types

    def __init__(self, beta: float, language: str, threads: int) -> None:
        if not isinstance(beta, int | float) or not 1 / MAX_BETA <= beta <= MAX_BETA:
            raise InputError(f"beta must be from {1 / MAX_BETA} to {MAX_BETA}, not {beta!r}")
        require_range("threads", threads, 1, 2**16)
        self.beta = float(beta)
        self.language = language
        self.threads = threads

    @abstractmethod
    def outcomes(
        self, gold: Sequence[Sentence], hypotheses: Sequence[Hypothesis], typed: bool = False
    ) -> list[list[Outcome]]:
        """Per sentence and annotator. Unless `typed`, only the number of types is meant."""

    @abstractmethod
    def _merit(self, tp: int, fp: int, fn: int) -> tuple[float, ...]:
        """Ranks running totals; the annotator that gives the highest is chosen."""

    def statistics(
        self, gold: Sequence[Sentence], hypotheses: Sequence[Hypothesis]
    ) -> list[Statistics]:
        return count(self.outcomes(gold, hypotheses))

    def choices(self, statistics: Iterable[Statistics]) -> list[int]:
        """The position of the annotator that each sentence adds to the corpus score."""
        merit, choices = self._merit, []
        all_tp = all_fp = all_fn = 0
        for options in statistics:
            choice = 0
            if options.count(options[0]) < len(options):
                merits = [merit(all_tp + tp, all_fp + fp, all_fn + fn) for tp, fp, fn in options]
                choice = merits.index(max(merits))
            tp, fp, fn = options[choice]
            all_tp += tp
            all_fp += fp
            all_fn += fn
            choices.append(choice)
        return choices

    def chosen(self, statistics: Sequence[Statistics]) -> list[tuple[int, ...]]:
        choices = self.choices(statistics)
        return [options[choice] for options, choice in zip(statistics, choices, strict=True)]

    def corpus(self, statistics: Sequence[Statistics]) -> FScore:
        totals = map(sum, zip((0, 0, 0), *self.chosen(statistics), strict=True))
        return self.score(*totals)._replace(signature=self.signature)

    def sentence(self, statistics: Statistics) -> float:
        return max(map(self.value, statistics))

    def value(self, totals: Sequence[float]) -> float:
        tp, fp, fn = totals
        weight = self.beta * self.beta
        return (1 + weight) * tp / (weight * (tp + fn) + (tp + fp)) if fp or fn else 1.0

    def score(self, tp: int, fp: int, fn: int) -> FScore:
        precision = tp / (tp + fp) if fp else 1.0
        recall = tp / (tp + fn) if fn else 1.0
        return FScore(tp, fp, fn, precision, recall, self.value((tp, fp, fn)))

    def by_sentence(self, outcomes: Sequence[Sequence[Outcome]]) -> list[SentenceFScore]:
        statistics = count(outcomes)
        rows = []
        for each, options, at in zip(outcomes, statistics, self.choices(statistics), strict=True):
            tp, fp, fn = options[at]
            rows.append(SentenceFScore(each[at].annotator, tp, fp, fn, self.sentence(options)))
        return rows

    def by_category(
        self, outcomes: Sequence[Sequence[Outcome]], level: int = 3
    ) -> dict[str, FScore]:
        """Split the corpus score of typed outcomes by R (level 1), NOUN (2) or R:NOUN (3)."""
        totals: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        for each, choice in zip(outcomes, self.choices(count(outcomes)), strict=True):
            for column, kinds in enumerate(each[choice][1:]):
                for kind in kinds:
                    totals[_category(kind, level)][column] += 1
        return {name: self.score(*totals[name]) for name in sorted(totals)}


def count(outcomes: Iterable[Sequence[Outcome]]) -> list[Statistics]:
    return [tuple([(len(tp), len(fp), len(fn)) for _, tp, fp, fn in each]) for each in outcomes]


def _category(kind: str, level: int) -> str:
    # UNK, and the types of other schemes such as CoNLL's, have no operation to split off.
    if level == 3 or not kind.startswith(("M:", "R:", "U:")):
        return kind
    return kind[0] if level == 1 else kind[2:]
