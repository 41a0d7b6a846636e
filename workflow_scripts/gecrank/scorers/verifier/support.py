"""How much of its beam backs each edit, as the network is told it. Free of torch."""

import math

import numpy as np
from numpy.typing import NDArray

from gecrank.edits.pool import Pool
from gecrank.formats.records import Beam

SUPPORT_COLUMNS = 8
RANK_STEP = 0.5  # the nats between neighbours in a list that has no scores


def support(beam: Beam, pool: Pool, use_scores: bool = True) -> NDArray[np.float32]:
    """One row for each edit. Ranks stand in for missing scores, and systems count alike."""
    candidates = beam.candidates
    is_ranked = len({each.system for each in candidates}) == 1
    scores = [each.log_prob for each in candidates if each.log_prob is not None]
    is_scored = use_scores and is_ranked and len(scores) == len(candidates)
    if not (is_scored := is_scored and all(map(math.isfinite, scores))):
        scores = [-RANK_STEP * rank * is_ranked for rank in range(len(candidates))]
    best, worst = max(scores), min(scores)
    masses = [math.exp(score - best) for score in scores]
    total, rows = sum(masses), []
    for ranks in pool.values():
        share, votes = sum([masses[rank] for rank in ranks]) / total, len(ranks) / len(scores)
        others = [score for rank, score in enumerate(scores) if rank not in ranks]
        margin = max([scores[rank] for rank in ranks]) - max(others, default=worst)
        backing = (share, math.log((share + 0.01) / (1.01 - share)) / 3, votes, not others)
        is_top = ranks[0] == 0 if is_ranked else votes > 0.5
        rows.append((*backing, is_top, math.asinh(margin) / 2, is_scored, math.asinh(best) / 2))
    return np.array(rows, np.float32).reshape(-1, SUPPORT_COLUMNS)
