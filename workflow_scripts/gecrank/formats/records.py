"""The records that stages pass to each other.

All text is tokenised: tokens joined by single spaces.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

EditKey = tuple[int, int, str]
# One label per token and one for the end slot: 1 is correct, 0 is incorrect.
Labels = tuple[int, ...]


class Edit(NamedTuple):
    """Replaces source tokens start..end-1 by `correction`, which is empty to delete."""

    start: int
    end: int
    correction: str
    type: str = ""

    @property
    def key(self) -> EditKey:
        return self.start, self.end, self.correction


class Annotation(NamedTuple):
    """One annotator's edits, in file order; none if the sentence was left alone (noop)."""

    annotator: int
    edits: tuple[Edit, ...]


class Sentence(NamedTuple):
    """A source and its gold. Parallel text has only `references`; an M2 file, `annotations`."""

    source: str
    references: tuple[str, ...] = ()
    annotations: tuple[Annotation, ...] = ()


class Candidate(NamedTuple):
    """One proposed correction. `label` fills `edits` and, given gold, `labels`."""

    text: str
    log_prob: float | None = None
    length: int | None = None
    score: float | None = None
    system: str | None = None
    features: Mapping[str, float] = MappingProxyType({})
    edits: tuple[Edit, ...] | None = None  # from the source to `text`
    labels: tuple[Labels, ...] = ()  # of `text`, one per reference


class Beam(NamedTuple):
    """A source and its candidates, best first. `label` fills the gold fields."""

    sentence_id: int
    source: str
    candidates: tuple[Candidate, ...]
    references: tuple[str, ...] = ()
    annotations: tuple[Annotation, ...] = ()  # the gold's own, or else the extracted ones
    reference_edits: tuple[tuple[Edit, ...], ...] = ()  # extracted, one per reference
    source_labels: tuple[Labels, ...] = ()  # one per reference

    @property
    def gold(self) -> Sentence:
        return Sentence(self.source, self.references, self.annotations)


class Scores(NamedTuple):
    """What one scorer says of one beam; higher is better."""

    candidates: tuple[float, ...]
    # Per candidate: P(correct) of each token and the end slot.
    source_tokens: tuple[tuple[float, ...], ...] = ()
    text_tokens: tuple[tuple[float, ...], ...] = ()
    # Per distinct edit: the scorer's logits.
    edits: Mapping[EditKey, tuple[float, ...]] = MappingProxyType({})
    source: float | None = None  # from scorers that rate a sentence on its own
