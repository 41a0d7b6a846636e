"""Kills, shards and a missing network change no result."""

import os
import signal
import time
from itertools import pairwise

import pytest

from gecrank.formats.candidates import read_beams
from gecrank.formats.results import read_results
from gecrank.formats.scores import read_scores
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
    networks = ("train", "generate", "score")
    spans = sorted(span for command, span in troubled.commands("span") if command[0] in networks)
    assert len(spans) > 15
    assert all(earlier[1] < later[0] for earlier, later in pairwise(spans))


def test_a_misspelt_key_is_one_line_before_any_job(finished):
    output = finished.run(config={**finished.config, "sytems": {}}, status=2)
    assert output.splitlines()[-1] == "gecrank: config: sytems: unknown key"
    assert "Traceback" not in output and "rule" not in output
