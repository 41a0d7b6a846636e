import pytest

from gecrank.edits.apply import apply_edits, iter_with_references, overlaps, with_references
from gecrank.formats.m2 import read_m2
from gecrank.formats.records import Annotation, Edit, Sentence
from gecrank.formats.text import read_sentences


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        pytest.param([Edit(2, 3, "z"), Edit(0, 1, "x y")], "x y b z", id="unsorted"),
        pytest.param([Edit(1, 2, "y"), Edit(1, 1, "x")], "a x y c", id="insertion-first"),
        pytest.param([Edit(3, 3, "y"), Edit(3, 3, "x")], "a b c y x", id="insertions-keep-order"),
        pytest.param([Edit(0, 1, ""), Edit(1, 2, "-NONE-")], "c", id="deletions"),
        pytest.param([Edit(0, 2, "", "Um"), Edit(2, 3, "", "UNK")], "a b c", id="uncorrected"),
        pytest.param([Edit(0, 2, "x", "Um")], "x c", id="unclear-but-corrected"),
        pytest.param([Edit(0, 1, "x y||z")], "x y b c", id="alternatives"),
        pytest.param([Edit(0, 1, "||z")], "b c", id="first-alternative-deletes"),
        pytest.param([Edit(0, 1, "x ||| y")], "x ||| y b c", id="bars-as-a-token"),
    ],
)
def test_apply(edits, expected):
    assert apply_edits("a b c", edits) == expected


def test_literal_corrections_are_plain_text():
    assert (
        apply_edits("a b", [Edit(0, 1, "x||y"), Edit(1, 2, "-NONE-")], literal=True)
        == "x||y -NONE-"
    )


def test_overlapping_and_outlying_edits_are_skipped_and_reported(caplog):
    edits = [Edit(0, 2, "x"), Edit(1, 1, "y"), Edit(1, 3, "z"), Edit(3, 4, "w")]
    skipped = []
    assert apply_edits("a b c", edits, skipped) == "x c"
    assert (skipped, caplog.messages) == (edits[1:], [])
    apply_edits("a b c", edits)
    assert len(caplog.messages) == 3


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ((0, 2), (1, 3), True),
        ((0, 2), (1, 1), True),
        ((1, 1), (1, 1), True),
        ((0, 1), (1, 2), False),
        ((1, 1), (1, 2), False),
        ((0, 1), (1, 1), False),
    ],
)
def test_overlaps(a, b, expected):
    assert overlaps(Edit(*a, "x"), (*b, "y")) == overlaps((*b, "y"), Edit(*a, "x")) == expected


def test_the_span_decides_and_not_the_type(cases):
    (sentence,) = with_references(read_m2(cases / "deletion-type-with-text/gold.m2"))
    assert list(sentence.references) == read_sentences(cases / "deletion-type-with-text/hyp.txt")


def test_a_duplicate_insertion_keeps_file_order(cases):
    (sentence,) = with_references(read_m2(cases / "errant-duplicate-edit/gold.m2"))
    assert sentence.references == ("We packed figs , ripe , dark plums and pears .",)


def test_an_absent_annotator_fills_a_column_with_the_source(cases):
    gold = read_m2(cases / "missing-annotator/gold.m2")
    columns = [
        ("The ferry leaves at noon .", "The ferry left at noon ."),
        ("The team are ready .", "The team is ready ."),
        ("Snow covered the path .", "Snow covered the path ."),
    ]
    assert [each.references for each in with_references(gold)] == columns
    present = list(iter_with_references(gold))
    assert [each.references for each in present] == [columns[0], columns[1][1:], columns[2][1:]]
    assert [each.references for each in with_references(present)] == columns


def test_given_references_stay():
    gold = [Sentence("a", ("b", "c")), Sentence("a", ("d", "e"), (Annotation(0, ()),))]
    assert with_references(gold) == gold


def test_skipped_gold_edits_are_reported_once(caplog):
    clash = Sentence("a b", (), (Annotation(0, (Edit(0, 2, "x"), Edit(1, 2, "y"))),))
    with_references([Sentence("a"), clash, clash])
    (message,) = caplog.messages
    assert "2 gold edits" in message
    assert "sentence 2" in message
