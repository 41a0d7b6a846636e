import json
import math
import shutil
from itertools import chain

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.plain.vernet import PlainVERNet
from gecrank.formats.candidates import write_beams
from gecrank.formats.records import Beam, Candidate
from gecrank.modeling import devices
from gecrank.modeling.devices import Compute
from gecrank.modeling.encoder import Encoder
from gecrank.modeling.history import read_history
from gecrank.modeling.settings import Job, Training
from gecrank.modeling.vocabulary import Vocabulary
from gecrank.runtime.errors import InputError
from gecrank.scorers import token_metrics
from gecrank.scorers.base import TrainingData
from gecrank.scorers.vernet import network as network_module
from gecrank.scorers.vernet import scorer as scorer_module
from gecrank.scorers.vernet.network import Network
from gecrank.scorers.vernet.scorer import VERNet
from gecrank.scorers.vernet.settings import VERNetSettings
from gecrank.scorers.vernet.task import VERNetTask
from gecrank.scorers.windows import aligned_windows
from tests import tiny

CPU = Compute(torch.device("cpu"), "fp32")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

BEAMS = [
    tiny.labelled_beam(
        "The owl do n't see bread",
        [
            "The owl does n't see bread .",
            "The owl do n't see bread",
            "The owl does n't see bread .",
        ],
        ["The owl does n't see bread .", "The owls do n't see the bread"],
    ),
    tiny.labelled_beam("Snow", ["", "Snow .", "The snow"], ["Snow .", "Snow"]),
    tiny.labelled_beam(
        "The fox like an water today .",
        ["The fox likes water .", "The fox like water today .", "Foxes like an water today ."],
        ["The fox likes water today .", "The fox likes water today ."],
    ),
]
BEAMS = [beam._replace(sentence_id=number) for number, beam in enumerate(BEAMS)]


def untrained(kind="bert", compute=CPU, **settings):
    settings, folder = VERNetSettings(**settings), tiny.model(kind)
    torch.manual_seed(0)
    network = Network(Encoder.load(folder), settings.interaction_matrix)
    # Smaller states spread α over many pieces, where a wrong mask shows.
    network.encoder.layers[-1].down_norm.weight.data *= 0.4
    return VERNet(network.to(compute.device).eval(), Vocabulary(folder), settings, compute)


def plain_twin(scorer, kind="bert"):
    plain = PlainVERNet(tiny.model(kind), scorer.network.head.state_dict(), side=30)
    plain.encoder.encoder.layer[-1].output.LayerNorm.weight.data *= 0.4
    return plain


def unlabelled(source, *texts):
    return Beam(0, source, tuple(map(Candidate, texts)))


def numbers(scores):
    return [
        value
        for each in scores
        for value in chain(each.candidates, *each.source_tokens, *each.text_tokens)
    ]


def loss_of(scorer, beams):
    examples = [example for beam in beams for example in scorer.examples(beam)]
    with scorer.compute.autocast():
        total, count = VERNetTask(scorer.network, scorer.builder.opening).loss(
            examples, scorer.compute, None
        )
    return total / count


def train(folder, beams, dev=(), start=None, model=None, **training):
    write_beams(folder / "train.parquet", beams)
    settings = VERNetSettings(model=str(model or tiny.model("bert")), training=Training(**training))
    data = TrainingData([folder / "train.parquet"], dev, token_metrics.dev_score, start)
    (folder / "model").mkdir()
    VERNet.train(settings, data, Job(1, folder / "checkpoints"), folder / "model")
    return folder / "model", settings


@pytest.mark.parametrize(
    ("kind", "matrix"), [*((kind, False) for kind in tiny.ENCODERS), ("bert", True)]
)
def test_scores_follow_the_equations(kind, matrix):
    scorer = untrained(kind, interaction_matrix=matrix)
    expected = numbers(plain_twin(scorer, kind).score(BEAMS))
    assert numbers(scorer.score(BEAMS)) == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("kind", ["bert", "electra", "roberta"])
def test_gradients_follow_the_equations_averaged_over_annotators(kind):
    scorer = untrained(kind)
    plain = plain_twin(scorer, kind)
    ours, theirs = loss_of(scorer, BEAMS), (plain.loss(BEAMS, 0) + plain.loss(BEAMS, 1)) / 2
    (ours + theirs).backward()
    assert ours.item() == pytest.approx(theirs.item(), abs=1e-6)
    encoder = scorer.network.encoder
    for name, parts in encoder.hub_names():
        expected = torch.cat([plain.encoder.get_parameter(part).grad for part in parts])
        torch.testing.assert_close(encoder.get_parameter(name).grad, expected, atol=1e-6, rtol=1e-3)
    for name, parameter in scorer.network.head.named_parameters():
        expected = plain.get_parameter(name).grad
        torch.testing.assert_close(parameter.grad, expected, atol=1e-8, rtol=1e-3)


