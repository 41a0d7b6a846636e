"""How well a scorer finds incorrect tokens. Free of torch."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gecrank.formats.records import Beam, Labels, Scores

Side = Literal["source", "hypothesis", "both"]


class Detection(NamedTuple):
    """Counts over tokens and end slots, with "incorrect" as the positive class."""

    tp: int
    fp: int
    fn: int

    @property
    def precision(self) -> float:
        return self.tp / (self.tp + self.fp) if self.fp else 1.0

    @property
    def recall(self) -> float:
        return self.tp / (self.tp + self.fn) if self.fn else 1.0

    @property
    def f(self) -> float:
        """F0.5."""
        precision, recall = self.precision, self.recall
        return (
            1.25 * precision * recall / (0.25 * precision + recall) if precision * recall else 0.0
        )


def detection(
    beams: Iterable[Beam], scores: Iterable[Scores], side: Side, annotator: int | None = None
) -> Detection:
    """Flag each token whose P(correct) is under a half, and count against the labels.

    "source" takes the source as read beside the top candidate, "hypothesis" every candidate,
    and "both" every candidate and the source beside each. `annotator` indexes a beam's
    references; by default all are pooled.
    """
    return Detection(*sentence_counts(beams, scores, side, annotator).sum(0).tolist())


def sentence_counts(
    beams: Iterable[Beam], scores: Iterable[Scores], side: Side, annotator: int | None = None
) -> NDArray[np.int64]:
    """What `detection` sums: one row of tp, fp and fn per sentence."""
    rows = []
    for beam, scored in zip(beams, scores, strict=True):
        found = flagged = wrong = 0
        for probabilities, label_sets in _texts(beam, scored, side):
            flags = [place for place, value in enumerate(probabilities) if value < 0.5]
            for labels in label_sets if annotator is None else label_sets[annotator:][:1]:
                if len(labels) != len(probabilities):
                    raise ValueError(f"sentence {beam.sentence_id}: scores do not match its tokens")
                found += sum(labels[place] == 0 for place in flags)
                flagged += len(flags)
                wrong += labels.count(0)
        rows.append((found, flagged - found, wrong - found))
    return np.array(rows, np.int64).reshape(-1, 3)


def dev_score(beams: Sequence[Beam], scores: Sequence[Scores]) -> float:
    """Token F0.5 on both sides, by which VERNet's checkpoint is chosen."""
    return detection(beams, scores, "both").f


def _texts(
    beam: Beam, scores: Scores, side: Side
) -> Iterator[tuple[Sequence[float], Sequence[Labels]]]:
    if side != "hypothesis":
        for probabilities in scores.source_tokens[: 1 if side == "source" else None]:
            yield probabilities, beam.source_labels
    if side != "source" and scores.text_tokens:
        for probabilities, candidate in zip(scores.text_tokens, beam.candidates, strict=True):
            yield probabilities, candidate.labels
