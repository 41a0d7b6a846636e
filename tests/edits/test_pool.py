import pytest

from gecrank.edits.pool import annotated_edits, correct_edits, pool_edits, progress
from gecrank.formats.records import Annotation, Beam, Candidate, Edit
from gecrank.runtime.errors import InputError


def beam_of(*edit_lists, **gold):
    candidates = tuple(Candidate("", edits=edits) for edits in edit_lists)
    return Beam(0, "Owls hunts mice", candidates, **gold)


def test_an_edit_is_pooled_once_with_its_best_candidates_type():
    verb, stop = Edit(1, 2, "hunt", "R:VERB:SVA"), Edit(3, 3, ".", "M:PUNCT")
    pool = pool_edits(beam_of((stop,), (verb, stop), (), (verb._replace(type="R:NOUN"),)))
    assert list(pool.items()) == [(verb, [1, 3]), (stop, [0, 1])]


def test_one_candidates_insertions_at_one_place_stay_together_and_in_order():
    split = (Edit(2, 2, "the"), Edit(2, 2, "small"), Edit(2, 3, "rats"))
    beam = beam_of(split, reference_edits=(split,))
    assert list(pool_edits(beam)) == [Edit(2, 2, "the small"), Edit(2, 3, "rats")]
    assert correct_edits(beam) == {(2, 2, "the small"), (2, 3, "rats")}


def test_candidates_without_edits_are_refused():
    with pytest.raises(InputError, match="gecrank label"):
        pool_edits(beam_of(None))


def test_an_edit_is_correct_as_any_annotator_wrote_it_or_as_extracted():
    annotations = (
        Annotation(0, (Edit(0, 2, "An owl hunts||Owls hunt"), Edit(2, 3, "", "Um"))),
        Annotation(1, (Edit(0, 1, "-NONE-"),)),
    )
    beam = beam_of((), annotations=annotations, reference_edits=((Edit(0, 1, "An owl"),),))
    assert annotated_edits(beam) == {(0, 2, "An owl hunts"), (0, 2, "Owls hunt"), (0, 1, "")}
    assert correct_edits(beam) - annotated_edits(beam) == {(0, 1, "An owl")}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        pytest.param(Edit(1, 2, "hunt"), [1, -1], id="part-of-the-change"),
        pytest.param(Edit(1, 3, "hunt rats"), [1, -1], id="all-of-the-change"),
        pytest.param(Edit(1, 3, "hunt voles"), [0.5, -1], id="half-right"),
        pytest.param(Edit(1, 2, "hunted"), [0, -1], id="wrong-fix"),
        pytest.param(Edit(0, 1, ""), [-1, -1], id="needless"),
    ],
)
def test_progress_toward_a_reference_and_toward_the_source(edit, expected):
    assert progress("Owls hunts mice", [edit], ["Owls hunt rats", "Owls hunts mice"]) == [expected]