def test_attention_follows_the_equations():
    scorer, beam = untrained(), BEAMS[0]
    plain = plain_twin(scorer)
    batch = plain.batch([beam])
    _, gamma, alphas = plain(batch)
    found = scorer.attention(beam)
    assert found.gamma == pytest.approx(gamma[0].tolist(), abs=1e-6)
    starts = [np.flatnonzero(labels < 2) for labels in batch.labels[0]]
    for reader, read in np.ndindex(3, 3):
        pieces = alphas[reader][0, read].detach().numpy()[starts[reader]]
        expected = np.add.reduceat(pieces, starts[read], axis=1)
        np.testing.assert_allclose(found.alpha[reader][read], expected, atol=1e-6)
    assert found.alpha[0][1].shape == (7 + 8, 7 + 7)


def test_padding_order_and_batch_limits_change_no_score(monkeypatch):
    scorer = untrained()
    many = unlabelled("The cat", *(f"The cat sees {number}" for number in range(12)))
    beams = [*BEAMS, unlabelled("The dog", "The dogs"), many, *tiny.beams(4, k=2)]
    alone = pytest.approx(numbers(scorer.score([beam])[0] for beam in beams), abs=2e-6)
    assert numbers(scorer.score(beams)) == alone
    assert numbers(scorer.score(beams[::-1])[::-1]) == alone
    monkeypatch.setattr(scorer_module, "GROUP", 3)
    monkeypatch.setattr(network_module, "MAX_ATTENTION", 500)
    monkeypatch.setattr(devices, "CPU_BATCH_TOKENS", 100)
    assert numbers(scorer.score(beams)) == alone
    assert scorer.score([]) == []


def test_a_candidate_is_rated_in_the_light_of_the_others_but_not_their_order():
    scorer = untrained()
    source, texts = "The owl see", ["The owl sees", "The owls see", "The fox"]
    forward, backward, fewer = scorer.score(
        [unlabelled(source, *each) for each in (texts, texts[::-1], texts[:2])]
    )
    assert forward.candidates == pytest.approx(backward.candidates[::-1], abs=1e-6)
    assert abs(forward.candidates[0] - fewer.candidates[0]) > 1e-4


odd_words = st.sampled_from(["owl", "n't", "[SEP]", "</s>", "<pad>", "\u200b", "\u0301", "語", "ї"])
odd_texts = st.lists(odd_words | st.just("x" * 40), max_size=8).map(" ".join)


@pytest.mark.parametrize("kind", ["bert-uncased", "roberta"])
def test_every_token_of_any_text_gets_one_score(kind):
    scorer = untrained(kind, window=48)

    @given(odd_texts, st.lists(odd_texts, min_size=1, max_size=3))
    def check(source, texts):
        (scores,) = scorer.score([unlabelled(source, *texts)])
        assert [len(each) for each in scores.text_tokens] == [len(t.split()) + 1 for t in texts]
        assert {len(each) for each in scores.source_tokens} == {len(source.split()) + 1}
        assert all(0 < value < 1 for value in numbers([scores]))

    check()


def test_a_long_sentence_is_read_to_its_end():
    scorer = untrained()
    start = "The owl sees the fox and " * 100
    beam = unlabelled(
        f"{start}the cat like snow .",
        *(f"{start}the cat {verb} snow ." for verb in ("likes", "like")),
    )
    (scores,) = scorer.score([beam])
    first, second = scores.text_tokens
    assert len(first) == len(second) == 606
    assert first[:100] == pytest.approx(second[:100], abs=1e-6)
    assert abs(first[602] - second[602]) > 1e-3
    assert scores.candidates[0] != scores.candidates[1]
    with pytest.raises(InputError, match="too long to show"):
        scorer.attention(beam)


def test_windows_train_on_each_piece_once():
    def count(scorer):
        examples = scorer.examples(BEAMS[0])
        task = VERNetTask(scorer.network, scorer.builder.opening)
        return len(examples), task.loss(examples, CPU, None).count

    (one, whole), (several, cut) = count(untrained()), count(untrained(window=16))
    assert one == 1 < several
    assert whole == cut


def test_a_window_without_a_words_start_still_runs(monkeypatch):
    monkeypatch.setattr(devices, "CPU_BATCH_TOKENS", 1)
    (scores,) = untrained(window=16).score([unlabelled("x" * 60, "y" * 50)])
    assert [len(each) for each in scores.text_tokens] == [2]


@given(
    st.lists(st.lists(st.integers(0, 4), max_size=40), min_size=2, max_size=4), st.integers(2, 30)
)
def test_windows_tile_every_side_and_fit(sides, room):
    windows = list(aligned_windows(sides, room))
    for number, side in enumerate(sides):
        assert [place for spans in windows for place in spans[number]] == list(range(len(side)))
    assert all(len(source) + max(map(len, texts)) <= room for source, *texts in windows)


def test_windows_are_cut_at_matching_places():
    source = list(range(20))
    assert list(aligned_windows([source, source[6:]], 20)) == [
        [range(10), range(4)],
        [range(10, 20), range(4, 14)],
    ]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, dev = tmp_path_factory.mktemp("vernet"), tiny.beams(40, seed=1)
    options = {"learning_rate": 5e-3, "update_examples": 8, "dev_every": 40, "precision": "fp32"}
    return *train(folder, tiny.beams(320), dev, epochs=3, **options), dev


