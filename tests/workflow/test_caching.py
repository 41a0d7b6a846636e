"""A change reruns its stage and what follows, and nothing else."""

import os
from pathlib import Path

import pytest

from gecrank.pipeline.code import PACKAGE, source_files
from gecrank.pipeline.experiment import load_experiment
from gecrank.pipeline.jobs import Jobs
from gecrank.pipeline.layers import merged
from gecrank.pipeline.targets import stage_files
from tests.workflow.project import edited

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


def test_each_rule_declares_the_code_that_it_imports(finished):
    jobs = Jobs(load_experiment(finished.folder, finished.config))
    declared = dict(commands_by_output(jobs))
    seen = set()
    for arguments, modules in finished.commands():
        output = arguments[arguments.index("--out") + 1]
        seen.add(arguments[0])
        listed = {
            os.path.relpath(file, PACKAGE) for file in source_files(*declared[output].modules)
        }
        imported = {
            os.path.relpath(file, finished.package)
            for name, file in modules.items()
            if name.startswith("gecrank.") and not file.endswith("__init__.py")
        }
        assert imported <= listed, output
    assert len(seen) == 10


def commands_by_output(jobs):
    experiment, layout = jobs.experiment, jobs.layout
    yield layout.metrics, jobs.measure()
    yield layout.report, jobs.report()
    yield layout.attention("vernet"), jobs.attend("vernet")
    for part in ("all", "fold0", "fold1"):
        yield layout.generator("t5", part), jobs.train_generator("t5", part)
    runs = [(scorer, seed) for scorer in experiment.scorers for seed in "12"]
    for run in runs:
        yield layout.model(*run), jobs.train_scorer(*run)
    for split in experiment.corpora:
        yield layout.corpus(split), jobs.corpus(split)
        for shard in experiment.shards(split):
            place = ("main", split, shard)
            yield layout.generated(*place), jobs.generate(*place)
            yield layout.labels(*place), jobs.label(*place)
            for run in runs:
                yield layout.scores(*run, *place), jobs.score(*run, *place)
    for system in experiment.systems:
        for run in experiment.runs(system).values():
            yield layout.output(system, "test", run), jobs.rerank(system, "test", run)
            if system != "oracle":
                yield layout.system(system, run), jobs.tune(system, run)
