import pytest

from gecrank.formats.records import Annotation, Beam, Candidate, Edit
from gecrank.metrics.base import METRIC_NAMES
from gecrank.metrics.beams import candidate_statistics
from gecrank.metrics.registry import make_metric
from gecrank.runtime.errors import InputError

SOURCE, FIXED = "Owls hunts at dusk .", "Owls hunt at dusk ."
FIX = Edit(1, 2, "hunt", "R:VERB:SVA")
CANDIDATES = (Candidate(SOURCE, edits=()), Candidate(FIXED, edits=(FIX,)))
BEAM = Beam(0, SOURCE, CANDIDATES, (FIXED, SOURCE), (Annotation(0, (FIX,)), Annotation(1, ())))


@pytest.fixture(autouse=True)
def no_extractor(monkeypatch):
    monkeypatch.setattr("gecrank.metrics.gold.extractor", None)


@pytest.mark.parametrize("name", ["m2", "errant"])
def test_each_candidate_is_counted_against_each_annotator(name):
    assert candidate_statistics(make_metric(name), [BEAM]) == [
        [((0, 0, 1), (0, 0, 0)), ((1, 0, 0), (0, 1, 0))]
    ]


def test_gleu_counts_each_candidate_against_each_reference():
    assert candidate_statistics(make_metric("gleu", order=1), [BEAM]) == [
        [((5, 5, 3, 5), (5, 5, 5, 5)), ((5, 5, 5, 5), (5, 5, 4, 5))]
    ]


@pytest.mark.parametrize("name", METRIC_NAMES)
def test_beams_without_gold_are_refused(name):
    with pytest.raises(InputError, match="sentence 4 has no gold"):
        candidate_statistics(make_metric(name), [Beam(4, SOURCE, CANDIDATES)])
