import random

import pytest

from gecrank.edits.pool import correct_edits
from gecrank.formats.records import Scores
from gecrank.runtime.errors import InputError
from gecrank.selectors.guard import FOLDS, draw_folds
from gecrank.selectors.vote import Vote
from gecrank.selectors.weights import Weights
from tests.selectors.lists import chosen, noisy, perfect, score, top, tune


def judged(items):
    """With a scorer of errors, so that lower is better, and a loud one that knows nothing."""
    draw, result = random.Random(0), []
    for each in items:
        right = correct_edits(each.beam)
        errors = [len(right ^ {edit.key for edit in one.edits}) for one in each.beam.candidates]
        noise = [draw.gauss(0, 1000) for _ in errors]
        result.append(each._replace(scores={"errors": Scores(errors), "noise": Scores(noise)}))
    return result


@pytest.mark.parametrize("metric", ["m2", "errant", "gleu"])
def test_it_finds_the_useful_feature_whatever_its_sign_and_scale(metric):
    selector, test = tune(Weights, judged(noisy(100)), metric), judged(noisy(100, seed=1, k=12))
    assert selector.weights["errors"] < -1000 * abs(selector.weights["noise"])
    before, after = (score(test, texts, metric) for texts in (top(test), chosen(selector, test)))
    assert after.value > before.value + 0.1


def test_without_scores_it_can_still_trade_precision_for_recall():
    selector, test = tune(Weights, noisy(200, scored=False), beta=4), noisy(100, seed=1)
    assert score(test, chosen(selector, test)).recall > score(test, top(test)).recall + 0.1


def test_without_a_reliable_gain_the_baseline_is_kept():
    test = noisy(30, seed=1)
    assert chosen(tune(Weights, perfect(50)), test) == top(test)
    systems = dict.fromkeys("abcde", 0.8)
    selector, test = tune(Weights, noisy(80, systems=systems)), noisy(30, seed=1, systems=systems)
    assert selector.needs_edits
    assert chosen(selector, test) == chosen(Vote(), test)


def test_it_needs_only_the_features_named():
    selector = tune(Weights, judged(noisy(60)), features=["errors"])
    assert len(selector.select(judged(noisy(3, scored=False)))) == 3
    assert chosen(selector, noisy(3, k=1)) == top(noisy(3, k=1))
    with pytest.raises(InputError, match=r"'errors'.*gecrank tune"):
        selector.select(noisy(3))


@pytest.mark.parametrize("sentences", [5, 150, 5000])
def test_folds_are_of_like_size(sentences):
    folds = draw_folds(sentences, seed=1).tolist()
    assert [folds.count(fold) for fold in range(FOLDS)] == [sentences // FOLDS] * FOLDS
