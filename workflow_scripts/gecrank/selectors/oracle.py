"""The best that choosing whole candidates could do, sentence by sentence."""

from collections.abc import Sequence

from gecrank.formats.records import Beam
from gecrank.metrics.base import Metric
from gecrank.metrics.beams import candidate_statistics
from gecrank.selectors.base import Choice


def oracle_choices(beams: Sequence[Beam], metric: Metric) -> list[Choice]:
    """Choose by the sentence-level score against the gold; ties go to the earlier beam."""
    choices = []
    for beam, statistics in zip(beams, candidate_statistics(metric, beams), strict=True):
        values = [metric.sentence(each) for each in statistics]
        choices.append(Choice(beam.candidates[values.index(max(values))].text))
    return choices
