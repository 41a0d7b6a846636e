"""`gecrank.evaluate` and `gecrank.compare`. A text is a path, or a list of sentences."""

from typing import TYPE_CHECKING, Any

from gecrank.metrics.base import CONFIDENCE, SAMPLES, SEED, Score
from gecrank.metrics.evaluator import Evaluator
from gecrank.metrics.inputs import Text

if TYPE_CHECKING:
    from gecrank.metrics.comparison import Comparison

SHOWN = 5


def evaluate(
    metric: str,
    hypothesis: Text,
    *,
    sentences: bool = False,
    categories: int | None = None,
    **options: Any,
) -> Score:
    """Score one output with "m2", "errant" or "gleu".

    Give `gold` (an M2 file or a corpus table), or `source` and `references` (a list of texts).
    `sentences` and `categories` (a level from 1 to 3) fill the score's fields of those names.
    The other options are the command's, such as `beta=1` or `tokenize=True`.
    """
    evaluator = Evaluator(metric, **options)
    return evaluator.score(evaluator.read(hypothesis), sentences, categories)


def compare(
    metric: str,
    base: Text,
    other: Text,
    *,
    samples: int = SAMPLES,
    confidence: float = CONFIDENCE,
    seed: int = SEED,
    show: int = SHOWN,
    **options: Any,
) -> "Comparison":
    """Test by a paired bootstrap whether two outputs differ, with the options of `evaluate`.

    The result also holds the `show` sentences that matter most to the difference.
    """
    from gecrank.metrics.comparison import compare_outputs  # needs NumPy

    evaluator = Evaluator(metric, **options)
    return compare_outputs(evaluator, base, other, samples, confidence, seed, show)
