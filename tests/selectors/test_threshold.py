import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gecrank.formats.records import Scores
from gecrank.metrics.registry import make_metric
from gecrank.runtime.errors import InputError
from gecrank.selectors.base import Scored, Tuning
from gecrank.selectors.threshold import Threshold, ThresholdOptions, dev_score, probabilities
from tests import tiny

SOURCE, RIGHT, WRONG = "The owl see snow .", "The owl sees snow .", "The owl see an snow ."


def item(*candidates, source=SOURCE):
    """Each candidate is a text and the exponential of its score."""
    beam = tiny.labelled_beam(source, [text for text, _ in candidates], [RIGHT])
    return Scored(beam, {"btr": Scores(tuple(math.log(weight) for _, weight in candidates))})


def shares(scored):
    return probabilities(scored.beam, scored.scores["btr"])


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        pytest.param([("a", 1), ("b", 3)], [0.25, 0.75], id="softmax"),
        pytest.param([("a", 1), ("b", 3), ("b", 3)], [0.25, 0.75, 0], id="copy"),
        pytest.param([("中", 1), ("文", 1), ("b", 3)], [0.25, 0, 0.75], id="unreadable"),
        pytest.param([("", 9), ("a", 1), ("b", 3)], [0, 0.25, 0.75], id="erased"),
        pytest.param([("", 9)], [0], id="only-erased"),
        pytest.param([("a", 1e-300), ("b", 1e300)], [0, 1], id="extreme"),
    ],
)
def test_probabilities_are_shared_by_distinct_candidates(candidates, expected):
    assert shares(item(*candidates)) == pytest.approx(expected)


def test_an_empty_source_may_stay_empty():
    assert shares(item(("", 3), ("a", 1), source="")) == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize(("threshold", "expected"), [(0, "c"), (0.39, "c"), (0.41, "a"), (1, "a")])
def test_the_best_must_lead_the_top_beam_by_more_than_the_threshold(threshold, expected):
    (choice,) = Threshold(threshold=threshold).select([item(("a", 1), ("b", 4), ("c", 5))])
    assert choice.text == expected


@given(st.lists(st.tuples(st.sampled_from(["", "a", "b", "c"]), st.floats(1e-30, 1)), min_size=1))
def test_a_threshold_of_one_keeps_the_top_beam(candidates):
    assert Threshold(threshold=1).select([item(*candidates)])[0].text == candidates[0][0]


@pytest.mark.parametrize("name", ["m2", "errant", "gleu"])
def test_tuning_takes_the_largest_of_the_best_thresholds(name):
    helps, harms = item((WRONG, 0.175), (RIGHT, 0.825)), item((RIGHT, 0.375), (WRONG, 0.625))
    metric = make_metric(name)
    tuned = Threshold.tune(ThresholdOptions(), Tuning([helps, harms], metric))
    assert tuned.threshold == 0.6
    assert [at for at, value in tuned.dev_scores if value == pytest.approx(1)] == [
        step / 10 for step in range(3, 7)
    ]
    assert [choice.text for choice in tuned.select([helps, harms])] == [RIGHT, RIGHT]
    assert Threshold.model_validate_json(tuned.model_dump_json()) == tuned
    scores = [each.scores["btr"] for each in (helps, harms)]
    assert dev_score([helps.beam, harms.beam], scores, metric) == pytest.approx(1)


def test_a_fixed_threshold_needs_no_dev_data():
    options = ThresholdOptions(threshold=0)
    assert not Threshold.needs_dev(options)
    assert Threshold.tune(options, Tuning([], make_metric("m2"))) == Threshold(threshold=0)


def test_a_threshold_is_a_difference_of_probabilities():
    with pytest.raises(InputError, match="threshold"):
        ThresholdOptions.parse({"threshold": 40}, "options")
