import math
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.plain.btr import PlainBTR, plain_rows
from gecrank.formats.candidates import write_beams
from gecrank.metrics.registry import make_metric
from gecrank.modeling.devices import Compute
from gecrank.modeling.history import read_history
from gecrank.modeling.settings import Job
from gecrank.modeling.store import Store
from gecrank.modeling.t5_files import load_t5, their_name
from gecrank.runtime.errors import InputError
from gecrank.scorers.base import TrainingData
from gecrank.scorers.btr.masking import cut_spans, mask_rows
from gecrank.scorers.btr.scorer import BTR
from gecrank.scorers.btr.settings import BTRSettings
from gecrank.scorers.btr.tasks import Denoising, Judging, row_losses
from gecrank.scorers.btr.vocabulary import T5Vocabulary
from gecrank.selectors.threshold import dev_score
from tests import tiny

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]
CPU = Compute(torch.device("cpu"), "fp32")
MASK = -1


def task_of(stage, kind="t5", **settings):
    folder = tiny.model(kind)
    return stage(load_t5(folder), T5Vocabulary(folder), BTRSettings(**settings))


def batch_of(task, tmp_path):
    beams = [*tiny.beams(4), tiny.labelled_beam("A zebra", ["zebras", "A"], ["A", "The zebra ."])]
    items = beams if isinstance(task, Judging) else [each.source * 3 for each in beams]
    store = Store(task.examples(items), tmp_path)
    return task.rows([store[index] for index in range(len(store))], np.random.default_rng(0))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", tiny.T5S)
@pytest.mark.parametrize(
    ("stage", "share_source"), [(Judging, True), (Judging, False), (Denoising, True)]
)
def test_loss_and_gradients_are_those_of_the_equations(device, kind, stage, share_source, tmp_path):
    task, plain = task_of(stage, kind, share_source=share_source), PlainBTR(tiny.model(kind))
    rows, compute = batch_of(task, tmp_path), Compute(torch.device(device), "fp32")
    with compute.autocast():
        ours = row_losses(task.model.to(device), rows, compute).sum()
    expected = plain.loss(*plain_rows(rows))
    assert ours.item() == pytest.approx(expected.item(), rel=1e-5)
    ours.backward()
    expected.backward()
    theirs = dict(plain.t5.named_parameters())
    assert len(theirs) == len(list(task.model.parameters()))
    for name, parameter in task.model.named_parameters():
        wanted = theirs[their_name(name, task.model)].grad
        torch.testing.assert_close(parameter.grad.cpu(), wanted, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
def test_bf16_gradients_point_the_way_of_fp32s(device, tmp_path):
    found = []
    for precision in ("fp32", "bf16"):
        task, compute = task_of(Judging, "t5-v1.1"), Compute(torch.device(device), precision)
        with compute.autocast():
            losses = row_losses(task.model.to(device), batch_of(task, tmp_path), compute)
        losses.sum().backward()
        found.append(torch.cat([each.grad.flatten() for each in task.model.parameters()]))
    assert torch.cosine_similarity(*found, dim=0) > 0.99


def test_a_negative_that_the_model_is_sure_of_has_a_bounded_loss(tmp_path):
    task = task_of(Judging, "t5-v1.1")
    rows = batch_of(task, tmp_path)
    sure = torch.zeros(len(rows.masked.targets), len(task.model.words))
    sure[range(len(sure)), rows.masked.targets] = 1000
    task.model.logits = lambda states: sure
    gold = np.repeat(rows.is_gold, rows.masked.counts)
    expected = np.where(gold, 0, -math.log(1e-12))
    assert row_losses(task.model, rows, CPU).tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("negatives", "source", "expected"),
    [
        (20, "an owl see the", ["owls", "owl", "fox", "cat", "dog"]),
        (1, "an owl see the", ["owls", "owl", "fox"]),
        (0, "an owl see the", ["owls", "owl"]),
        (20, "an", ["owls", "owl", "fox", "cat"]),  # no more than the source has pieces
    ],
)
def test_rows_are_the_gold_and_the_first_distinct_others(negatives, source, expected):
    task = task_of(Judging, negatives=negatives)
    beam = tiny.labelled_beam(source, ["fox", "owl", "", "fox", "cat", "dog"], ["owls", "owl"] * 2)
    ((parts, *_),) = task.examples([beam])
    assert parts[0] == [2]
    assert [task.vocabulary.tokenizer.decode(row) for row in parts[2:]] == expected


def test_long_sentences_are_left_out_of_fine_tuning_but_not_all():
    short, long = (tiny.labelled_beam(text, ["fox"], [text]) for text in ("owl", "owl " * 9))
    task = task_of(Judging, train_pieces=5)
    assert len(list(task.examples([long, short]))) == 1
    with pytest.raises(InputError, match="raise train_pieces"):
        list(task.examples([long]))


