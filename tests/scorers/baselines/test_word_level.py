"""What NQE and the LSTM detectors must all do, and then what each must."""

import math
from functools import cache
from itertools import chain
from pkgutil import resolve_name

import numpy as np
import pytest
import torch

from gecrank.formats.candidates import write_beams
from gecrank.formats.records import Beam, Candidate
from gecrank.modeling.devices import Compute
from gecrank.modeling.history import read_history
from gecrank.modeling.pretrained import read_tensors
from gecrank.modeling.settings import Job
from gecrank.pipeline import train_scorer
from gecrank.pipeline.layers import model_settings
from gecrank.pipeline.model import Model
from gecrank.pipeline.registry import SCORERS
from gecrank.runtime.errors import InputError
from gecrank.scorers import token_metrics
from gecrank.scorers.baselines.nqe import predictor as predictor_module
from gecrank.scorers.baselines.nqe.pairs import Pairs, pair
from gecrank.scorers.baselines.nqe.predictor import Predictor
from gecrank.scorers.baselines.nqe.settings import NQESettings
from gecrank.scorers.baselines.recurrent.forms import Batch, Forms
from gecrank.scorers.baselines.recurrent.scorer import Detector
from gecrank.scorers.baselines.recurrent.settings import LSTMSettings
from gecrank.scorers.baselines.recurrent.task import DetectorTask
from gecrank.scorers.baselines.words import Words
from tests import tiny

CPU = Compute(torch.device("cpu"), "fp32")
R, C = "recurrent", "convolutional"
LOOP = {"max_updates": 100, "update_examples": 16, "dev_every": 50, "precision": "fp32"}
ADAM = LOOP | {"optimizer": "adamw", "learning_rate": 0.01}
NQE_SIZES = {"embedding": 16, "hidden": 16, "layers": 2, "estimator_hidden": 16}
LSTM_SIZES = dict.fromkeys(
    (name for name in LSTMSettings.model_fields if name.endswith(("hidden", "embedding"))), 16
)
TINY = {
    "nqe": NQE_SIZES | {"estimator_dropout": 0.1, "pretraining": ADAM, "training": ADAM},
    "lstm": LSTM_SIZES | {"dropout": 0.1, "training": ADAM},
}
SYSTEMS = {
    "nqe-rr": ("nqe", {"predictor": R, "estimator": R}),
    "nqe-rc": ("nqe", {"predictor": R, "estimator": C}),
    "nqe-cr": ("nqe", {"predictor": C, "estimator": R}),
    "nqe-cc": ("nqe", {"predictor": C, "estimator": C}),
    "lstm": ("lstm", {"variant": "plain"}),
    "bilstm-attn": ("lstm", {"variant": "attn"}),
    "bilstm-joint": ("lstm", {"variant": "joint"}),
}
STARTS = {"nqe-rc": "nqe-rr", "nqe-cc": "nqe-cr"}
BRIEF = {"training": {"max_updates": 2}}
TEST = tiny.beams(40, seed=2)


def unlabelled(source, *texts):
    return Beam(0, source, tuple(map(Candidate, texts)))


AWKWARD = [
    unlabelled("The owl see bread .", "", "The owl sees bread .", "Сова бачить хліб", ""),
    unlabelled("", "", "Snow"),
    unlabelled("The fox likes " + "w" * 5000, "fox"),
    unlabelled("The cat sees " * 40, "The cat sees " * 40 + "snow", "The cat sees " * 40 + "dog"),
    *TEST[:3],
]


def numbers(scores):
    return [
        value
        for each in scores
        for value in chain(each.candidates, *each.source_tokens, *each.text_tokens)
    ]


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    write_beams(data / "train.parquet", tiny.beams(300))
    write_beams(data / "dev.parquet", tiny.beams(20, seed=1))

    def run(name, *layers, start=None):
        kind, own = SYSTEMS[name]
        settings = model_settings(kind, TINY[kind], own, *layers, where="test")
        folder = tmp_path_factory.mktemp(name)
        lists, job = ([data / "train.parquet"], [data / "dev.parquet"]), Job(1, folder / "state")
        train_scorer.train(kind, settings, *lists, "m2", "en", job, folder / "model", start)
        return folder / "model"

    return run


