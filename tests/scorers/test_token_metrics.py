import pytest

from gecrank.formats.records import Beam, Candidate, Scores
from gecrank.scorers.token_metrics import Detection, detection, dev_score, sentence_counts

BEAM = Beam(
    0,
    "Owls hunts",
    (
        Candidate("Owls hunt", labels=((1, 1, 0), (1, 1, 1))),
        Candidate("Owl", labels=((0, 0), (0, 1))),
    ),
    source_labels=((1, 0, 0), (1, 0, 1)),
)
SCORES = Scores(
    (0.6, 0.3),
    source_tokens=((0.4, 0.1, 0.9), (0.9, 0.9, 0.2)),
    text_tokens=((0.9, 0.5, 0.4), (0.1, 0.6)),
)


@pytest.mark.parametrize(
    ("side", "annotator", "expected"),
    [
        ("source", 0, (1, 1, 1)),
        ("source", 1, (1, 1, 0)),
        ("source", 2, (0, 0, 0)),
        ("hypothesis", 0, (2, 0, 1)),
        ("hypothesis", None, (3, 1, 1)),
        ("both", 0, (4, 1, 3)),
    ],
)
def test_counts(side, annotator, expected):
    assert detection([BEAM], [SCORES], side, annotator) == expected
    assert sentence_counts([BEAM] * 2, [SCORES] * 2, side, annotator).tolist() == [[*expected]] * 2


def test_f_weighs_precision_above_recall():
    assert Detection(2, 0, 2).f == pytest.approx(5 / 6)
    assert Detection(2, 2, 0).f == pytest.approx(5 / 9)
    assert Detection(0, 1, 1).f == Detection(0, 0, 1).f == 0


def test_the_dev_score_pools_sides_and_annotators():
    assert dev_score([BEAM], [SCORES]) == Detection(6, 4, 4).f


def test_scores_of_other_text_are_refused():
    with pytest.raises(ValueError, match="do not match"):
        detection([BEAM], [SCORES._replace(source_tokens=((0.5,),))], "source")
