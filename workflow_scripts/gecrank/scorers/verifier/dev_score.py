"""Rates the verifier's checkpoints. Free of torch."""

from collections.abc import Sequence

import numpy as np

from gecrank.edits.pool import correct_edits
from gecrank.formats.records import Beam, Scores


def dev_score(beams: Sequence[Beam], scores: Sequence[Scores]) -> float:
    """The average precision of the edits, ranked by their first logit.

    Only the order counts, because the selector calibrates the logits afresh.
    """
    rated = [
        (logits[0], key in correct)
        for correct, each in zip(map(correct_edits, beams), scores, strict=True)
        for key, logits in each.edits.items()
    ]
    hits = np.array([hit for _, hit in sorted(rated, key=lambda pair: (-pair[0], pair[1]))], bool)
    ranks = np.flatnonzero(hits) + 1
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks)) if len(ranks) else 0.0
