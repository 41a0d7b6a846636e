import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gecrank.formats.records import Annotation, Edit, Sentence
from gecrank.metrics.lattice import build_lattice
from gecrank.metrics.registry import make_metric
from tests.metrics import plain

TOKENS = st.lists(st.sampled_from("abcd"), max_size=7)


def sentence(source, *annotators):
    annotations = (tuple(Edit(*edit) for edit in edits) for edits in annotators)
    return Sentence(source, (), tuple(Annotation(*each) for each in enumerate(annotations)))


def counts(source, hypothesis, gold, **options):
    [[found]] = make_metric("m2", **options).statistics([sentence(source, gold)], [hypothesis])
    return found


@pytest.mark.parametrize(
    ("hypothesis", "gold", "expected"),
    [
        pytest.param("Owls hunt at dusk .", [(1, 2, "hunt")], (1, 0, 0), id="fixed"),
        pytest.param("Owls hunts at dusk .", [(1, 2, "hunt")], (0, 0, 1), id="untouched"),
        pytest.param("Owls hunted at dusk .", [(1, 2, "hunt")], (0, 1, 1), id="wrong-fix"),
        pytest.param("Owls Hunt at dusk .", [(1, 2, "hunt")], (0, 1, 1), id="case-matters"),
        pytest.param("Owls fly at dusk .", [(1, 2, "hunt||fly")], (1, 0, 0), id="alternative"),
        pytest.param("Owls hunts dusk .", [(2, 3, "by||")], (1, 0, 0), id="empty-alternative"),
        pytest.param("Owls hunt at dusk .", [(0, 3, "Owls hunt at")], (1, 0, 0), id="widened"),
        pytest.param(
            "Owls hunt at dusk .", [(0, 4, "Owls hunt at dusk")], (0, 1, 1), id="too-wide"
        ),
        pytest.param("Bats hunts at dawn .", [], (0, 1, 0), id="fused-over-two"),
        pytest.param("Bats hunts at dusk !", [], (0, 2, 0), id="apart-over-three"),
        pytest.param("Bats hunts by dusk .", [(1, 2, "hunts")], (0, 2, 1), id="unk-attracts"),
        pytest.param("Owls hunts at dusk .", [(5, 6, "x")], (0, 0, 0), id="outside-dropped"),
        pytest.param("", [(0, 1, "")], (1, 1, 0), id="empty-hypothesis"),
        pytest.param(
            "Some old Owls hunts at dusk .", [(0, 0, "Some old")], (1, 0, 0), id="opening-insertion"
        ),
        pytest.param(
            "Owls hunt at dusk .", [(1, 2, "hunt"), (1, 2, "hunt")], (1, 0, 1), id="listed-twice"
        ),
        pytest.param(
            "Owls hunts mice , often , at dusk .",
            [(2, 2, "mice"), (2, 2, ","), (2, 2, "often"), (2, 2, ",")],
            (4, 0, 0),
            id="insertions-at-one-place",
        ),
        pytest.param(
            "Owls hunts mice mice at dusk .", [(2, 2, "mice")], (1, 1, 0), id="inserted-twice"
        ),
    ],
)
def test_hand_worked_counts(hypothesis, gold, expected):
    assert counts("Owls hunts at dusk .", hypothesis, gold) == expected


def test_a_reordering_is_one_wrong_edit():
    assert counts(
        "We sent the parcel last week .", "We sent it last week with the parcel .", []
    ) == (0, 1, 0)


def test_gold_is_used_up_in_file_order_as_in_the_official_scorer():
    assert counts("a b c d e f", "x b c d e y", [(5, 6, "y"), (0, 1, "x")]) == (1, 1, 1)


def test_a_gold_insertion_goes_to_its_first_copy_as_in_the_official_scorer():
    # The copy of "of" before "the" claims the last gold edit, and is not on the best path.
    gold = [(1, 1, "of"), (1, 1, "the"), (1, 2, "harbour"), (2, 2, "of")]
    assert counts("north harbor Oslo", "north of the harbour of Oslo", gold) == (3, 1, 1)


