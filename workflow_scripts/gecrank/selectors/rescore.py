"""The generator's score plus the scorers', with nothing tuned."""

from collections.abc import Sequence

from gecrank.formats.records import Scores
from gecrank.runtime.errors import InputError
from gecrank.selectors.argmax import Argmax
from gecrank.selectors.base import Choice, Scored
from gecrank.selectors.features import candidate_features


class Rescore(Argmax):
    """As argmax, with the generator's log-probability per piece as one more score."""

    def select(self, items: Sequence[Scored]) -> list[Choice]:
        return super().select([_with_generator(item) for item in items])


def _with_generator(item: Scored) -> Scored:
    rows = candidate_features(item._replace(scores={}))
    if len(rows) > 1 and not all("score" in row for row in rows):
        raise InputError(
            f"a candidate of sentence {item.beam.sentence_id} has no score from its generator;"
            " supply `score`, or `log_prob` and `length`, or use the selector argmax"
        )
    own = Scores(tuple(row.get("score", 0.0) for row in rows))
    return item._replace(scores={**item.scores, "": own})
