"""Two outputs on one gold: is the difference real, and where does it come from?"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gecrank.metrics.base import Statistics, require_range
from gecrank.metrics.bootstrap import Interval, check_settings, paired_test
from gecrank.metrics.evaluator import Evaluator
from gecrank.metrics.gold import hypothesis_text
from gecrank.metrics.inputs import Output, Text


class Difference(NamedTuple):
    """A sentence on which the two systems score differently."""

    sentence: int  # from 1, as lines are counted
    effect: float  # on the base's corpus score, if it took the other's sentence
    source: str
    base: str
    other: str
    base_score: float
    other_score: float


class Comparison(NamedTuple):
    base: Interval
    other: Interval
    difference: Interval  # other minus base
    p_value: float  # two-sided
    sentences: list[Difference]
    signature: str

    def as_dict(self) -> dict[str, Any]:
        fields = {
            name: value._asdict() if isinstance(value, Interval) else value
            for name, value in self._asdict().items()
        }
        return {**fields, "sentences": [sentence._asdict() for sentence in self.sentences]}


def compare_outputs(
    evaluator: Evaluator,
    base: Text,
    other: Text,
    samples: int,
    confidence: float,
    seed: int,
    show: int,
) -> Comparison:
    check_settings(samples, confidence, seed)
    require_range("show", show, 0, 10**9)
    outputs = evaluator.read(base, "the base"), evaluator.read(other, "the other system")
    before, after = map(evaluator.statistics, outputs)
    test = paired_test(evaluator.metric, before, after, samples, confidence, seed)
    sentences = _most_different(evaluator, outputs, before, after, show)
    settings = f"samples:{samples}|confidence:{confidence:g}|seed:{seed}"
    return Comparison(*test, sentences, f"{evaluator.signature(*outputs)}|{settings}")


def _most_different(
    evaluator: Evaluator,
    outputs: tuple[Output, Output],
    before: Sequence[Statistics],
    after: Sequence[Statistics],
    show: int,
) -> list[Difference]:
    # Ranked by effect on the corpus, since the sentences' own F scores mostly tie at 0 or 1.
    metric = evaluator.metric
    old_rows, new_rows = metric.chosen(before), metric.chosen(after)
    totals = [sum(column) for column in zip(*old_rows, strict=True)]
    effects = {}
    for at, rows in enumerate(zip(old_rows, new_rows, strict=True)):
        if before[at] != after[at] and rows[0] != rows[1]:
            swapped = [
                max(0, total - old + new) for total, old, new in zip(totals, *rows, strict=True)
            ]
            effects[at] = metric.value(swapped) - metric.value(totals)
    differences = []
    for at in sorted(effects, key=lambda at: -abs(effects[at]))[:show]:
        source = evaluator.gold.sentences[at].source
        base, other = (hypothesis_text(source, output.hypotheses[at]) for output in outputs)
        scores = metric.sentence(before[at]), metric.sentence(after[at])
        differences.append(Difference(at + 1, effects[at], source, base, other, *scores))
    return differences