def test_masks_fall_evenly_in_the_papers_proportions():
    rows = [np.arange(20)] * 3000 + [np.arange(1)]
    masked = mask_rows(rows, 0.15, MASK, np.array([500, 501]), np.random.default_rng(0))
    assert masked.counts.tolist() == [3] * 3000 + [1]
    assert np.array_equal(np.bincount(masked.chosen // 20), masked.counts)
    assert np.bincount(masked.targets) == pytest.approx([450] * 20, rel=0.15)
    shown = masked.ids[masked.chosen]
    shares = [np.mean(each) for each in (shown == MASK, shown >= 500, shown == masked.targets)]
    assert shares == pytest.approx([0.8, 0.1, 0.1], abs=0.015)
    masked.ids[masked.chosen] = masked.targets
    assert np.array_equal(masked.ids, np.concatenate(rows))


@given(st.integers(1, 200), st.integers(1, 30), st.integers(0, 2**32))
def test_spans_put_back_at_their_sentinels_give_the_text(size, count, seed):
    ids, sentinels = np.arange(size), -1 - np.arange(count)
    source, target = cut_spans(ids, sentinels, np.random.default_rng(seed))
    spans = {each[0]: each[1:] for each in np.split(target, np.flatnonzero(target < 0))[1:]}
    assert list(spans) == list(sentinels[: max(1, len(spans))])
    assert [back for piece in source for back in spans.get(piece, [piece])] == list(ids)


def train(tmp_path, name, values, seed=1, beams=None, **data):
    settings, out = BTRSettings.parse(values, "btr"), tmp_path / name
    out.mkdir()
    write_beams(tmp_path / "train.parquet", beams or tiny.beams(200))
    score = partial(dev_score, metric=make_metric("errant"))
    data = TrainingData([tmp_path / "train.parquet"], tiny.beams(30, seed=1), score, **data)
    BTR.train(settings, data, Job(seed, tmp_path / f"{name}-checkpoints"), out)
    return BTR.load(out, settings, "fp32"), read_history(out)


def test_it_learns_a_small_task_and_saves_what_it_learnt(tmp_path):
    loop = {"update_examples": 16, "learning_rate": 1e-2, "precision": "fp32"}
    values = {
        "model": str(tiny.model("t5-v1.1")),
        "dropout": 0,
        "pretraining": {**loop, "max_updates": 40},
        "training": {**loop, "max_updates": 160, "dev_every": 80, "schedule": "linear"},
    }
    btr, (pretraining, training) = train(tmp_path, "model", values)
    assert np.mean(pretraining.loss[-5:]) < 0.6 * pretraining.loss[0]
    beams, dev = tiny.beams(60, seed=2), tiny.beams(30, seed=1)
    scores = btr.score(beams)
    best = [b.candidates[np.argmax(s.candidates)] for b, s in zip(beams, scores, strict=True)]
    assert np.mean([c.text in b.references for b, c in zip(beams, best, strict=True)]) > 0.9
    assert dev_score(dev, btr.score(dev), make_metric("errant")) == max(training.dev_scores)
    plain = PlainBTR(tmp_path / "model").score(beams[0])
    assert scores[0].candidates == pytest.approx(plain, abs=1e-4)


SHORT = {"pretraining": {"max_updates": 1}, "training": {"max_updates": 2}}


def test_a_seed_fixes_the_result(tmp_path):
    values = {**SHORT, "model": str(tiny.model("t5"))}
    first, again, other = (
        train(tmp_path, name, values, seed)[0].score(tiny.beams(3))
        for name, seed in [("first", 1), ("again", 1), ("other", 2)]
    )
    if not torch.cuda.is_available():  # a GPU adds gradients up in no fixed order
        assert first == again
    assert first != other


def test_it_starts_from_the_generator_and_pretrains_on_the_given_text(tmp_path):
    (tmp_path / "text.txt").write_text("The owl sees bread .\n\n" + "owl " * 40 + "\n")
    start, text = tiny.model("t5"), [tmp_path / "text.txt"]
    _, stages = train(tmp_path, "model", {**SHORT, "window": 16}, start=start, text=text)
    assert [(each.stage, each.examples) for each in stages] == [("pretrain", 4), ("train", 200)]


def test_pretraining_and_negatives_can_be_switched_off(tmp_path):
    values = {**SHORT, "pretraining": None, "negatives": 0}
    _, stages = train(tmp_path, "model", values, start=tiny.model("t5"))
    assert [each.stage for each in stages] == ["train"]


def test_a_model_that_cannot_spell_the_corpus_is_refused(tmp_path):
    beams = [tiny.labelled_beam("сова бачить хліб", ["сова"], ["сова бачить"], n) for n in range(3)]
    with pytest.raises(InputError, match="cannot spell"):
        train(tmp_path, "model", SHORT, beams=beams, start=tiny.model("t5", alphabet=tiny.LATIN))


def test_a_partial_override_keeps_the_papers_optimiser():
    training = BTRSettings.parse({"training": {"epochs": 1}}, "btr").training
    assert (training.optimizer, training.learning_rate) == ("adafactor", 1e-3)
