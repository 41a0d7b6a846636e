import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.plain.btr import PlainBTR
from gecrank.formats.records import Beam, Candidate
from gecrank.modeling.devices import Compute
from gecrank.modeling.t5_files import load_t5
from gecrank.scorers.btr.pll import Passage, masked_blocks
from gecrank.scorers.btr.scorer import BTR
from gecrank.scorers.btr.settings import BTRSettings
from gecrank.scorers.btr.vocabulary import T5Vocabulary
from gecrank.scorers.btr.windows import windows
from tests import tiny

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
EOS = -1


def beam(source, *texts):
    return Beam(0, source, tuple(map(Candidate, texts)))


BEAMS = [
    *tiny.beams(6),
    beam("owl", "owls", "The owl", "owls"),
    beam("A quick zebra jumps over snow", "A quick zebra jumped over the snow ."),
    beam("", "", "The"),
]


def scorer(kind="t5-v1.1", device="cpu", precision="fp32", **settings):
    folder, compute = tiny.model(kind), Compute(torch.device(device), precision)
    model = load_t5(folder).freeze(compute)
    return BTR(model, T5Vocabulary(folder), BTRSettings(**settings), compute)


def flat(scorer, beams):
    return [score for scores in scorer.score(beams) for score in scores.candidates]


@pytest.mark.parametrize("kind", tiny.T5S)
@pytest.mark.parametrize(
    ("device", "precision", "tolerance"),
    [
        ("cpu", "fp32", 1e-4),
        ("cpu", "bf16", 0.1),
        pytest.param("cuda", "fp32", 1e-4, marks=needs_gpu),
        pytest.param("cuda", "bf16", 0.1, marks=needs_gpu),
    ],
)
def test_scores_are_those_of_the_equations(kind, device, precision, tolerance):
    plain = PlainBTR(tiny.model(kind))
    expected = [score for each in BEAMS for score in plain.score(each)]
    assert flat(scorer(kind, device, precision), BEAMS) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("kind", tiny.T5S)
def test_folded_cross_attention_gives_the_same_scores(kind):
    # Short sources of two lengths, and candidates of one length with many masked rows.
    text = "The owl sees bread in the snow today . " * 2
    beams = [beam("The owl see", text), beam("The fox like an water .", text, f"an {text[4:]}")]
    plain = PlainBTR(tiny.model(kind))
    expected = [score for each in beams for score in plain.score(each)]
    btr = scorer(kind)
    projected = []
    btr.model.decoder.cross[0].q.register_forward_hook(lambda *call: projected.append(call))
    assert flat(btr, beams) == pytest.approx(expected, abs=1e-4)
    assert not projected


@pytest.mark.parametrize("score_tokens", [1, 40, 100_000])
def test_a_score_depends_on_no_batch_order_or_other_candidate(score_tokens):
    btr = scorer()
    btr.compute = replace(btr.compute, token_limit=score_tokens)
    alone = [beam(each.source, one.text) for each in BEAMS for one in each.candidates]
    expected = pytest.approx([flat(scorer(), [each])[0] for each in alone], abs=1e-5)
    assert flat(btr, BEAMS) == expected
    assert flat(btr, alone[::-1])[::-1] == expected


def test_no_beams_get_no_scores():
    assert scorer().score([]) == []


def test_copies_and_unreadable_differences_get_equal_scores():
    first, copy, other, unreadable = flat(
        scorer(), [beam("an 中", "an 中", "an 中", "an", "an 文")]
    )
    assert first == copy == unreadable != other


def test_an_erased_sentence_gets_the_worst_finite_score():
    erased, kept = flat(scorer(), [beam("The owl", "", "The owl")])
    assert -math.inf < erased < kept
    assert flat(scorer(), [beam("The owl", "")]) == [erased]


@pytest.mark.parametrize("word", ["<extra_id_0>", "<extra_id_7>", "</s>", "<pad>", "x<extra_id_0>"])
def test_text_never_becomes_a_mask_or_other_special_piece(word):
    vocabulary = T5Vocabulary(tiny.model("t5"))
    assert set(vocabulary.pieces(word)) & vocabulary.special <= {vocabulary.unknown}


def test_candidates_that_differ_only_past_the_window_get_different_scores(cases):
    source = (cases / "very-long-sentence/source.txt").read_text().strip()
    fixed = (cases / "very-long-sentence/hyp.txt").read_text().strip()
    one, other = flat(scorer(window=64), [beam(source, source, fixed)])
    assert math.isfinite(one) and math.isfinite(other) and one != other


def test_windows_are_scored_as_short_sentences_are():
    btr, plain = scorer(window=16), PlainBTR(tiny.model("t5-v1.1"))
    source, text = "The owl see an bread today . " * 3, "The owl sees bread today . " * 3
    pieces = [tuple(btr.vocabulary.pieces(each)) for each in (source, text)]
    found = []
    for window in windows(*pieces, btr.vocabulary.eos, 16):
        for j in range(window.start, window.end):
            row = [*window.target[:j], plain.mask, *window.target[j + 1 :]]
            log_probs = plain.logits([window.source], [row])[0, j].log_softmax(0)
            found.append(log_probs[window.target[j]].item())
    assert flat(btr, [beam(source, text)]) == pytest.approx([np.mean(found)], abs=1e-4)


texts = st.integers(0, 120).flatmap(lambda size: st.tuples(*[st.integers(0, 3)] * size))


@given(texts, texts, st.integers(16, 70))
def test_windows_fit_and_score_each_piece_once(source, target, limit):
    found = list(windows(source, target, EOS, limit))
    assert [piece for each in found for piece in each.target[each.start : each.end]] == [
        *target,
        EOS,
    ]
    assert all(len(each.source) <= limit and len(each.target) <= limit for each in found)


def test_windows_stay_aligned_and_shared_after_an_edit():
    source = tuple(range(300))
    edited = (*source[:10], 900, 901, 902, *source[10:])
    before, after = (set(windows(source, each, EOS, 128)) for each in (source, edited))
    assert all(window.source == window.target for window in before)
    assert {window.source[0] for window in after - before} == {0, 8}


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9))), st.integers(1, 200))
def test_blocks_mask_each_scored_piece_once_within_the_budget(shapes, budget):
    passages = [Passage(tuple(range(start + n + 1)), start, start + n) for start, n in shapes]
    seen = []
    for block in masked_blocks(passages, -7, budget):
        assert block.ids.size <= max(budget, block.ids.shape[-1])
        assert np.array_equal(block.targets, block.positions)
        for index, rows, positions in zip(block.passages, block.ids, block.positions, strict=True):
            for row, position in zip(rows.tolist(), positions.tolist(), strict=True):
                assert row == [-7 if piece == position else piece for piece in passages[index].ids]
                seen.append((index, position))
    wanted = [(at, j) for at, each in enumerate(passages) for j in range(each.start, each.end)]
    assert sorted(seen) == wanted
