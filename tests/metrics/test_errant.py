import argparse
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gecrank
from gecrank.formats.records import Annotation, Edit, Sentence
from gecrank.metrics.errant import MODES, SIZES
from gecrank.metrics.registry import make_metric

GOLD = (
    Edit(0, 0, "The", "M:DET"),
    Edit(1, 2, "hunts", "R:VERB:SVA"),
    Edit(2, 4, "at night", "R:OTHER"),
    Edit(5, 6, "it", "UNK"),
)
MADE = (Edit(0, 0, "An", "M:DET"), Edit(1, 2, "hunts", "R:MORPH"), Edit(2, 3, "at", "R:PREP"))
EDITS = st.lists(
    st.builds(
        lambda start, size, text, kind: Edit(start, start + size, text, kind),
        st.integers(0, 2),
        st.integers(0, 2),
        st.sampled_from(["", "x", "x y"]),
        st.sampled_from(["R:NOUN", "M:NOUN", "R:VERB", "UNK"]),
    ),
    max_size=4,
).map(tuple)
ANNOTATORS = st.lists(EDITS, min_size=1, max_size=3)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (1, 2, 2)),
        ({"mode": "typed-correction"}, (0, 3, 3)),
        ({"mode": "span-detection"}, (2, 1, 2)),
        ({"mode": "token-detection"}, (3, 0, 2)),
        ({"size": "single"}, (1, 2, 1)),
        ({"size": "multi"}, (0, 0, 1)),
        ({"exclude": ["M:DET"]}, (1, 1, 1)),
    ],
)
def test_hand_worked_counts(options, expected):
    gold = Sentence("owl hunt in dark for it", (), (Annotation(0, GOLD),))
    assert make_metric("errant", **options).statistics([gold], [[MADE]]) == [(expected,)]


def test_the_reference_is_chosen_by_f_rounded_to_four_decimals():
    statistics = [((50_000, 0, 0),), ((0, 0, 0), (1, 1, 0))]
    assert make_metric("errant").choices(statistics) == [0, 1]
    assert make_metric("m2").choices(statistics) == [0, 0]


def official_totals(corpus, level, **flags):
    """The corpus counts and category counts from ERRANT's own comparison."""
    from errant.commands import compare_m2

    args = argparse.Namespace(verbose=False, **flags)
    totals, categories = Counter(), {}
    for sides in corpus:
        keyed = []
        for annotators in sides:
            lines = [
                [start, end, kind, text, who]
                for who, edits in enumerate(annotators)
                for start, end, text, kind in edits or [(-1, -1, "-NONE-", "noop")]
            ]
            keyed.append(compare_m2.process_edits(lines, args))
        found, by_type = compare_m2.evaluate_edits(*keyed, totals, 0, "", args)
        totals.update(found)
        categories = compare_m2.merge_dict(categories, by_type)
    return [totals[key] for key in ("tp", "fp", "fn")], compare_m2.processCategories(
        categories, level
    )


@given(
    st.lists(st.tuples(ANNOTATORS, ANNOTATORS), min_size=1, max_size=4),
    st.sampled_from(MODES),
    st.sampled_from(SIZES),
    st.sampled_from([[], ["R:NOUN"]]),
    st.sampled_from([0.5, 1, 2]),
    st.integers(1, 3),
)
def test_every_option_agrees_with_errant_compare(corpus, mode, size, exclude, beta, level):
    metric = make_metric("errant", beta, mode=mode, size=size, exclude=exclude)
    gold = [
        Sentence("a b c d", (), tuple(Annotation(*each) for each in enumerate(wanted)))
        for _, wanted in corpus
    ]
    hypotheses = [made for made, _ in corpus]
    by_type = metric.by_category(metric.outcomes(gold, hypotheses, typed=True), level)
    ours = (
        list(metric.corpus(metric.statistics(gold, hypotheses))[:3]),
        {name: list(score[:3]) for name, score in by_type.items()},
    )
    flags = {"dt": "token-detection", "ds": "span-detection", "cse": "typed-correction"}
    flags = {flag: name == mode for flag, name in flags.items()}
    sizes = {"single": size == "single", "multi": size == "multi"}
    assert ours == official_totals(corpus, level, beta=beta, filt=exclude, **flags, **sizes)


@pytest.mark.parametrize("metric", ["m2", "errant"])
def test_gold_edits_are_extracted_from_bare_references(metric):
    score = gecrank.evaluate(
        metric,
        ["She walks to the old school every days ."],
        source=["She walk to the old school every days ."],
        references=[["She walks to the old school every day ."]],
        categories=3,
    )
    by_type = {name: part[:3] for name, part in score.categories.items()}
    assert by_type == {"R:NOUN:NUM": (0, 0, 1), "R:VERB:SVA": (1, 0, 0)}
    assert "errant-3.0.2" in score.signature
