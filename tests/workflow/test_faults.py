"""Kills, shards and a missing network change no result."""

import json
import os
import re
import signal
import time
from itertools import pairwise
from pathlib import Path

import pytest

from gecrank.formats.candidates import read_beams
from gecrank.formats.results import read_results
from gecrank.formats.scores import read_scores
from gecrank.formats.text import read_sentences, write_lines
from gecrank.pipeline.layers import merged
from tests.workflow.project import Project

RESHARDED = {"gpus": 1, "corpora": {"train": {"shards": 1}, "test": {"shards": 2}}}


def kill_when(process, has_happened):
    while not has_happened():
        assert process.poll() is None, process.stdout.read()[-6000:]
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


@pytest.fixture(scope="module")
def troubled(finished, tmp_path_factory):
    """The same experiment from clean: sharded otherwise, offline, and killed twice."""
    project = Project(tmp_path_factory.mktemp("troubled"), merged(finished.config, RESHARDED))
    project.run("fetch")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REFUSE_NETWORK", "1")
        for unfinished in ("generators/t5/.partial-*", "labels/main/*/.partial-*"):
            kill_when(project.start(), lambda at=unfinished: any(project.results.glob(at)))
            project.run("--unlock")
        project.run()
    return project


def test_outputs_and_metrics_are_identical(finished, troubled):
    outputs = list(finished.results.glob("**/outputs/*/*.txt"))
    assert len(outputs) == 8
    for path in outputs:
        twin = troubled.results / path.relative_to(finished.results)
        assert twin.read_bytes() == path.read_bytes(), path
    first, second = (read_results(run.results / "metrics.parquet") for run in (finished, troubled))
    assert first == second


def test_weights_are_identical(finished, troubled):
    weights = [
        path.relative_to(finished.results)
        for stage in ("generators", "models")
        for path in (finished.results / stage).glob("**/*.safetensors")
    ]
    assert len(weights) >= 7
    for path in weights:
        assert (troubled.results / path).read_bytes() == (finished.results / path).read_bytes(), (
            path
        )


@pytest.mark.parametrize("split", ["train", "test"])
def test_shards_join_to_the_same_labels(finished, troubled, split):
    def labels(run):
        shards = sorted(run.results.glob(f"labels/main/{split}/*.parquet"))
        beams = [beam for shard in shards for beam in read_beams(shard)]
        return [(beam.sentence_id, [(c.text, c.labels) for c in beam.candidates]) for beam in beams]

    assert labels(finished) == labels(troubled) != []


@pytest.mark.parametrize("scorer", ["vernet", "btr", "verifier"])
def test_shards_join_to_the_same_scores(finished, troubled, scorer):
    def scores(run):
        shards = sorted(run.results.glob(f"scores/{scorer}/seed1/main/test/*.parquet"))
        return [
            score for shard in shards for _, row in read_scores(shard) for score in row.candidates
        ]

    assert len(scores(finished)) > 20
    assert scores(troubled) == pytest.approx(scores(finished), abs=1e-4)


def test_jobs_never_share_a_gpu(troubled):
    networks = ("train", "generate", "score", "attend")
    spans = sorted(span for command, span in troubled.commands("span") if command[0] in networks)
    assert len(spans) > 15
    assert all(earlier[1] < later[0] for earlier, later in pairwise(spans))


def test_a_model_resumes_after_a_kill_and_outlives_snakemake(finished, tmp_path):
    """First all is killed in mid-training. Then Snakemake alone is, and its job finishes."""
    training = {"max_updates": 150, "checkpoint_seconds": 0.01, "dev_sentences": 0}
    lists = tmp_path / "lists.jsonl"
    sources = read_sentences(Path(finished.config["corpora"]["dev"]["source"]))
    write_lines(lists, (json.dumps({"source": s, "candidates": [s, "of"]}) for s in sources))
    settings = {**finished.config["scorers"]["vernet"]["settings"], "training": training}
    config = {
        "experiment": "killed",
        "threads": 1,
        "corpora": finished.config["corpora"],
        "candidates": {"main": {"files": {"dev": str(lists), "test": str(lists)}}},
        "scorers": {"vernet": {"train": "dev", "settings": settings}},
        "systems": {"vernet": {"scorers": "vernet"}},
        "test": {"test": ["m2"]},
    }
    project = Project(tmp_path / "project", config)
    model, log = project.results / "models/vernet/seed1", "logs/train_scorer/vernet/seed1.log"
    checkpoint = project.results / "checkpoints/models/vernet/seed1/train.checkpoint"

    def resumed_after():
        found = re.search(r"resuming after update (\d+)", (project.results / log).read_text())
        return int(found[1]) if found else None

    kill_when(project.start("models"), checkpoint.exists)
    project.run("--unlock")
    (project.results / log).write_text("")
    snakemake = project.start("models")
    while snakemake.poll() is None and not ((project.results / log).exists() and resumed_after()):
        time.sleep(0.01)
    snakemake.kill()
    snakemake.communicate()  # the job holds the pipe until it ends
    assert 0 < resumed_after() < 150 and model.exists()

    project.run("--unlock")
    project.run("models")
    assert resumed_after() == 150 and not checkpoint.exists()
    resumed = (model / "model.safetensors").read_bytes()
    project.run("models", "--forcerun", "train_scorer")
    assert resumed_after() is None
    assert (model / "model.safetensors").read_bytes() == resumed


def test_a_misspelt_key_is_one_line_before_any_job(finished):
    output = finished.run(config={**finished.config, "sytems": {}}, status=2)
    assert output.splitlines()[-1] == "gecrank: config: sytems: unknown key"
    assert "Traceback" not in output and "rule" not in output
