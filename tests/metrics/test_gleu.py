from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gecrank
from gecrank.formats.records import Annotation, Edit, Sentence
from gecrank.metrics.registry import make_metric

TEXT = st.lists(st.sampled_from("abc"), max_size=9).map(" ".join)


def grams(text, n):
    tokens = text.split()
    return Counter(tuple(tokens[at : at + n]) for at in range(len(tokens) - n + 1))


@given(TEXT, TEXT, st.lists(TEXT, min_size=1, max_size=3))
def test_counts_follow_the_definition(source, hypothesis, references):
    [found] = make_metric("gleu").statistics([Sentence(source, tuple(references))], [hypothesis])
    for reference, counts in zip(references, found, strict=True):
        expected = [len(hypothesis.split()), len(reference.split())]
        for n in range(1, 5):
            made, wanted = grams(hypothesis, n), grams(reference, n)
            dropped = Counter({g: c for g, c in grams(source, n).items() if g not in wanted})
            expected += max(0, (made & wanted).total() - (made & dropped).total()), made.total()
        assert list(counts) == expected


def test_a_zero_count_gives_zero_for_the_corpus_and_is_smoothed_for_a_sentence():
    score = gecrank.evaluate(
        "gleu", ["a b x"], source=["a b c"], references=[["a b c"]], sentences=True
    )
    assert score.gleu == 0
    assert score.sentences == [pytest.approx((2 / 3 * 1 / 2) ** 0.25)]


def test_each_round_draws_its_reference_as_python_2_did():
    # Seeded with 0, 101 and 202, the generator starts on 0.844, 0.581 and 0.758.
    references = [["x"], ["x"], ["x"], ["a"]]
    score = gecrank.evaluate(
        "gleu", ["a"], source=["b"], references=references, order=1, iterations=3
    )
    assert score.gleu == pytest.approx(2 / 3)


def test_a_short_hypothesis_pays_the_brevity_penalty():
    score = gecrank.evaluate("gleu", ["a b c d"], source=["x"], references=[["a b c d e f g h"]])
    assert score.gleu == pytest.approx(0.36788, abs=1e-5)


def test_references_are_made_from_annotations():
    gold = Sentence("a b c d", (), (Annotation(0, (Edit(3, 4, "e"),)),))
    assert gecrank.evaluate("gleu", ["a b c e"], gold=[gold]).gleu == 1
