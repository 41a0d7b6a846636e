import json

import pytest

from gecrank.cli.main import main
from gecrank.formats.attention import read_attention
from gecrank.formats.candidates import write_beams
from gecrank.pipeline.model import Model
from tests import tiny

BEAMS = tiny.beams(12)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    home = tmp_path_factory.mktemp("attend")
    write_beams(home / "train.parquet", BEAMS)
    settings = [f"--set=model={tiny.model('bert', window=64)}", "--set=training.max_updates=1"]
    files = [f"--train={home / 'train.parquet'}", f"--out={home / 'model'}"]
    assert main(["train", "vernet", *files, *settings]) == 0
    return home / "model"


def attend(cli, model, beams, folder):
    write_beams(folder / "beams.parquet", beams)
    return cli("attend", folder / "beams.parquet", "--model", model, "--out", folder / "out.json")


def test_the_weights_are_those_of_the_first_word_that_vernets_choice_changes(cli, model, tmp_path):
    assert attend(cli, model, BEAMS, tmp_path).status == 0
    sentences, vernet = read_attention(tmp_path / "out.json"), Model(model).scorer
    assert len(sentences) == 3
    for shown in sentences:
        beam, chosen = BEAMS[shown.sentence_id], shown.nodes[shown.node]
        assert chosen.score == max(node.score for node in shown.nodes)
        assert shown.query == beam.candidates[shown.node].edits[0].start
        weights = vernet.attention(beam)
        for place, node in enumerate(shown.nodes):
            assert node.text[:-1] == beam.candidates[place].text.split()
            assert node.gamma == pytest.approx(weights.gamma[place])
            slot = len(beam.source.split()) + 1 + shown.query
            assert node.alpha == pytest.approx(weights.alpha[shown.node][place][slot].tolist())


def test_sentences_with_nothing_to_show_are_passed_over(cli, model, tmp_path):
    spelt_out = "incomprehensibilities " * 5
    beams = [
        tiny.labelled_beam("The owl sees .", ["The owl sees ."], sentence_id=0),
        tiny.labelled_beam("The owl see .", ["", "The owl sees ."], sentence_id=1),
        tiny.labelled_beam(f"{spelt_out}.", [f"{spelt_out}!", f"{spelt_out}?"], sentence_id=2),
    ]
    assert attend(cli, model, beams, tmp_path).status == 0
    assert read_attention(tmp_path / "out.json") == []


def test_another_kind_of_scorer_is_refused(cli, tmp_path):
    (tmp_path / "btr").mkdir()
    manifest = {"kind": "btr", "settings": {}, "seed": 1}
    (tmp_path / "btr/scorer.json").write_text(json.dumps(manifest))
    assert "only vernet" in attend(cli, tmp_path / "btr", BEAMS, tmp_path).refusal()
    assert not (tmp_path / "out.json").exists()
