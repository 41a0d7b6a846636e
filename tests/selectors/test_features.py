import pytest

from gecrank.formats.records import Beam, Candidate, Scores
from gecrank.runtime.errors import InputError
from gecrank.selectors.base import Scored
from gecrank.selectors.features import candidate_features, choose_features, feature_rows


def item(*candidates, **scores):
    scores = {name: Scores(values) for name, values in scores.items()}
    return Scored(Beam(7, "a", candidates), scores)


def test_features_are_named_and_the_score_is_derived_where_absent():
    first = Candidate("a", -6.0, 3, features={"lm": 2.0, "broken": float("nan")})
    second = Candidate("b", -6.0, 3, score=-0.5)
    assert candidate_features(item(first, second, vernet=(0.9, 0.1))) == [
        {"lm": 2.0, "score": -2.0, "log_prob": -6.0, "length": 3, "rank": 0, "vernet": 0.9},
        {"score": -0.5, "log_prob": -6.0, "length": 3, "rank": 1, "vernet": 0.1},
    ]


@pytest.mark.parametrize(
    ("candidate", "expected"),
    [
        (Candidate("a", -1.0, 2, features={"z": 1, "lm": 0}), ["score", "vernet", "lm", "z"]),
        (Candidate("a", -1.0), ["log_prob", "vernet"]),
        (Candidate("a"), ["vernet"]),
    ],
)
def test_the_default_features(candidate, expected):
    lone = item(Candidate("a"), vernet=(0.5,))
    assert choose_features([lone, item(candidate, candidate, vernet=(0.9, 0.1))]) == expected


def test_a_feature_that_some_lack_is_left_out_or_refused(caplog):
    items = [item(Candidate("a", score=1, features={"lm": 1}), Candidate("b", score=0))]
    assert choose_features(items) == ["score"]
    assert "'lm'" in caplog.text
    with pytest.raises(InputError, match="'lm'; choose from rank, score"):
        choose_features(items, ["lm"])
    with pytest.raises(InputError, match=r"sentence 7 has no 'lm'.*gecrank tune"):
        feature_rows(items[0], ["score", "lm"])


def test_lists_with_nothing_to_weigh_are_refused():
    with pytest.raises(InputError, match="no scores to weigh"):
        choose_features([item(Candidate("a"), Candidate("b"))])
