"""A change reruns its stage and what follows, and nothing else."""

import os
import shutil
from pathlib import Path

import pytest

from gecrank.pipeline.experiment import load_experiment
from gecrank.pipeline.jobs import Jobs
from gecrank.pipeline.layers import merged
from gecrank.pipeline.targets import job_names, stage_files
from tests.workflow.project import Project, edited

SUMMING_UP = {"measure", "report"}
BTR = {
    "train_scorer/btr/seed1",
    "score/btr/seed1/main/dev/0",
    "score/btr/seed1/main/test/0",
    "tune/btr",
    "rerank/btr/test",
}


@pytest.mark.parametrize("file", ["report/answer.py", "report/page_data/*.css"])
def test_editing_the_report_reruns_only_the_report(finished, file):
    with edited(next(finished.package.glob(file))):
        assert finished.pending() == {"report"}


def test_editing_btr_leaves_the_other_systems_alone(finished):
    with edited(finished.package / "scorers/btr/scorer.py"):
        assert finished.pending() == BTR | SUMMING_UP


def test_editing_vernet_leaves_btr_alone(finished):
    with edited(finished.package / "scorers/vernet/scorer.py"):
        jobs = finished.pending()
    assert "train_scorer/vernet/seed2" in jobs
    assert all("vernet" in job for job in jobs - SUMMING_UP)


def test_a_setting_reruns_its_stage_and_what_follows(finished):
    config = merged(finished.config, {"scorers": {"btr": {"settings": {"negatives": 1}}}})
    assert finished.pending(config=config) == BTR | SUMMING_UP | {"describe_experiment"}


def test_a_selectors_setting_retrains_nothing(finished):
    config = merged(finished.config, {"systems": {"btr": {"beta": 1}}})
    expected = {"tune/btr", "rerank/btr/test", "describe_experiment"}
    assert finished.pending(config=config) == expected | SUMMING_UP


def test_more_threads_rerun_nothing(finished):
    assert finished.pending(config={**finished.config, "threads": 2}) == set()


def test_a_changed_test_set_retrains_nothing(finished):
    with edited(Path(finished.config["corpora"]["test"]["m2"]), b"S One more .\n"):
        jobs = finished.pending()
    assert {"read_corpus/test", "rerank/btr/test"} <= jobs
    assert all("/test" in job for job in jobs - SUMMING_UP - {"attend/vernet"})


def test_an_input_that_is_replaced_by_an_older_file_is_a_change(finished):
    path = Path(finished.config["corpora"]["test"]["m2"])
    with edited(path, b"S One more .\n"):
        os.utime(path, (0, 0))
        assert "read_corpus/test" in finished.pending()


def test_what_cannot_change_a_model_does_not_retrain_it(finished):
    config = merged(finished.config, {"training": {"checkpoint_seconds": 5}, "gpus": 2})
    assert finished.pending(config=config) == SUMMING_UP | {"describe_experiment"}
    with (
        edited(finished.package / "selectors/base.py"),
        edited(finished.package / "edits/merge.py"),
        edited(finished.package / "corpora/demo_data/dev.txt"),
    ):
        stages = {job.partition("/")[0] for job in finished.pending()}
    assert "label" in stages and not stages & {"read_corpus", "train_generator", "generate"}


def test_results_without_their_records_are_refused_until_they_are_touched(finished, tmp_path):
    moved = Project(tmp_path / "moved", finished.config)
    shutil.copytree(finished.results, moved.results)
    assert "another .snakemake folder" in moved.run(status=2).splitlines()[-1]
    (moved.results / ".records-id").unlink()
    moved.run("--touch", "--forceall")
    assert moved.pending() == set()
    assert "tune/btr" in moved.pending(
        config=merged(moved.config, {"systems": {"btr": {"beta": 1}}})
    )


def test_a_changed_model_file_reruns_those_that_start_from_it(finished):
    encoder = Path(finished.config["scorers"]["vernet"]["settings"]["model"])
    with edited(encoder / "config.json", b" "):
        trained = {job for job in finished.pending() if job.startswith("train")}
    assert trained == {
        f"train_scorer/{job}" for job in ("vernet/seed1", "vernet/seed2", "verifier/seed1")
    }


def test_a_named_target_stops_at_its_stage(finished):
    with edited(finished.package / "edits/label.py"):
        jobs = finished.pending("labels")
    assert jobs == {f"label/main/{shard}" for shard in ("train/0", "train/1", "dev/0", "test/0")}


def test_every_named_target_lists_files_that_a_run_makes(finished):
    files = stage_files(Jobs(load_experiment(finished.folder, finished.config)))
    assert len(files) == 8
    for paths in files.values():
        assert paths and all((finished.folder / path).exists() for path in paths)


def test_the_report_knows_every_job_that_ran(finished):
    folder = finished.results / "benchmarks"
    ran = {path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.tsv")}
    assert job_names(Jobs(load_experiment(finished.folder, finished.config))) == ran - {"report"}


def test_each_rule_declares_the_code_that_it_imports(finished):
    assert len(finished.require_declared_imports()) == 10
