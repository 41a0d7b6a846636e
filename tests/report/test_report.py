import csv
import hashlib
import html
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from gecrank.formats.results import read_results
from gecrank.pipeline.provenance import without_paths
from tests.report import folder


def table(results, name):
    with (results / "tables" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def page(results):
    return (results / "report.html").read_text("utf-8")


def stems(path):
    return {file.stem for file in path.glob("[!.]*")}


def report(cli, results):
    return cli("report", results, "--out", results / "report.html")


@pytest.fixture
def copy(reported, tmp_path):
    return shutil.copytree(reported, tmp_path / "copy")


def test_every_table_and_figure_of_both_papers_is_written(reported):
    tables = {f"vernet-table-{n}" for n in (1, 3, 4, 5, 6)} | {"btr-table-1", "btr-table-2"}
    for name in tables | {"main", "differences", "calibration", "examples-verifier", "stages"}:
        assert table(reported, name)
        assert r"\bottomrule" in (reported / "tables" / f"{name}.tex").read_text("utf-8")
    figures = {f"vernet-figure-{n}" for n in (1, 2, 4, "5-vernet-1")}
    figures |= {"lambda", "reliability-fce-test", "training-btr", "training-generator-t5"}
    assert figures <= stems(reported / "figures")
    for path in (reported / "figures").glob("*.svg"):
        assert ElementTree.parse(path).getroot().tag.endswith("svg")


def test_the_main_table_holds_every_measured_figure(reported):
    rows = {row["System"]: row for row in table(reported, "main")}
    labels = {"m2": "M²", "errant": "ERRANT", "gleu": "GLEU"}
    for result in read_results(reported / "metrics.parquet"):
        group = f"{result['split']} ({labels[result['metric']]})"
        value = "GLEU" if result["metric"] == "gleu" else "F0.5"
        shown = {value: "value", f"{value} low": "low", f"{value} high": "high", "Gain": "gain"}
        shown |= {"Seed mean SD": "seed_std", "Gain p": "p_value"}
        for column, field in shown.items():
            cell, scale = rows[result["system"]][f"{group} {column}"], 1 if "p_" in field else 100
            if result[field] is None:
                assert cell == ""
            else:
                assert float(cell) == pytest.approx(scale * result[field], abs=1e-6)
    assert rows["btr"]["wi-dev (ERRANT) F0.5 note"] == "†"


@pytest.mark.parametrize(
    ("name", "model", "column", "published"),
    [
        ("vernet-table-3", "BERT-VERNet", "conll14-test (annotator 2) F0.5", 59.71),
        ("vernet-table-4", "BERT-LM", "conll14-test (M²) PCC 2", 17.62),
        ("vernet-table-4", "BERT-VERNet", "jfleg-test (GLEU) PCC", 36.98),
        ("vernet-table-5", "Top beam", "conll14-test (ERRANT) F0.5", 58.69),
        ("vernet-table-6", "LSTM", "fce-test F0.5", 48.48),
        ("btr-table-2", "BTR", "conll14-test (M²) F0.5", 65.47),
    ],
)
def test_the_published_figure_stands_under_ours(reported, name, model, column, published):
    ours, theirs, *_ = (row for row in table(reported, name) if row["Model"] == model)
    assert (theirs["System"], float(theirs[column])) == ("published", published)
    assert float(ours[f"{column} low"]) < float(ours[column]) < float(ours[f"{column} high"])


def test_sentences_stay_text_everywhere(reported):
    assert "<script" not in page(reported)
    assert html.escape(folder.AWKWARD) in page(reported)
    for row in table(reported, "examples-verifier"):
        assert row["Sentence"].startswith(f"'{folder.AWKWARD}")
    latex = (reported / "tables/examples-verifier.tex").read_text("utf-8")
    assert r"\textbackslash{}input\{x\} \$5 \& 10\%" in latex
    figure = ElementTree.parse(reported / "figures/vernet-figure-5-vernet-1.svg")
    assert "<script>alert(1)</script>" in figure.getroot().itertext()


def test_no_path_of_the_machine_is_shown(reported):
    files = [reported / "report.html", *reported.glob("tables/*"), *reported.glob("figures/*")]
    for text in (path.read_text("utf-8") for path in files):
        assert "private" not in text
        assert reported.name not in text
        assert sys.prefix not in text
    assert "…/train.m2" in page(reported)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("owner/model@1a2b", "owner/model@1a2b"),
        ("/home/me/model/", "…/model"),
        ("~/model", "…/model"),
        ("../me/model", "…/model"),
        ("home/me/model", "…/model"),
        (r"C:\Users\me\model", "…/model"),
        ({"files": [Path("me/a.m2")]}, {"files": ["…/a.m2"]}),
    ],
)
def test_paths_are_cut_to_their_last_part(value, shown):
    assert without_paths(value) == shown


