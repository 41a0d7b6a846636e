"""BERT-fuse."""

import shutil

import pytest
import torch

from gecrank import InputError
from gecrank.formats.candidates import read_beams
from gecrank.formats.corpus import write_corpus
from gecrank.generation.fusion_codec import ENCODER, open_codec
from gecrank.generation.generator import Generator
from gecrank.generation.settings import Framing
from gecrank.generation.torch_search import TorchSearch, load_network
from gecrank.modeling.devices import Compute
from gecrank.modeling.encoder import Encoder
from gecrank.pipeline.experiment import load_experiment
from gecrank.pipeline.jobs import Jobs
from gecrank.report.published import Published
from tests import tiny
from tests.generation import correctors
from tests.workflow.project import ROOT

CPU = torch.device("cpu")


def encoder():
    return tiny.model("bert", window=16, width=48)


def fresh(fused=True, drop_net=0):
    folder = correctors.random_model("t5")
    return load_network(folder, open_codec(folder, Framing(), fused and encoder()), drop_net)


@pytest.fixture(scope="module")
def fused():
    return correctors.trained(fuse=str(encoder()))


def test_it_learns_and_leaves_the_encoder_as_it_was(fused):
    dev = correctors.sentences(40, seed=1)
    beams = Generator.load(fused).generate([each.source for each in dev], k=2)
    assert correctors.accuracy(dev, [beam[0].text for beam in beams]) >= 0.9
    before, after = (Encoder.load(each).state_dict() for each in (encoder(), fused / ENCODER))
    assert all(torch.equal(before[name], after[name]) for name in before)


def test_before_training_it_is_the_plain_generator():
    totals = []
    for network in fresh(), fresh(fused=False):
        pair = [network.codec.source("The owl see .")], [network.codec.target("The owl sees .")]
        totals.append(TorchSearch(network, CPU).log_probs(*pair))
    assert totals[0] == pytest.approx(totals[1], rel=1e-5)


def test_the_search_agrees_with_training_whatever_the_batch(fused):
    generator = Generator.load(fused)
    texts = [each.source for each in correctors.sentences(6)] + ["The owl see snow . " * 4]
    sources = list(map(generator.codec.source, texts))
    for index, found in generator.search.search(sources, 3):
        alone = generator.search.log_probs([sources[index]] * 3, [each.pieces for each in found])
        assert [each.log_prob for each in found] == pytest.approx(alone, abs=1e-3)


def test_every_layer_reads_the_encoder(fused):
    network = load_network(fused, open_codec(fused, Framing()))
    pair = [network.codec.source("The owl see .")], [network.codec.target("The cat sees .")]
    search, totals = TorchSearch(network, CPU), set()
    for twin in network.model.twins:
        totals.update(search.log_probs(*pair))
        torch.nn.init.zeros_(twin.v.weight)
    assert len(totals | set(search.log_probs(*pair))) == 5


@pytest.mark.parametrize(("drop_net", "is_random"), [(0, False), (1, True)])
def test_drop_net_is_the_only_noise_that_fusion_adds(drop_net, is_random):
    network = fresh(drop_net=drop_net)
    network.model.train()
    pair = [network.codec.source("The owl see .")], [network.codec.target("The owl sees .")]
    torch.manual_seed(0)
    losses = {network.losses(*pair, Compute(CPU, "fp32")).sum().item() for _ in range(6)}
    assert (len(losses) > 1) == is_random


def test_the_commands_make_a_folder_that_stands_alone(cli, tmp_path):
    own = shutil.copytree(encoder(), tmp_path / "encoder")
    write_corpus(tmp_path / "train.parquet", correctors.sentences(8))
    corpus, start = tmp_path / "train.parquet", correctors.trained()
    options = "--set", f"fuse={own}", "--set", "training.max_updates=2", "--start", start
    options += "--train", corpus, "--dev", corpus, "--out", tmp_path / "fused"
    assert cli("train", "generator", *options).status == 0
    shutil.rmtree(own)
    (tmp_path / "in.txt").write_text("The owl see bread .\n\n" + "The cat see snow . " * 30 + "\n")
    options = "--model", tmp_path / "fused", "--out", tmp_path / "out.parquet"
    assert cli("generate", tmp_path / "in.txt", *options).status == 0
    first, _, _ = read_beams(tmp_path / "out.parquet")
    assert first.candidates[0].text == "The owl sees bread ."


def test_what_cannot_be_fused_is_refused(fused):
    with pytest.raises(InputError, match="only T5 and mT5"):
        open_codec(correctors.random_model("bart"), Framing(), encoder())
    with pytest.raises(InputError, match="already has an encoder"):
        open_codec(fused, Framing(), encoder())


def test_the_workflow_trains_the_detector_and_the_generator_first():
    experiment = load_experiment(ROOT, {"experiment": "paper"})
    command = Jobs(experiment).train_generator("bert-fuse-ged", "all")
    detector = experiment.layout.model("bert-ged-src", 1)
    assert {detector, experiment.layout.generator("t5", "all")} <= set(command.files)
    assert command.arguments[-1] == f'--set=fuse="{detector}"'


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"generators": {"bert-fuse-ged": {"fuse": "lstm"}}}, "unknown bert-ged scorer 'lstm'"),
        ({"generators": {"bert-fuse-ged": {"start": "bert-fuse-ged"}}}, "unknown trained gen"),
        ({"scorers": {"vernet": {"candidates": "fused"}}}, "saw every fold"),
        ({"scorers": {"bert-lm": {"train": ["fce-train"]}}}, "learns nothing"),
    ],
)
def test_a_config_that_cannot_work_is_refused(override, message):
    with pytest.raises(InputError, match=message):
        load_experiment(ROOT, {"experiment": "paper", **override})


@pytest.mark.parametrize("table", [*(("VERNet", n) for n in range(3, 7)), ("BTR", 2)])
def test_the_paper_experiment_has_every_published_figure(table):
    experiment = load_experiment(ROOT, {"experiment": "paper"})
    for entry in Published(*table).entries:
        if entry.system and not entry.system.startswith("@"):
            splits = {key.split.removesuffix("-cleaned") for key in entry.figures}
            assert splits <= set(experiment.tests(entry.system)), entry.system
