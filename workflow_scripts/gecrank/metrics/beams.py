"""Statistics for every candidate of labelled beams, from what `label` stored."""

from collections.abc import Iterable

from gecrank.formats.records import Beam, Sentence
from gecrank.metrics.base import Metric, Statistics
from gecrank.metrics.errant import Errant
from gecrank.metrics.fscore import FMetric
from gecrank.runtime.errors import InputError


def candidate_statistics(metric: Metric, beams: Iterable[Beam]) -> list[list[Statistics]]:
    """Per beam, per candidate. Nothing is extracted, so spaCy is never loaded."""
    return [_beam_statistics(metric, beam) for beam in beams]


def _beam_statistics(metric: Metric, beam: Beam) -> list[Statistics]:
    if not beam.references and not beam.annotations:
        raise InputError(f"sentence {beam.sentence_id} has no gold; run `gecrank label` with it")
    gold = beam.gold
    if isinstance(metric, FMetric):
        if not beam.annotations and set(beam.references) != {beam.source}:
            raise InputError(f"sentence {beam.sentence_id} has no gold edits; run `gecrank label`")
        gold = Sentence(beam.source, (), beam.annotations)
    if isinstance(metric, Errant):
        edits = [[each.edits] for each in beam.candidates if each.edits is not None]
        if len(edits) < len(beam.candidates):
            raise InputError(f"sentence {beam.sentence_id} has no edits; run `gecrank label`")
        return metric.statistics([gold] * len(edits), edits)
    texts = list(dict.fromkeys(candidate.text for candidate in beam.candidates))
    counted = dict(zip(texts, metric.statistics([gold] * len(texts), texts), strict=True))
    return [counted[candidate.text] for candidate in beam.candidates]
