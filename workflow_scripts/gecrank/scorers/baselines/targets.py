"""What sentence-level estimators learn, and how their checkpoints are chosen. Free of torch."""

from collections.abc import Sequence
from contextlib import suppress
from statistics import StatisticsError, correlation, fmean

from gecrank.formats.records import Beam, Scores
from gecrank.metrics.beams import candidate_statistics
from gecrank.metrics.errant import Errant

ERRANT = Errant()  # it compares stored edits here, and extracts none


def sentence_f(beam: Beam) -> list[float]:
    """Each candidate's ERRANT F0.5, against the annotator who suits it best."""
    return list(map(ERRANT.sentence, candidate_statistics(ERRANT, [beam])[0]))


def dev_score(beams: Sequence[Beam], scores: Sequence[Scores]) -> float:
    """Pearson's r of scores and F0.5 within each beam, averaged over those where both vary."""
    values = []
    for beam, scored in zip(beams, scores, strict=True):
        gold = sentence_f(beam)
        if len(set(gold)) > 1 and len(set(scored.candidates)) > 1:
            with suppress(StatisticsError):  # differences so small that their squares vanish
                values.append(correlation(scored.candidates, gold))
    return fmean(values) if values else 0.0
