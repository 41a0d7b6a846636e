import pytest

from gecrank.metrics.bootstrap import interval, paired_test
from gecrank.metrics.registry import make_metric

HIT, MISS = ((1, 0, 0),), ((0, 1, 1),)  # with only these, F is the share of hits
M2 = make_metric("m2")


def test_the_interval_of_a_share_is_the_binomial_one():
    found = interval(M2, [HIT, MISS] * 200, samples=4000)
    assert found == pytest.approx((0.5, 0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.004)


def test_the_seed_decides_the_draws():
    statistics = [((n % 7, n % 5, n % 3),) for n in range(50)]
    assert interval(M2, statistics, seed=1) == interval(M2, statistics, seed=1)
    assert interval(M2, statistics, seed=1) != interval(M2, statistics, seed=2)


def test_a_system_does_not_differ_from_itself():
    test = paired_test(M2, [HIT, MISS] * 20, [HIT, MISS] * 20)
    assert (test.difference, test.p_value) == ((0, 0, 0), 1)


def test_the_p_value_is_paired_and_two_sided():
    shared = [HIT, MISS] * 100
    base, other = [*shared, MISS, MISS, MISS], [*shared, HIT, HIT, HIT]
    test = paired_test(M2, base, other, samples=10_000)
    # The systems tie only in draws that hold none of the three sentences.
    assert test.p_value == pytest.approx(2 * (200 / 203) ** 203, abs=0.015)
    assert test.p_value == paired_test(M2, other, base, samples=10_000).p_value
    assert test.difference.value == pytest.approx(3 / 203)


def test_the_p_value_is_never_zero():
    assert paired_test(M2, [MISS] * 9, [HIT] * 9, samples=99).p_value == 0.02


def test_a_gleu_interval_surrounds_the_official_score():
    metric = make_metric("gleu", order=1)
    statistics = [((9, 9, n % 9, 9), (9, 8, n % 4, 9)) for n in range(60)]
    value, low, high = interval(metric, statistics)
    assert low < value == metric.corpus(statistics).value < high


@pytest.mark.parametrize("changed", [((9, 9, 1, 9), (9, 8, 0, 9)), ((9, 9, 0, 9), (9, 8, 5, 9))])
def test_one_changed_sentence_is_never_significant_under_gleu(changed):
    metric = make_metric("gleu", order=1)
    base = [((9, 9, n % 9, 9), (9, 8, n % 4, 9)) for n in range(60)]
    test = paired_test(metric, base, [changed, *base[1:]], samples=4000)
    # The systems tie in the draws that lack that sentence.
    assert test.p_value == pytest.approx(2 * (59 / 60) ** 60, abs=0.05)
    assert test.difference.low == 0
