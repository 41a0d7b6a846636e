"""The papers' experiment, with only its sizes and paths changed."""

import zipfile

import pytest

from gecrank.formats.records import Annotation, Sentence
from gecrank.formats.results import read_results
from gecrank.pipeline.experiment import load_experiment
from tests import tiny
from tests.miniatures import write_miniatures
from tests.workflow.conftest import ROUGH
from tests.workflow.project import ROOT, Project

BRIEF = {"max_updates": 2, "update_tokens": None, "update_examples": 8, "dev_sentences": 4}
TINY_MODELS = {"t5-v1_1": "t5-v1.1", "t5": "t5", "electra": "electra", "roberta": "roberta"}
WORD_LEVEL = {
    "nqe": {"embedding": 16, "hidden": 16, "layers": 2, "estimator_hidden": 16},
    "lstm": {"embedding": 50, "character_embedding": 8, "character_hidden": 8, "hidden": 16},
}


def shrunk(entry, training):
    settings = {stage: training for stage in ("training", "pretraining") if stage in entry.settings}
    if "pretraining" in settings:
        settings["pretraining"] = {**training, "dev_sentences": 0}
    if model := entry.settings.get("model"):
        kind = next((kind for name, kind in TINY_MODELS.items() if name in model), "bert")
        settings["model"] = str(tiny.model(kind))
    return {"settings": settings}


def typed_gold(beam):
    """With four references, and two types of error for the figure by type."""
    edits = [
        e._replace(type="R:VERB" if e.correction else "U:DET") for e in beam.reference_edits[0]
    ]
    return Sentence(beam.source, beam.references * 4, (Annotation(0, tuple(edits)),))


def miniature_config(folder):
    shipped = load_experiment(ROOT, {"experiment": "paper"})
    pool = list(map(typed_gold, tiny.beams(600)))
    files = write_miniatures(folder, sentences=32, pool=pool)
    rough = {**ROUGH, "update_tokens": None, "optimizer": "adamw"}
    return {
        "experiment": "paper",
        "threads": 1,
        "data": str(files.data),
        "corpora": {
            "nucle": {"m2": str(files.nucle), "shards": 1},
            "clang8": {"tsv": str(files.clang8), "shards": 2},
            "realnewslike": {"text": str(files.realnewslike)},
            "wi-train": {"shards": 1},
            "fce-train": {"shards": 1},
        },
        "defaults": {**WORD_LEVEL, "lstm": {**WORD_LEVEL["lstm"], "glove": str(files.glove)}},
        "generators": {name: shrunk(entry, rough) for name, entry in shipped.generators.items()},
        "scorers": {name: shrunk(entry, BRIEF) for name, entry in shipped.scorers.items()},
        "systems": {name: {"extra_seeds": []} for name in shipped.systems},
    }


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    config = miniature_config(tmp_path_factory.mktemp("data"))
    project = Project(tmp_path_factory.mktemp("paper"), config)
    project.run()
    return project


def test_the_dry_run_resolves_as_shipped(tmp_path):
    jobs = Project(tmp_path, {"experiment": "paper"}).pending()
    assert {"train_scorer/btr/seed4", "generate/t5gec/wi-train/3", "report"} <= jobs


def test_every_row_is_measured(paper):
    declared = load_experiment(ROOT, {"experiment": "paper"}).systems
    rows = read_results(paper.results / "metrics.parquet")
    assert {row["system"] for row in rows} == set(declared)


def test_every_kind_of_model_declares_the_code_that_it_imports(paper):
    assert {"train", "score"} <= paper.require_declared_imports()


def test_every_table_and_figure_is_written(paper):
    tables = [f"vernet-table-{n}" for n in (1, 3, 4, 5, 6)] + ["btr-table-1", "btr-table-2"]
    figures = [f"vernet-figure-{n}" for n in (1, 2, 4, 5)] + ["lambda", "training", "reliability"]
    wanted = [f"tables/{name}.{kind}" for name in tables for kind in ("tex", "csv")]
    wanted += [f"figures/{name}*.svg" for name in figures]
    assert [pattern for pattern in wanted if not any(paper.results.glob(pattern))] == []


def test_hidden_gold_gets_a_submission(paper):
    with zipfile.ZipFile(paper.results / "submissions/bea19-test/vernet-ca.zip") as archive:
        (member,) = archive.namelist()
        submitted = archive.read(member)
    assert submitted == (paper.results / "outputs/vernet-ca/bea19-test.txt").read_bytes()


def test_only_what_was_not_supplied_is_listed_as_a_substitution(paper):
    page = (paper.results / "report.html").read_text()
    assert "stands in for the five-best lists" in page
    assert "was not supplied" not in page
