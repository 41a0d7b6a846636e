"""How good the candidates are, and how well scorers judge them, from stored edits and labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from statistics import StatisticsError, correlation, fmean
from typing import NamedTuple, cast

from gecrank.formats.records import Annotation, Beam, Scores, Sentence
from gecrank.metrics.base import FScore, Metric
from gecrank.metrics.beams import candidate_statistics
from gecrank.metrics.bootstrap import Interval, interval
from gecrank.metrics.errant import Errant
from gecrank.scorers.token_metrics import Side, sentence_counts
from gecrank.selectors.base import Verdict

ERRANT = Errant()  # it compares stored edits here, and extracts none
MAX_ANNOTATORS = 4  # more than these are not shown one by one
RARE = 5  # gold edits, under which an error type is left out

# By annotator: each sentence's place, and the F0.5 of each of its candidates.
Truth = Mapping[str, Sequence[tuple[int, Sequence[float]]]]


def annotators(beams: Sequence[Beam]) -> dict[str, list[tuple[int, int]]]:
    """Each annotator's sentences, as places in `beams` and in that beam's gold.

    They are named from "1", or "" if there is one. An annotator who is absent from a sentence
    shares any gold that leaves it alone; failing that, the sentence is skipped.
    """
    ids = sorted({each.annotator for beam in beams for each in beam.annotations})
    return {
        str(number) if len(ids) > 1 else "": list(_places(beams, annotator))
        for number, annotator in enumerate(ids[:MAX_ANNOTATORS], 1)
    }


def _places(beams: Sequence[Beam], annotator: int) -> Iterator[tuple[int, int]]:
    for place, beam in enumerate(beams):
        own = [at for at, each in enumerate(beam.annotations) if each.annotator == annotator]
        for at in own or [at for at, each in enumerate(beam.annotations) if not each.edits][:1]:
            yield place, at


def detections(
    beams: Sequence[Beam], scores: Sequence[Scores], side: Side
) -> dict[str, tuple[FScore, Interval]]:
    """Token-level F0.5 by annotator; nothing, if the scorer does not rate that side's tokens."""
    if not any(each.source_tokens if side == "source" else each.text_tokens for each in scores):
        return {}
    found = {}
    for name, places in annotators(beams).items():
        rows = (sentence_counts([beams[n]], [scores[n]], side, at)[0] for n, at in places)
        counts = [(tuple(row.tolist()),) for row in rows]
        found[name] = ERRANT.corpus(counts), interval(ERRANT, counts)
    return found


def true_scores(beams: Sequence[Beam], by_annotator: bool) -> Truth:
    """Sentence-level F0.5, against each annotator or else against the kindest one."""
    counts = candidate_statistics(ERRANT, beams)
    if not by_annotator:
        return {"": [(n, list(map(ERRANT.sentence, each))) for n, each in enumerate(counts)]}
    return {
        name: [(n, [ERRANT.value(each[at]) for each in counts[n]]) for n, at in places]
        for name, places in annotators(beams).items()
    }


class _Mean:
    """As much of a Metric as the bootstrap reads, for a mean over sentences."""

    def chosen(self, values: Sequence[float]) -> list[tuple[float, int]]:
        return [(value, 1) for value in values]

    def value(self, totals: Sequence[float]) -> float:
        return totals[0] / totals[1]

    def corpus(self, values: Sequence[float]) -> Interval:
        return Interval(*[fmean(values)] * 3)


def correlations(truth: Truth, scores: Sequence[Scores]) -> dict[str, Interval]:
    """Pearson's r within each sentence, averaged over those where it is defined."""
    found = {}
    for name, sentences in truth.items():
        values: list = []
        for place, gold in sentences:
            rated = scores[place].candidates
            if len(set(gold)) > 1 and len(set(rated)) > 1:
                with suppress(StatisticsError):  # differences so small that their squares vanish
                    values.append(correlation(rated, gold))
        if values:
            found[name] = interval(cast(Metric, _Mean()), values)
    return found


def by_rank(beams: Sequence[Beam], ranks: int) -> list[tuple[float, float]]:
    """Precision and recall of each rank taken as the output, averaged over the annotators."""
    counts, gold = candidate_statistics(ERRANT, beams), annotators(beams).values()
    found = []
    for rank in range(min(ranks, max(map(len, counts)))):
        kept = [[(counts[n][rank][at],) for n, at in one if rank < len(counts[n])] for one in gold]
        scores = [ERRANT.corpus(each) for each in kept if each]
        found.append((fmean(s.precision for s in scores), fmean(s.recall for s in scores)))
    return found


def preferences(beams: Sequence[Beam], scores: Sequence[Scores], ranks: int) -> list[Counter[str]]:
    """Per rank, how often a language model prefers the candidate (win) or the source (loss)."""
    found: list[Counter[str]] = [Counter() for _ in range(ranks)]
    for beam, rated in zip(beams, scores, strict=True):
        if rated.source is not None:
            for tally, each, score in zip(found, beam.candidates, rated.candidates, strict=False):
                is_better = score > rated.source
                tally["tie" if each.text == beam.source else "win" if is_better else "loss"] += 1
    return [tally for tally in found if tally]


class TypeScore(NamedTuple):
    gold_edits: int
    f: float


def by_type(beams: Sequence[Beam], verdicts: Sequence[Sequence[Verdict]]) -> dict[str, TypeScore]:
    """F0.5 of the kept edits by ERRANT type."""
    made = [[[verdict.edit for verdict in each if verdict.kept]] for each in verdicts]
    kinds = {edit.type for beam in beams for each in beam.annotations for edit in each.edits}
    extracted = {edit.type[:2] for beam in beams for each in beam.reference_edits for edit in each}
    # A corpus with a scheme of its own, such as CoNLL's, is typed afresh from its references.
    is_errant = all(kind[:2] in extracted or kind in ("UNK", "noop") for kind in kinds)
    gold = [
        Sentence(beam.source, (), beam.annotations if is_errant else _extracted(beam))
        for beam in beams
    ]
    scores = ERRANT.by_category(ERRANT.outcomes(gold, made), level=2)
    return {name: TypeScore(each.tp + each.fn, each.f) for name, each in scores.items()}


def _extracted(beam: Beam) -> tuple[Annotation, ...]:
    return tuple(map(Annotation._make, enumerate(beam.reference_edits)))
