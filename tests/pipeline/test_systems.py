"""Training, tuning and applying a system without the workflow."""

import json
import shutil
import subprocess
import sys

import pytest

import gecrank
from gecrank.cli.main import main
from gecrank.formats.candidates import write_beams
from gecrank.formats.records import Candidate
from gecrank.formats.text import read_sentences, write_lines
from tests import tiny


def succeed(*arguments):
    assert main([str(argument) for argument in arguments]) == 0


def longer(count, seed, k):
    """Beams of the tiny task, filled up to `k` candidates by ones with a stray word."""
    beams = []
    for beam in tiny.beams(count, seed, 3):
        texts = [each.text for each in beam.candidates]
        texts += [f"{word} {text}" for word in ("of", "to", "and") for text in texts]
        beams.append(tiny.labelled_beam(beam.source, texts[:k], beam.references, beam.sentence_id))
    return beams


def bare(beams, scored=True):
    """The beams as `import` gives them."""
    kept = 4 if scored else 1
    return [
        type(beam)(*beam[:2], tuple(Candidate(*each[:kept]) for each in beam.candidates))
        for beam in beams
    ]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("systems")
    write_beams(folder / "train", longer(300, 1, 5))
    dev = longer(120, 2, 5)
    write_beams(folder / "dev", dev)
    write_beams(folder / "unscored", bare(dev, scored=False))
    write_lines(folder / "ref", (beam.references[0] for beam in dev))
    succeed(
        *("train", "vernet", "--train", folder / "train", "--out", folder / "vernet"),
        *(
            "--set",
            f"model={tiny.model('bert', dropout=0)}",
            "--set",
            "training.learning_rate=3e-3",
        ),
        *("--set", "training={max_updates: 120, update_examples: 8}"),
    )
    scorer = f"vernet={folder / 'vernet'}"
    succeed(
        "tune", folder / "dev", "--scorer", scorer, "--metric", "m2", "--out", folder / "system"
    )
    return folder


def exact_share(path, beams):
    pairs = zip(read_sentences(path), beams, strict=True)
    return sum(text == beam.references[0] for text, beam in pairs) / len(beams)


def test_a_system_tuned_on_five_candidates_corrects_twelve(files, tmp_path):
    beams = longer(60, 3, 12)
    write_beams(tmp_path / "new", bare(beams))
    succeed("rerank", tmp_path / "new", "--system", files / "system", "--out", tmp_path / "ours")
    succeed("rerank", tmp_path / "new", "--selector", "top", "--out", tmp_path / "top")
    assert exact_share(tmp_path / "ours", beams) > exact_share(tmp_path / "top", beams) + 0.2


def test_a_missing_feature_names_tune_and_tune_mends_it(files, cli, tmp_path):
    rerank = ("rerank", files / "unscored", "--out", tmp_path / "out", "--system")
    assert "gecrank tune" in cli(*rerank, files / "system").refusal()
    assert not (tmp_path / "out").exists()

    refit = ("--system", files / "system", "--out", tmp_path / "refit")
    succeed("tune", files / "unscored", "--ref", files / "ref", *refit)
    assert json.loads((tmp_path / "refit/system.json").read_text())["metric"] == "m2"
    weights = "scorers/vernet/model.safetensors"
    assert (tmp_path / "refit" / weights).read_bytes() == (files / "system" / weights).read_bytes()
    assert cli(*rerank, tmp_path / "refit").status == 0


def test_the_kept_edits_of_an_explanation_give_the_output(files, tmp_path):
    outputs = ("--out", tmp_path / "out", "--explain", tmp_path / "why")
    succeed("rerank", files / "dev", "--system", files / "system", *outputs)
    edits = [json.loads(line) for line in (tmp_path / "why").read_text().splitlines()]
    assert all(0 <= edit["probability"] <= 1 and edit["type"] for edit in edits)
    assert {edit["kept"] for edit in edits} == {True, False}
    texts = [beam.source.split() for beam in longer(120, 2, 5)]
    for edit in sorted(edits, key=lambda edit: (-edit["start"], -edit["end"])):
        if edit["kept"]:
            texts[edit["sentence_id"]][edit["start"] : edit["end"]] = edit["correction"].split()
    assert [" ".join(text) for text in texts] == read_sentences(tmp_path / "out")


def test_scores_of_other_candidates_are_refused(files, cli, tmp_path):
    write_beams(tmp_path / "other", longer(120, 9, 5))
    succeed("score", tmp_path / "other", "--model", files / "vernet", "--out", tmp_path / "scores")
    stored = ("--scores", f"vernet={tmp_path / 'scores'}", "--out", tmp_path / "out")
    refusal = cli("rerank", files / "dev", "--system", files / "system", *stored).refusal()
    assert "scores of other candidates" in refusal


def test_scores_of_another_model_are_refused(files, cli, tmp_path):
    brief = ("--set", f"model={tiny.model('bert')}", "--set", "training.max_updates=1")
    succeed("train", "vernet", "--train", files / "dev", *brief, "--out", tmp_path / "other")

    def rerank_with_scores_of(model):
        succeed("score", files / "dev", "--model", model, "--out", tmp_path / "scores")
        stored = ("--scores", f"vernet={tmp_path / 'scores'}", "--out", tmp_path / "out")
        return cli("rerank", files / "dev", "--system", files / "system", *stored)

    assert "scores of another model" in rerank_with_scores_of(tmp_path / "other").refusal()
    assert rerank_with_scores_of(files / "vernet").status == 0


def test_a_newer_system_is_refused(files, tmp_path):
    folder = shutil.copytree(files / "system", tmp_path / "newer")
    (folder / "system.json").write_text('{"format": 2, "unheard_of": true}')
    with pytest.raises(gecrank.InputError, match="format version 2"):
        gecrank.load(folder)


def test_nothing_of_the_users_is_overwritten(files, cli, tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    assert "not written by" in cli("tune", "--selector", "vote", "--out", tmp_path).refusal()
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]
    for out in (files / "dev", files / "system/system.json"):
        rerank = ("rerank", files / "dev", "--system", files / "system", "--out", out)
        assert "would overwrite" in cli(*rerank).refusal()


def test_tuning_needs_gold(files, cli, tmp_path):
    assert "no gold" in cli("tune", files / "unscored", "--out", tmp_path / "new").refusal()


def test_python_prepares_candidates_as_import_does(tmp_path):
    succeed("tune", "--selector", "top", "--out", tmp_path / "top")
    system = gecrank.load(tmp_path / "top")
    source = ["The well-known owl hunt ."]
    assert system.rerank(source, [["The well - known owl hun@@ ts ."]]) == [
        "The well-known owl hunts ."
    ]
    with pytest.raises(gecrank.InputError, match="tokenize=True"):
        system.rerank(source, [["The well-known owl hunts."]])
    assert system.rerank(source, [["The well-known owl hunts."]], tokenize=True) == [
        "The well-known owl hunts ."
    ]


def test_two_processes_train_one_model(files, tmp_path):
    settings = ["--set", f"model={tiny.model('bert')}", "--set", "training.max_updates=2"]
    command = ["train", "vernet", "--train", files / "dev", *settings, "--processes", "2"]
    subprocess.run([sys.executable, "-m", "gecrank", *command, "--out", tmp_path / "m"], check=True)
    assert '"processes": 2' in (tmp_path / "m/history.json").read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
