from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gecrank.edits.apply import overlaps
from gecrank.edits.pool import correct_edits
from gecrank.formats.records import Edit, Scores
from gecrank.runtime.errors import InputError
from gecrank.selectors.edits.gain import best_sets
from gecrank.selectors.edits.selector import EditSelection
from gecrank.selectors.edits.table import EditTable
from gecrank.selectors.origin import Origin
from gecrank.selectors.vote import Vote
from tests.selectors.lists import SOURCE, candidate, chosen, item, noisy, perfect, score, top, tune

SKILLS = {"sharp": 0.97, "dull": 0.6, "duller": 0.55}


@pytest.fixture(scope="module")
def consensus():
    return tune(EditSelection, noisy(300))


@st.composite
def edit_lists(draw):
    """One candidate's edits, crowded into the first words so that candidates clash."""
    edits, at = [], 0
    for skip, length in draw(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=4)):
        start = at + skip + (not length and bool(edits) and edits[-1].start == at + skip)
        correction = draw(st.sampled_from(["a", "a b", "a||b", "-NONE-", *[""] * bool(length)]))
        at = start + length
        edits.append(Edit(start, at, correction, "R"))
    return edits


beams = st.lists(edit_lists(), min_size=1, max_size=7).map(
    lambda lists: item(candidate(edits, log_prob=-0.1 * rank) for rank, edits in enumerate(lists))
)


@given(beams)
def test_chosen_edits_never_overlap_and_the_rest_of_the_text_is_unchanged(consensus, scored):
    for selector in consensus, Vote(), Vote(min_votes=1):
        (choice,) = selector.select([scored])
        proposed = {edit for each in scored.beam.candidates for edit in each.edits}
        assert [verdict.edit for verdict in choice.verdicts] == sorted(proposed)
        kept = [verdict.edit for verdict in choice.verdicts if verdict.kept]
        assert not any(overlaps(*pair) for pair in combinations(kept, 2))
        words = SOURCE.split()
        for edit in reversed(kept):
            words[edit.start : edit.end] = edit.correction.split()
        assert choice.text == " ".join(words)


@given(beams, st.integers(0, 1000))
def test_the_search_finds_the_best_of_all_sets(scored, seed):
    table = EditTable([scored.beam._replace(candidates=scored.beam.candidates[:3])])
    random = np.random.default_rng(seed)
    gains, bonuses = random.normal(size=len(table.edits)), random.normal(size=len(table.first))
    bonus = dict(zip(zip(table.first, table.second, strict=True), bonuses, strict=True))

    def worth(rows):
        return sum(gains[row] for row in rows) + sum(bonus.get(pair, 0) for pair in pairwise(rows))

    sets = [()]
    for row, edit in enumerate(table.edits):
        sets += [(*s, row) for s in sets if not any(overlaps(edit, table.edits[r]) for r in s)]
    (found,) = best_sets(table, gains, bonuses)
    assert tuple(found) in sets
    assert worth(found) == pytest.approx(max(map(worth, sets)))


@given(st.lists(beams, max_size=4))
def test_a_sentences_choice_does_not_depend_on_its_neighbours(consensus, items):
    assert chosen(consensus, items) == [chosen(consensus, [each])[0] for each in items]


def test_no_evidence_returns_the_source(consensus):
    (choice,) = consensus.select([item([candidate([], log_prob=-1.0)] * 3)])
    assert choice == (SOURCE, ())


def test_a_single_candidate_works_in_use_and_in_tuning(consensus):
    single = noisy(60, seed=1, k=1)
    assert chosen(consensus, single) == top(single)
    assert chosen(tune(EditSelection, single), single) == top(single)


@pytest.mark.parametrize("scored", [True, False])
@pytest.mark.parametrize("metric", ["m2", "errant", "gleu"])
def test_it_beats_the_top_beam_on_unseen_lists(metric, scored):
    selector = tune(EditSelection, noisy(150, scored=scored), metric)
    assert selector.validation.is_reliable
    assert selector.validation.tuned > selector.validation.baseline
    test = noisy(150, seed=1, scored=scored)
    before, after = (score(test, texts, metric) for texts in (top(test), chosen(selector, test)))
    assert after.value > before.value + 0.04


def test_tuned_on_five_candidates_it_works_on_twelve(consensus):
    test = noisy(150, seed=1, k=12)
    assert score(test, chosen(consensus, test)).f > score(test, top(test)).f + 0.08


def test_a_scorer_rescues_an_edit_that_only_a_late_candidate_makes():
    verifier = tune(EditSelection, noisy(200, scorer=True))
    good, bad = Edit(1, 2, "x1", "R"), Edit(6, 7, "x6", "R")
    lists = [[bad], [bad], *[[]] * 9, [good]]
    candidates = [candidate(edits, log_prob=-1 - 0.2 * rank) for rank, edits in enumerate(lists)]
    scores = {"verifier": Scores((0.0,) * 12, edits={good.key: (5.0,), bad.key: (-5.0,)})}
    assert chosen(verifier, [item(candidates, scores=scores)]) == [candidate([good]).text]