def test_it_learns_to_pick_the_right_candidate(trained):
    folder, settings, _ = trained
    beams = tiny.beams(60, seed=2)
    scores = VERNet.load(folder, settings).score(beams)
    chosen = [
        b.candidates[np.argmax(s.candidates)].text for b, s in zip(beams, scores, strict=True)
    ]
    assert chosen == [beam.references[0] for beam in beams]
    assert token_metrics.detection(beams, scores, "source").f > 0.95


def test_saving_and_loading_change_no_score(tmp_path):
    seen = []

    def dev_score(_, scores):
        seen.append(scores)
        return -len(seen)

    write_beams(tmp_path / "train.parquet", BEAMS)
    training = Training(max_updates=2, dev_every=1, learning_rate=0.01, precision="fp32")
    model = str(tiny.model("electra"))
    settings = VERNetSettings(model=model, interaction_matrix=True, training=training)
    data = TrainingData([tmp_path / "train.parquet"], BEAMS, dev_score)
    (out := tmp_path / "model").mkdir()
    VERNet.train(settings, data, Job(1, tmp_path / "checkpoints"), out)
    loaded = numbers(VERNet.load(out, settings, "fp32").score(BEAMS))
    assert loaded == pytest.approx(numbers(seen[0]), abs=1e-6)
    assert loaded != pytest.approx(numbers(seen[1]), abs=1e-3)
    assert json.loads((out / "origin.json").read_text())["name"] == model
    assert not list(out.glob("*.bin"))


@pytest.mark.skipif(torch.cuda.is_available(), reason="exact only on the CPU")
def test_an_interrupted_training_ends_with_the_same_weights(tmp_path):
    write_beams(tmp_path / "train.parquet", tiny.beams(8))
    training = Training(update_examples=4, dev_every=1, learning_rate=0.01)
    settings = VERNetSettings(model=str(tiny.model("bert")), training=training)

    def run(name, dev_scores):
        data = TrainingData([tmp_path / "train.parquet"], BEAMS, lambda *_: dev_scores.pop(0))
        (out := tmp_path / name).mkdir(exist_ok=True)
        VERNet.train(settings, data, Job(1, tmp_path / f"{name}-checkpoints"), out)
        return [(out / file).read_bytes() for file in ("model.safetensors", "head.safetensors")]

    with pytest.raises(IndexError):
        run("broken", [1, 2])
    assert run("broken", [3, 4]) == run("whole", [1, 2, 3, 4])


def test_bf16_scores_are_close(trained):
    folder, settings, dev = trained
    exact, rough = (numbers(VERNet.load(folder, settings, p).score(dev)) for p in ("fp32", "bf16"))
    assert rough == pytest.approx(exact, abs=0.03)


def test_training_can_start_from_a_trained_model(trained, tmp_path):
    folder, _ = train(tmp_path, tiny.beams(8), start=trained[0], max_updates=1)
    assert read_history(folder)[0].loss[0] < read_history(trained[0])[0].loss[0] / 5


def test_unlabelled_beams_and_foreign_text_are_refused(tmp_path):
    with pytest.raises(InputError, match="sentence 0 lacks labels"):
        train(tmp_path, [unlabelled("The owl", "The owls")])
    (tmp_path / "uk").mkdir()
    text = "Сова бачить хліб і воду сьогодні ."
    latin = tiny.model("bert", alphabet=tiny.LATIN)
    with pytest.raises(InputError, match="cannot spell 86%"):
        train(tmp_path / "uk", [tiny.labelled_beam(text, [text], [text])], model=latin)


@pytest.mark.parametrize(
    "name", ["head.safetensors", "model.safetensors", "tokenizer.json", "config.json"]
)
def test_a_damaged_file_is_named(trained, tmp_path, name):
    folder = shutil.copytree(trained[0], tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    with pytest.raises(InputError, match=name):
        VERNet.load(folder, trained[1])


@needs_gpu
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("bf16", 0.03)])
def test_a_gpu_gives_the_cpus_scores_and_gradients(precision, tolerance):
    ours, reference = untrained(compute=devices.for_training(precision)), untrained()
    assert numbers(ours.score(BEAMS)) == pytest.approx(
        numbers(reference.score(BEAMS)), abs=tolerance
    )
    gradients = []
    for scorer in (ours, reference):
        loss_of(scorer, BEAMS).backward()
        gradients.append(torch.cat([p.grad.flatten().cpu() for p in scorer.network.parameters()]))
    assert (gradients[0] - gradients[1]).norm() < 2 * tolerance * gradients[1].norm()


@needs_gpu
def test_the_loss_never_waits_for_the_gpu():
    scorer = untrained(compute=devices.for_training())
    loss_of(scorer, BEAMS).backward()
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = loss_of(scorer, BEAMS)
        loss.backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert math.isfinite(loss.item())