def test_max_unchanged_words():
    found = [counts("a b c d e", "x b c d y", [], max_unchanged_words=most) for most in (0, 2, 3)]
    assert found == [(0, 2, 0), (0, 2, 0), (0, 1, 0)]


def test_ignoring_whitespace_and_case_drops_system_edits_but_not_gold():
    arguments = "we sat on a sea wall", "We sat on a seawall", [(0, 1, "We")]
    assert counts(*arguments) == (1, 1, 0)
    assert counts(*arguments, ignore_whitespace_casing=True) == (0, 0, 1)


def test_the_annotator_is_chosen_on_running_totals():
    metric = make_metric("m2")
    torn = ((1, 1, 6), (0, 1, 0))
    assert metric.choices([torn]) == [0]
    assert metric.choices([((9, 0, 0),), torn]) == [0, 1]
    assert metric.sentence(torn) == pytest.approx(1.25 / 3.75)


def test_tied_annotators_go_to_fewer_edits_and_then_the_lowest_id():
    metric = make_metric("m2")
    assert metric.choices([((0, 1, 2), (0, 1, 1))]) == [1]
    gold = Sentence("a", (), (Annotation(7, ()), Annotation(3, ())))
    assert metric.by_sentence(metric.outcomes([gold], ["a"]))[0].annotator == 3


def test_wrong_edits_take_the_type_of_the_gold_edit_at_their_place():
    metric = make_metric("m2")
    gold = sentence("a b c d e f g", [(0, 1, "A", "R:ORTH"), (1, 2, "B", "Nn")])
    by_type = metric.by_category(metric.outcomes([gold], ["A x c d e f y"], typed=True), level=2)
    assert {name: score[:3] for name, score in by_type.items()} == {
        "ORTH": (1, 0, 0),
        "Nn": (0, 1, 1),
        "(no gold edit)": (0, 1, 0),
    }


@pytest.mark.parametrize("loop", ["again ", "the barn ", "to the barn . "])
def test_two_thousand_repeated_tokens_are_one_wrong_edit(loop):
    hypothesis = "She goes back to the barn . " + loop * (2000 // len(loop.split()))
    gold = [(1, 2, "goes"), (7, 7, "Indeed")]
    assert counts("She go back to the barn .", hypothesis, gold) == (1, 1, 1)


def test_a_gold_insertion_is_found_among_two_thousand_copies():
    assert counts("a b", "a " + "x " * 2000 + "b", [(1, 1, "x")]) == (1, 1, 0)


@given(TOKENS, TOKENS)
def test_the_lattice_holds_exactly_the_cheapest_steps(source, hypothesis):
    steps = {
        ((i - down, j - right), (i, j))
        for i, row in enumerate(build_lattice(source, hypothesis))
        for vertices, (down, right) in zip(row, [(0, 1), (1, 0), (1, 1), (1, 1)], strict=True)
        for j in range(vertices.bit_length())
        if vertices >> j & 1
    }
    assert steps == plain.cheapest_steps(source, hypothesis)


@settings(max_examples=300)
@given(
    st.lists(st.tuples(TOKENS.map(lambda t: t[:3]), TOKENS, st.integers(0, 3)), max_size=3),
    st.integers(0, 3),
)
def test_counts_equal_those_of_a_search_over_every_fused_arc(pieces, max_unchanged):
    source, hypothesis, gold = [], [], []
    for before, after, kind in pieces:
        after = after[:3] if kind else before
        if kind > 1 and before and before != after:
            gold.append((len(source), len(source) + len(before), " ".join(after)))
        source += before
        hypothesis += after
    found = counts(" ".join(source), " ".join(hypothesis), gold, max_unchanged_words=max_unchanged)
    assert found[:2] == plain.counts(source, hypothesis, gold, max_unchanged)
    assert found[0] + found[2] == len(gold)