def test_a_larger_beta_buys_recall_with_precision():
    dev, test = noisy(200), noisy(200, seed=1)
    careful, eager = (
        score(test, chosen(tune(EditSelection, dev, beta=beta), test)) for beta in (0.2, 4)
    )
    assert careful.precision > eager.precision + 0.1
    assert eager.recall > careful.recall + 0.1


def test_caution_holds_the_selection_near_the_top_beam():
    dev, test = noisy(150), noisy(150, seed=1)
    selectors = (tune(EditSelection, dev, caution=each, significance=1) for each in (0, 0.8))
    bold, wary = (sum(map(str.__ne__, chosen(each, test), top(test))) for each in selectors)
    assert bold > wary > 0


def test_probabilities_are_calibrated(consensus):
    test = noisy(1500, seed=1)
    chances, hits = np.array(
        [
            (verdict.probability, verdict.edit.key in correct_edits(each.beam))
            for each, choice in zip(test, consensus.select(test), strict=True)
            for verdict in choice.verdicts
        ]
    ).T
    gaps = np.bincount((chances * 10).astype(int), chances - hits)
    assert np.abs(gaps).sum() / len(hits) < 0.03


@pytest.mark.parametrize(
    "dev",
    [
        pytest.param(perfect(80), id="nothing-to-gain"),
        pytest.param(noisy(1), id="one-sentence"),
        pytest.param([item([candidate([], log_prob=-1.0)])] * 9, id="no-edits"),
    ],
)
def test_without_a_reliable_gain_the_top_beam_is_kept(dev, caplog):
    selector, test = tune(EditSelection, dev), noisy(30, seed=1)
    assert not selector.validation.is_reliable
    assert "keeps the top beam" in caplog.text
    assert chosen(selector, test) == top(test)
    assert all(0 < each.probability < 1 for each in selector.select(test)[0].verdicts)


def test_it_learns_which_system_to_trust_in_whatever_order_they_come():
    selector = tune(EditSelection, noisy(200, systems=SKILLS))
    test = noisy(200, seed=1, systems=dict(reversed(SKILLS.items())))
    assert score(test, chosen(selector, test)).f > score(test, chosen(Vote(), test)).f + 0.1


def test_systems_fall_back_to_the_plain_vote():
    selector = tune(EditSelection, noisy(40, systems=dict.fromkeys(SKILLS, 1)))
    test = noisy(30, seed=1, systems=SKILLS)
    assert chosen(selector, test) == chosen(Vote(), test) != top(test)


def test_a_feature_column_is_used():
    def with_column(items):
        for beam, _ in items:
            right = correct_edits(beam)
            candidates = [
                each._replace(features={"lm": sum(2.0 * (e.key in right) - 1 for e in each.edits)})
                for each in beam.candidates
            ]
            yield item(candidates, beam.reference_edits[0])

    dev = noisy(200, k=2)
    plain, informed = tune(EditSelection, dev), tune(EditSelection, list(with_column(dev)))
    assert informed.validation.tuned > plain.validation.tuned + 0.05


@pytest.mark.parametrize(
    ("tuned_on", "given", "missing"),
    [
        ({}, {"scored": False}, "log_prob"),
        ({"scorer": True}, {}, "verifier"),
        ({"systems": SKILLS}, {"systems": {"sharp": 1, "duller": 1}}, "'dull'"),
    ],
)
def test_missing_evidence_is_an_error_that_names_tune(tuned_on, given, missing):
    selector = tune(EditSelection, noisy(20, **tuned_on))
    with pytest.raises(InputError, match=f"{missing}.*gecrank tune"):
        selector.select(noisy(3, **given))


def test_types_are_needed_only_if_weighed(consensus):
    assert consensus.needs_types
    assert not tune(EditSelection, noisy(20), types=False).needs_types


def test_a_lone_copy_of_the_source_needs_no_score(consensus, caplog):
    lone = item([candidate([])])
    assert chosen(consensus, [lone]) == [SOURCE]
    assert Origin.of([*noisy(3), lone]).generator == "log_prob"
    assert not caplog.text


def test_a_score_that_some_dev_candidates_lack_is_left_out_aloud(caplog):
    assert Origin.of([*noisy(3), *noisy(1, scored=False)]).generator is None
    assert "leaving out the feature 'log_prob'" in caplog.text


def test_a_stored_origin_must_list_its_generators_score_first():
    with pytest.raises(InputError, match="must start with"):
        Origin.parse({"generator": "log_prob", "features": ["lm", "log_prob"]}, "system.json")