@pytest.fixture(scope="module")
def trained(train):
    @cache
    def folder(name):
        return train(name, start=folder(STARTS[name]) if name in STARTS else None)

    return folder


@pytest.mark.parametrize("name", SYSTEMS)
def test_it_learns_to_choose_the_right_candidate(trained, name):
    scores = Model(trained(name)).score(TEST)
    right = [
        beam.candidates[np.argmax(scored.candidates)].text == beam.references[0]
        for beam, scored in zip(TEST, scores, strict=True)
    ]
    assert np.mean(right) >= 0.9  # chance is a third


@pytest.mark.parametrize("name", SYSTEMS)
def test_scores_are_finite_and_ignore_the_batch(trained, name):
    model = Model(trained(name), "fp32")
    together = model.score(AWKWARD)
    assert [len(each.candidates) for each in together] == [4, 2, 1, 2, 3, 3, 3]
    assert all(0 <= value <= 1 for value in numbers(together))
    assert together[0].candidates[0] == together[0].candidates[3]
    assert numbers(model.score(AWKWARD[::-1])[::-1]) == pytest.approx(numbers(together), abs=1e-5)
    for beam, scored in zip(AWKWARD, together, strict=True):
        alone = model.score([beam._replace(candidates=(each,)) for each in beam.candidates[:1]])
        assert alone[0].candidates[0] == pytest.approx(scored.candidates[0], abs=1e-5)


@pytest.mark.parametrize("name", ["nqe-rr", "nqe-cc", "lstm", "bilstm-joint"])
def test_the_end_of_a_long_sentence_is_read(train, name):
    folder = train(name, BRIEF, {"pretraining": {"max_updates": 2}} if "nqe" in name else {})
    long = "The cat sees " * 200
    (scores,) = Model(folder, "fp32").score([unlabelled(long, long + "snow", long + "dog")])
    assert scores.candidates[0] != scores.candidates[1]
    assert [len(tokens) for tokens in scores.text_tokens] in ([], [602, 602])


@pytest.mark.parametrize("name", ["nqe-rc", "nqe-cr", "lstm", "bilstm-joint"])
def test_the_default_optimizers_run_in_bf16_and_what_is_loaded_is_what_was_trained(
    train, name, monkeypatch
):
    kind = SYSTEMS[name][0]
    scorer, seen = resolve_name(SCORERS[kind].scorer), []
    score = scorer.score

    def spy(self, beams):
        seen.append((self.compute.precision, beams, score(self, beams)))
        return seen[-1][-1]

    monkeypatch.setattr(scorer, "score", spy)
    brief = {"max_updates": 3, "precision": "auto", "optimizer": "adadelta", "learning_rate": 1}
    stages = ["training", "pretraining"] if kind == "nqe" else ["training"]
    folder = train(name, dict.fromkeys(stages, brief))
    ((precision, beams, expected),) = seen
    assert Model(folder, precision).score(beams) == expected
    assert all(map(math.isfinite, numbers(expected)))
    assert {path.suffix for path in folder.iterdir()} == {".json", ".safetensors"}


@pytest.mark.parametrize("architecture", [R, C])
def test_the_predictor_sees_all_but_the_word_that_it_predicts(architecture):
    words, text = Words("abcdefz"), list("abcde")
    torch.manual_seed(0)
    predictor = Predictor(NQESettings(predictor=architecture, **NQE_SIZES), len(words)).eval()

    def vectors(source, text):
        return predictor(Pairs([pair(words, source, " ".join(text))], CPU))

    before = vectors("a b f", text)
    for place in range(len(text)):
        moved = (vectors("a b f", [*text[:place], "z", *text[place + 1 :]]) != before).any(1)
        assert moved.tolist() == [slot != place for slot in range(len(text) + 1)]
    assert (vectors("a b z", text) != before).any(1).all()


def test_attention_in_parts_is_attention_at_once(trained, monkeypatch):
    model = Model(trained("nqe-rr"), "fp32")
    whole = numbers(model.score(TEST))
    monkeypatch.setattr(predictor_module, "ATTENTION_VALUES", {"cpu": 1, "cuda": 1})
    assert numbers(model.score(TEST)) == pytest.approx(whole, abs=1e-5)


