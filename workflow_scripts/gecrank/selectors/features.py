"""Named numbers that describe each candidate, for selectors that weigh them."""

import logging
import math
from collections.abc import Sequence

from gecrank.runtime.errors import InputError
from gecrank.selectors.base import Scored

logger = logging.getLogger(__name__)

GENERATOR_SCORES = ("score", "log_prob")  # in order of preference


def candidate_features(item: Scored) -> list[dict[str, float]]:
    """Every finite feature of each candidate. A scorer hides a column of the same name."""
    rows = []
    for rank, candidate in enumerate(item.beam.candidates):
        score = candidate.score
        if score is None and candidate.log_prob is not None and candidate.length:
            score = candidate.log_prob / candidate.length
        values = {
            **candidate.features,
            "score": score,
            "log_prob": candidate.log_prob,
            "length": candidate.length,
            "rank": rank,
            **{name: scores.candidates[rank] for name, scores in item.scores.items()},
        }
        rows.append(
            {name: float(x) for name, x in values.items() if x is not None and math.isfinite(x)}
        )
    return rows


def choose_features(items: Sequence[Scored], wanted: Sequence[str] | None = None) -> list[str]:
    """`wanted`, once checked; or else the generator's score, the scorers and further columns.

    A sentence with one candidate leaves nothing to weigh, and needs no features.
    """
    contested = [item for item in items if len(item.beam.candidates) > 1]
    if not contested:
        raise InputError("no dev sentence has two candidates, so there is nothing to tune on")
    rows = [row for item in contested for row in candidate_features(item)]
    complete = set(rows[0]).intersection(*rows)
    if wanted is not None:
        if missing := [name for name in wanted if name not in complete]:
            raise InputError(
                f"not every dev candidate has the feature {missing[0]!r};"
                f" choose from {', '.join(sorted(complete))}"
            )
        return list(dict.fromkeys(wanted))
    for name in sorted(set().union(*rows) - complete):
        logger.warning("leaving out the feature %r, which some dev candidates lack", name)
    generator = [name for name in GENERATOR_SCORES if name in complete][:1]
    columns = sorted(contested[0].beam.candidates[0].features)
    names = dict.fromkeys([*generator, *contested[0].scores, *columns])
    if chosen := [name for name in names if name in complete]:
        return chosen
    raise InputError("the dev candidates have no scores to weigh; add a scorer or feature columns")


def feature_rows(item: Scored, names: Sequence[str]) -> list[list[float]]:
    """One row per candidate, and one column per name."""
    try:
        return [[row[name] for name in names] for row in candidate_features(item)]
    except KeyError as error:
        raise InputError(
            f"a candidate of sentence {item.beam.sentence_id} has no {error.args[0]!r}, which this"
            " system weighs; supply it, or run `gecrank tune` on dev candidates like these"
        ) from None
