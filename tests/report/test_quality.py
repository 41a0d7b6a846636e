import pytest

from gecrank.formats.records import Annotation, Edit, Scores
from gecrank.pipeline.reporting import gather
from gecrank.report import quality
from gecrank.report.calibration import reliability
from gecrank.report.examples import changes
from gecrank.selectors.base import Verdict
from tests.tiny import labelled_beam

SOURCE, RIGHT, WRONG = "Owls hunts mouse .", "Owls hunt mouse .", "Owls hunted mouse ."
OTHER = "Owls hunts mouse !"
BEAM = labelled_beam(SOURCE, [RIGHT, WRONG, SOURCE], [RIGHT])
TWO = labelled_beam(SOURCE, [RIGHT, OTHER], [RIGHT, OTHER])


def test_correlation_is_averaged_within_sentences_and_skips_the_undefined():
    truth = quality.true_scores([BEAM] * 4, by_annotator=True)  # 1, 0 and 0
    scores = [Scores((9, 5, 5)), Scores((0.2, 0.3, 0.1)), Scores((0.1,) * 3), Scores((1, 2, 1))]
    assert quality.correlations(truth, scores)[""].value == pytest.approx((1 + 0 - 0.5) / 3)


def test_correlation_by_annotator_or_against_the_kindest():
    found = quality.correlations(quality.true_scores([TWO], True), [Scores((2, 1))])
    assert {name: each.value for name, each in found.items()} == {"1": 1, "2": -1}
    assert quality.correlations(quality.true_scores([TWO], False), [Scores((2, 1))]) == {}


def test_an_absent_annotator_shares_only_gold_that_leaves_the_sentence_alone():
    second_only = BEAM._replace(annotations=(Annotation(1, BEAM.annotations[0].edits),))
    correct = labelled_beam(RIGHT, [RIGHT], [RIGHT])
    assert quality.annotators([TWO, second_only, correct]) == {
        "1": [(0, 0), (2, 0)],
        "2": [(0, 1), (1, 0), (2, 0)],
    }


def test_token_detection_by_annotator():
    scores = [Scores((0, 0), source_tokens=((0.1, 0.1, 0.9, 0.9, 0.9),) * 2)]
    found = quality.detections([TWO], scores, "source")
    assert {name: score[:3] for name, (score, _) in found.items()} == {
        "1": (1, 1, 0),
        "2": (0, 2, 1),
    }
    assert quality.detections([TWO], scores, "hypothesis") == {}


def test_each_rank_is_averaged_over_annotators_and_short_beams_are_skipped():
    assert quality.by_rank([TWO], 5) == [(0.5, 0.5), (0.5, 0.5)]
    short = labelled_beam(SOURCE, [WRONG], [RIGHT])
    assert quality.by_rank([BEAM, short], 5) == [(0.5, 0.5), (0, 0), (1, 0)]


def test_a_candidate_wins_ties_or_loses_against_its_source():
    tallies = quality.preferences([BEAM], [Scores((-1, -3, -2), source=-2)], 5)
    assert tallies == [{"win": 1}, {"loss": 1}, {"tie": 1}]


@pytest.mark.parametrize("annotated_as", ["R:VERB", "Vform"])
def test_types_are_errants_whatever_the_corpus_uses(annotated_as):
    verb, noun = Edit(1, 2, "hunt", "R:VERB"), Edit(2, 3, "mice", "R:NOUN")
    gold = (Annotation(0, (verb._replace(type=annotated_as), noun)),)
    beam = BEAM._replace(annotations=gold, reference_edits=((verb, noun),))
    verdicts = [Verdict(verb, None, True), Verdict(noun, None, False)]
    assert quality.by_type([beam], [verdicts]) == {"NOUN": (1, 0), "VERB": (1, 1)}


def test_expected_calibration_error():
    right, wrong = (each.edits[0] for each in BEAM.candidates[:2])
    rated = [(right, 1.0), (right, 0.9), (wrong, 0.95), (wrong, 0.25), (wrong, None)]
    found = reliability([BEAM], [[Verdict(edit, p, False) for edit, p in rated]])
    assert found.edits.tolist() == [1, 3]
    assert found.error == pytest.approx((0.25 + 3 * (0.95 - 2 / 3)) / 4)
    assert reliability([BEAM], [[Verdict(right, None, True)]]) is None


@pytest.mark.parametrize("split", ["fce-test", "conll14-test", "jfleg-test"])
def test_fixed_and_broken_sentences(reported, split):
    run = gather(reported)
    found = changes(run, run.systems["btr"], run.systems["base"], split)
    ours, theirs = (run.files.outputs(name, split) for name in ("btr", "base"))
    differing = [place for place in range(len(ours)) if ours[place] != theirs[place]]
    assert sorted(found.better + found.worse + found.level) == differing
    beams = run.files.beams("main", split)
    fixed = {n for n in differing if set(beams[n].references) == {ours[n]}}
    broken = {n for n in differing if set(beams[n].references) == {theirs[n]}}
    assert fixed | broken
    assert fixed <= set(found.better)
    assert broken <= set(found.worse)
