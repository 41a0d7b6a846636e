"""Training examples: rows, with targets for their edits and their words. Free of torch."""

from collections.abc import Iterator

import numpy as np

from gecrank.edits.pool import correct_edits, pool_edits, progress
from gecrank.formats.records import Beam
from gecrank.modeling.store import Example
from gecrank.runtime.errors import InputError
from gecrank.scorers.verifier.rows import KINDS, Layout, kind_of

# An annotator made this very edit; a reference holds all of it; it comes closer to a reference.
EDIT_TARGETS = 3
# The word needs a replacement, a deletion, an insertion before it; it needs any of them.
WORD_TARGETS = len(KINDS) + 1


def examples(beam: Beam, layout: Layout) -> Iterator[Example]:
    """The parts are the pieces, the anchors, the edits' targets, and (piece, targets) by word."""
    if not beam.references:
        raise InputError("the training candidates have no gold; run `gecrank label` with it")
    edits, correct = list(pool_edits(beam)), correct_edits(beam)
    gains = map(max, progress(beam.source, edits, beam.references))
    targets = [
        (edit.key in correct, edit.key in correct or gain == 1, edit.key in correct or gain > 0)
        for edit, gain in zip(edits, gains, strict=True)
    ]
    errors = np.zeros((len(beam.source.split()) + 1, WORD_TARGETS), np.int32)
    for reference in beam.reference_edits:
        for edit in reference:
            errors[edit.start : max(edit.end, edit.start + 1), [kind_of(edit), -1]] = 1
    for row in layout.rows(beam.source, edits):
        words, places = np.array(row.words).T
        parts = (
            row.pieces,
            row.anchors,
            [targets[index] for index in row.edits],
            np.column_stack([places, errors[words]]),
        )
        yield Example([np.ravel(part) for part in parts], len(row.pieces))
