"""Training examples: rows, with targets for their edits and their words. Free of torch."""

from collections.abc import Iterator

import numpy as np

from gecrank.edits.pool import annotated_edits, correct_edits, pool_edits, progress
from gecrank.formats.records import Beam
from gecrank.modeling.store import Example
from gecrank.runtime.errors import InputError
from gecrank.scorers.verifier.rows import KINDS, Layout, kind_of
from gecrank.scorers.verifier.support import support

# The edit is correct; it is annotated with this very span; a reference holds all of its change;
# it comes closer to a reference. Metrics differ in which of these they reward.
EDIT_TARGETS = 4
# The word needs a replacement, a deletion, an insertion before it; it needs any of them.
WORD_TARGETS = len(KINDS) + 1
UNSCORED_EVERY = (
    5  # one list in so many is shown without its scores, since some generators give none
)


def examples(beam: Beam, layout: Layout) -> Iterator[Example]:
    """The parts are the pieces, the anchors, the edits' support and targets, and the words'."""
    if not beam.references:
        raise InputError("the training candidates have no gold; run `gecrank label` with it")
    pool, correct, annotated = pool_edits(beam), correct_edits(beam), annotated_edits(beam)
    edits, backing = list(pool), support(beam, pool, beam.sentence_id % UNSCORED_EVERY > 0)
    targets = []
    for edit, steps in zip(edits, progress(beam.source, edits, beam.references), strict=True):
        is_correct = edit.key in correct
        step = 1 if is_correct else max(steps)
        targets.append((is_correct, edit.key in annotated, step == 1, step > 0))
    errors = np.zeros((len(beam.source.split()) + 1, WORD_TARGETS), np.int32)
    for reference in beam.reference_edits:
        for edit in reference:
            errors[edit.start : max(edit.end, edit.start + 1), [kind_of(edit), -1]] = 1
    for row in layout.rows(beam.source, edits):
        words, places = np.array(row.words).T
        parts = (
            row.pieces,
            row.anchors,
            backing[row.edits].view(np.int32),
            [targets[index] for index in row.edits],
            np.column_stack([places, errors[words]]),
        )
        yield Example([np.ravel(part) for part in parts], len(row.pieces))