def test_provenance(reported):
    label, _ = table(reported, "stages")
    assert list(label.values()) == ["label", "2", "2.75", "2", "310.4"]
    model = next(row for row in table(reported, "models") if row["Model"] == "vernet")
    assert (model["Revision"], model["Parameters"]) == ("0123abcd01", "22700000")
    assert {row["Revision"] for row in table(reported, "revisions")} == {"0123abcd" * 5}
    checksums = {row["File"]: row["SHA-256"] for row in table(reported, "checksums")}
    name = "outputs/btr/fce-test.txt"
    assert checksums[name] == hashlib.sha256((reported / name).read_bytes()).hexdigest()
    assert "nucle was not supplied" in page(reported)
    assert "fce-test has 40 sentences here, and 2,695 in the paper" in page(reported)
    assert "Yannakoudakis" in page(reported)


def test_a_split_without_gold_gets_a_file_to_submit(reported):
    assert stems(reported / "submissions") == {"bea19-test"}
    with zipfile.ZipFile(reported / "submissions/bea19-test/btr.zip") as archive:
        (name,) = archive.namelist()
        assert archive.read(name) == (reported / "outputs/btr/bea19-test.txt").read_bytes()


def test_a_moved_folder_gives_the_same_bytes_without_torch_or_spacy(reported, copy):
    check = "assert not {'torch', 'spacy', 'transformers', 'snakemake'} & set(sys.modules)"
    code = f"import sys; from gecrank.cli.main import main; assert not main(); {check}"
    (copy / "report.html").unlink()
    arguments = ["report", ".", "--out", "report.html"]
    subprocess.run([sys.executable, "-c", code, *arguments], cwd=copy, check=True)
    assert page(copy) == page(reported)


def test_a_smaller_experiment_leaves_out_sections_and_their_stale_files(cli, copy):
    (copy / "tables/mine.tex").write_text("the user's own")
    shutil.rmtree(copy / "generators")
    shutil.rmtree(copy / "systems")
    folder.build(copy, folder.PLAIN, {"falko": ["errant"]}, start="Größe 漢字")
    assert report(cli, copy) == (0, "", "")
    assert "On falko," in page(copy)
    assert "Größe 漢字" in page(copy)
    assert "Against the papers" not in page(copy)
    assert not [name for name in stems(copy / "tables") if name.startswith(("btr", "vernet"))]
    assert "lambda" not in stems(copy / "figures")
    assert not (copy / "submissions").exists()
    assert (copy / "tables/mine.tex").read_text() == "the user's own"


def test_the_papers_tables_are_drawn_from_other_test_sets_too(cli, tmp_path):
    systems = {name: folder.PAPERS[name] for name in ("base", "vernet", "vernet-ca", "btr")}
    lists = {"main": {"files": dict.fromkeys(("fce-train", "wi-dev", "mine"), "lists")}}
    own = {"generators": {}, "candidates": lists}
    folder.build(tmp_path, systems, {"mine": ["errant", "m2"]}, size=12, **own)
    assert report(cli, tmp_path).status == 0
    for name in (*(f"vernet-table-{n}" for n in (3, 4, 5, 6)), "btr-table-2"):
        assert "published" not in [row["System"] for row in table(tmp_path, name)]
        assert {row["System"] for row in table(tmp_path, f"{name}-published")} == {"published"}


@pytest.mark.parametrize("split", ["wi-dev", "bea19-test"])
def test_with_no_held_out_score_no_system_is_called_best(cli, tmp_path, split):
    folder.build(tmp_path, folder.PLAIN, {split: folder.SPLITS[split]}, size=3)
    assert report(cli, tmp_path).status == 0
    assert "names no best system" in page(tmp_path)


def test_the_page_says_how_much_was_read_and_hides_an_unused_model(cli, tmp_path):
    btr = {"kind": "btr", "train": ["fce-train"], "start": "t5", "settings": {"model": "not/used"}}
    systems = {name: folder.PAPERS[name] for name in ("base", "btr")}
    folder.build(tmp_path, systems, {"fce-test": ["errant"]}, size=6, scorers={"btr": btr})
    assert report(cli, tmp_path).status == 0
    assert "0.4 times the data" in page(tmp_path) and "not/used" not in page(tmp_path)


def test_a_users_own_file_is_never_replaced(cli, tmp_path):
    results = folder.build(tmp_path, {"base": {"selector": "top"}}, {"a": ["gleu"]}, size=1)
    (results / "tables").mkdir()
    (results / "tables/main.tex").write_text("mine")
    assert "main.tex: exists" in report(cli, results).refusal()
    assert (results / "tables/main.tex").read_text() == "mine"
    assert not (results / "report.html").exists()
    assert ".html" in cli("report", results, "--out", results / "metrics.parquet").refusal()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("experiment.json", None, "No such file"),
        ("metrics.parquet", "text", "not a Parquet file"),
        ("outputs/verifier/conll14-test.txt", "one line", "has 1 sentences"),
        ("explanations/verifier/fce-test.jsonl", "{}", "line 1"),
        ("attention/vernet.json", '{"format": 99}', "upgrade gecrank"),
        ("labels/main/fce-test/0.parquet", None, "No such file"),
    ],
)
def test_a_damaged_folder_gets_one_line_and_keeps_its_report(cli, copy, name, content, cause):
    before = page(copy)
    (copy / name).unlink()
    if content:
        (copy / name).write_text(content)
    line = report(cli, copy).refusal()
    assert name in line
    assert cause in line
    assert page(copy) == before
