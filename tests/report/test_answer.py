from dataclasses import replace

import pytest

from gecrank.pipeline.reporting import gather
from gecrank.report.answer import answers
from gecrank.report.blocks import p_value
from gecrank.report.results import main_table


@pytest.fixture(scope="module")
def run(reported):
    return gather(reported)


def scored(run, **systems):
    """`run` with only these (value, p) on fce-test, where base has 0.5."""
    base = run.results["base", "fce-test", "errant"]._replace(value=0.5)
    results = [base] + [
        base._replace(system=name, value=value, baseline="base", gain=value - 0.5, p_value=p)
        for name, (value, p) in systems.items()
    ]
    return replace(run, results={result[:3]: result for result in results})


def test_a_dev_split_is_never_the_headline(run):
    assert run.tests[0] == "wi-dev"
    assert [each.best.split for each in answers(run)] == ["conll14-test", "fce-test", "jfleg-test"]


def test_the_oracle_is_never_the_best(run):
    (answer,) = answers(scored(run, oracle=(0.9, 0.002), btr=(0.525, 0.01)))
    assert answer.headline == (
        "On fce-test, btr does best, with 52.50 ERRANT F0.5: +2.50 points over the top beam (base)."
    )
    assert "is significant at the 5% level: p = 0.010" in answer.significance
    assert answer.caveat == ""


@pytest.mark.parametrize(
    ("p", "outcome", "ending"),
    [
        (0.01, "gain", "also meets the stricter level that allows for this choice (0.025)."),
        (0.04, "gain", "does not meet the stricter level that allows for this choice (0.025)."),
        (0.05, "unsure", "expect a smaller gain on new text."),
    ],
)
def test_picking_the_best_of_several_is_owned_up_to(run, p, outcome, ending):
    (answer,) = answers(scored(run, btr=(0.51, 0.001), verifier=(0.52, p)))
    assert (answer.best.system, answer.outcome) == ("verifier", outcome)
    assert answer.caveat.startswith("It was picked from 2 systems by its score on this same test")
    assert answer.caveat.endswith(ending)


def test_the_bootstraps_least_p_value_is_not_taken_for_a_failure(run):
    (answer,) = answers(scored(run, btr=(0.6, 2 / 1001)))
    assert "1,000 resamples are too few" in answer._replace(contenders=40).caveat


def test_the_baseline_wins_a_tie(run):
    (answer,) = answers(scored(run, btr=(0.5, 1.0), verifier=(0.4, 0.002)))
    assert answer.headline == "On fce-test, no system beats base, which scores 50.00 ERRANT F0.5."
    assert answer.significance == ""


def test_rounding_keeps_a_p_value_on_its_side_of_the_level():
    assert [p_value(50 / 1001), p_value(52 / 1001)] == ["p = 0.0499", "p = 0.052"]


def test_a_system_that_fell_back_is_named(run):
    idle = run.systems["consensus"]._replace(tuned={"validation": {"is_reliable": False}})
    notes = main_table(replace(run, systems={**run.systems, "consensus": idle})).notes
    assert notes[-1].endswith("a reliable gain on dev: consensus.")
