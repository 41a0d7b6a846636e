"""Alignment and merging against ERRANT's, under arbitrary tags."""

from hypothesis import given, settings
from hypothesis import strategies as st

from gecrank.edits.align import align
from gecrank.edits.analysis import Analysis, Reading, features_of
from gecrank.edits.extract import MERGES
from gecrank.edits.merge import STRATEGIES, merge
from gecrank.edits.steps import evident_steps

WORDS = [
    "a",
    "A",
    "b",
    "ab",
    "a-b",
    "'s",
    "-",
    ",",
    ".",
    "seaside",
    "seasides",
    "Sea",
    "sea",
    "side",
]
readings = st.builds(
    Reading,
    text=st.sampled_from(WORDS),
    lemma=st.sampled_from(["x", "y"]),
    pos=st.sampled_from(["NOUN", "VERB", "AUX", "PART", "DET", "PUNCT", "ADP"]),
    tag=st.sampled_from(["NN"] * 9 + ["POS"]),
)
sentences = st.lists(readings, max_size=10)


def official_spans(errant, source, target, lev, strategy):
    from spacy.tokens import Doc

    docs = [
        Doc(
            errant.nlp.vocab,
            [each.text for each in side],
            tags=[each.tag for each in side],
            pos=[each.pos for each in side],
            lemmas=[each.lemma for each in side],
        )
        for side in (source, target)
    ]
    edits = errant.merge(errant.align(*docs, lev), strategy)
    return [(edit.o_start, edit.o_end, edit.c_start, edit.c_end) for edit in edits]


def spans(steps, strategy, source=(), target=()):
    merged = merge(steps, strategy, source, target)
    return [(first.start, last.end, first.target_start, last.target_end) for first, last in merged]


def texts(side):
    return [each.text for each in side]


def aligned(source, target, lev):
    analyses = [Analysis(side, features_of(side)) for side in (source, target)]
    return align(texts(source), texts(target), *analyses, lev)


@settings(max_examples=300)
@given(source=sentences, other=sentences, reorder=st.booleans(), lev=st.booleans(), data=st.data())
def test_spans_are_errants(errant, source, other, reorder, lev, data):
    target = data.draw(st.permutations(source + other[:1])) if reorder else other
    steps = aligned(source, target, lev)
    for strategy in MERGES:
        expected = official_spans(errant, source, target, lev, strategy)
        assert spans(steps, strategy, source, target) == expected


@settings(max_examples=200)
@given(before=sentences, old=sentences, new=sentences, after=sentences, size=st.integers(0, 2))
def test_evident_steps_hold_under_any_tags(errant, before, old, new, after, size):
    source, target = before + old[:size] + after, before + new[: 2 - size] + after
    if (steps := evident_steps(texts(source), texts(target))) is not None:
        for lev in False, True:
            assert steps == aligned(source, target, lev)
        assert spans(steps, "rules") == official_spans(errant, source, target, False, "rules")


def test_only_one_plain_change_is_evident():
    assert spans(evident_steps(["a", "b", "c"], ["a", "x", "c"]), "rules") == [(1, 2, 1, 2)]
    assert spans(evident_steps(["a", "c"], ["a", "x", "y", "c"]), "rules") == [(1, 1, 1, 3)]
    assert evident_steps(["a", "b", "c"], ["x", "b", "y"]) is None
    assert evident_steps(["a", "c"], ["a", "A", "x", "c"]) is None


def test_every_offered_strategy_exists():
    assert tuple(STRATEGIES) == MERGES
