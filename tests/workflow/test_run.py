"""The whole workflow, on tiny models."""

import json
import shutil

import pytest

import gecrank
from gecrank.formats.candidates import read_beams
from gecrank.formats.results import read_results
from gecrank.formats.text import read_sentences
from gecrank.generation.settings import GeneratorManifest

TUNED = ["base", "vernet", "vernet-ca", "btr", "consensus", "verifier"]


def test_every_system_is_measured_and_reported(finished):
    rows = read_results(finished.results / "metrics.parquet")
    assert sorted((row["system"], row["metric"]) for row in rows) == sorted(
        (system, metric) for system in [*TUNED, "oracle"] for metric in ("errant", "m2", "gleu")
    )
    page = (finished.results / "report.html").read_text()
    assert all(system in page for system in TUNED)


@pytest.mark.parametrize("metric", ["errant", "m2", "gleu"])
def test_the_table_agrees_with_evaluate(finished, cli, metric):
    output, gold = finished.results / "outputs/vernet/test.txt", finished.results / "corpora"
    printed = cli("evaluate", metric, output, "--gold", gold / "test.parquet", "--as-is", "--json")
    score = json.loads(printed.out)
    rows = read_results(finished.results / "metrics.parquet")
    (row,) = (row for row in rows if (row["system"], row["metric"]) == ("vernet", metric))
    assert row["value"] == score.get("f", score.get("gleu"))
    assert row["signature"] == score["signature"]
    assert len(row["seed_values"]) == 2
    assert row["seed_mean"] == pytest.approx(sum(row["seed_values"]) / 2)


def test_tuning_logs_its_cross_validation(finished):
    for system in ("consensus", "verifier"):
        assert "cross-validated on 30" in (finished.results / f"logs/tune/{system}.log").read_text()


def test_a_second_call_does_nothing(finished):
    assert "Nothing to be done" in finished.run()


def test_snakemake_never_starts_itself_again(finished):
    """It would not quote Python's path, and so fail in a clone whose path has a space."""
    records = [json.loads(path.read_text()) for path in (finished.folder / "records").iterdir()]
    assert records and not [record for record in records if "--target-jobs" in record["argv"]]


def test_training_candidates_come_from_models_that_held_them_out(finished):
    models = {
        arguments[-1].split("/")[-2]: [
            GeneratorManifest.of(finished.folder / argument.removeprefix("--model=")).hold_out
            for argument in arguments
            if argument.startswith("--model=")
        ]
        for arguments, _ in finished.commands()
        if arguments[0] == "generate"
    }
    assert models == {"train": [(0, 2), (1, 2)], "dev": [None], "test": [None]}


@pytest.mark.parametrize("system", TUNED)
def test_a_system_folder_gives_the_same_output_anywhere(finished, cli, tmp_path, system):
    folder = shutil.copytree(finished.results / "systems" / system, tmp_path / "moved")
    assert not [path for path in folder.rglob("*") if path.suffix in (".pt", ".pkl", ".bin")]
    candidates = finished.results / "candidates/main/test/generated-0.parquet"
    expected = read_sentences(finished.results / "outputs" / system / "test.txt")

    assert cli("rerank", candidates, "--system", folder, "--out", tmp_path / "out").status == 0
    assert read_sentences(tmp_path / "out") == expected

    beams = list(read_beams(candidates))
    fields = ("text", "log_prob", "length", "score")
    records = [
        [{key: getattr(c, key) for key in fields} for c in beam.candidates] for beam in beams
    ]
    assert gecrank.load(folder).rerank([beam.source for beam in beams], records) == expected


def test_networks_run_without_the_other_stages_libraries(finished):
    checked = set()
    for arguments, modules in finished.commands():
        if arguments[0] in ("train", "score"):
            checked.add(arguments[0])
            assert not modules.keys() & {"spacy", "errant", "snakemake", "jpype"}, arguments
    assert checked == {"train", "score"}