@pytest.mark.parametrize("name", STARTS)
def test_estimators_share_a_predictor_that_learnt_and_stays_frozen(trained, name):
    ours, theirs = (trained(each) for each in (name, STARTS[name]))
    weights = (read_tensors(folder / "predictor.safetensors") for folder in (ours, theirs))
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    first, second = read_history(ours)
    assert (first, second.stage) == (read_history(theirs)[0], "estimator")
    # Without reading the source, three words of about seven could only be guessed: -0.6.
    assert first.dev_scores[-1] > -0.3


@pytest.mark.parametrize(
    ("name", "start", "cause"),
    [
        ("nqe-cc", "nqe-rr", "another kind or size"),
        ("nqe-rr", "lstm", "not an NQE's folder"),
        ("lstm", "nqe-rr", "not an LSTM detector's folder"),
        ("lstm", "bilstm-attn", "another kind or size"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(train, trained, name, start, cause):
    with pytest.raises(InputError, match=cause):
        train(name, start=trained(start))


def test_a_predictor_with_nothing_short_enough_says_so(train):
    with pytest.raises(InputError, match="max_words"):
        train("nqe-rr", {"max_words": 2})


@pytest.mark.parametrize("name", ["lstm", "bilstm-joint"])
@pytest.mark.parametrize("side", ["source", "hypothesis"])
def test_a_detector_finds_the_wrong_tokens(trained, name, side):
    assert token_metrics.detection(TEST, Model(trained(name)).score(TEST), side).f > 0.95


def untrained(**settings):
    settings = LSTMSettings(**LSTM_SIZES, **settings)
    torch.manual_seed(0)
    detector = Detector(settings, Words(["owls", "hunt"]), Words([]), Words("owlshunt"))
    forms = Forms(detector.words, detector.characters)
    return DetectorTask(detector.network.eval(), settings, forms)


def loss_of(task, *beams):
    return task.loss([task.example(beam) for beam in beams], CPU, None).total.item()


@pytest.mark.parametrize(("variant", "differs"), [("attn", False), ("joint", True)])
def test_only_attn_is_blind_to_where_the_error_is(variant, differs):
    first, second, clean = (
        loss_of(untrained(variant=variant), tiny.labelled_beam("owl hunts", [""], [reference]))
        for reference in ("owls hunts", "owl hunt", "owl hunts")
    )
    assert (first != second) == differs
    assert first != clean


def test_the_joint_loss_is_the_sum_of_its_terms():
    task = untrained(variant="joint", lm_weight=0, character_lm_weight=0)
    beam = tiny.labelled_beam("owls hunts", [""], ["owls hunt"])
    reading = task.model(Batch([task.forms.encode(beam.source)], task.forms, CPU))
    a, (y,) = reading.tokens.sigmoid().tolist(), reading.sentences.sigmoid().tolist()
    tokens = a[0] ** 2 + (a[1] - 1) ** 2 + a[2] ** 2
    expected = (y - 1) ** 2 + 0.01 * (min(a) ** 2 + (max(a) - 1) ** 2) + tokens
    assert loss_of(task, beam) == pytest.approx(expected)
    assert loss_of(task, beam, TEST[0]) == pytest.approx(expected + loss_of(task, TEST[0]))


def test_glove_starts_known_words_and_adds_others(train, tmp_path):
    glove = tmp_path / "glove.txt"
    glove.write_text(
        "".join(f"{w}{f' {n}' * 16}\n" for n, w in enumerate(["owl", "elk", "yak"], 1))
    )
    folder = train("lstm", BRIEF, {"glove": str(glove), "glove_words": 1})
    glove.unlink()
    detector = Model(folder, "fp32").scorer
    owl = detector.network.words.weight[detector.words.id_of("owl")]
    assert owl.tolist() == pytest.approx([1] * 16, abs=0.05)
    assert detector.network.fixed.tolist() == [[2] * 16]
    beam = unlabelled("", "The elk", "The yak")
    elk, yak = detector.score([beam])[0].candidates
    detector.network.fixed.zero_()
    after = detector.score([beam])[0].candidates
    assert (after[0] != elk, after[1] == yak) == (True, True)
