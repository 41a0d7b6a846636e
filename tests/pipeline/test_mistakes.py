"""Slips on the command line that would otherwise give a wrong result or lose work."""

import json
import shlex
from pathlib import Path

import pytest

import gecrank
from gecrank.cli.system_options import setting
from gecrank.formats.candidates import write_beams
from gecrank.pipeline.model import ModelManifest
from tests import tiny


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Runs a command in a folder with labelled candidates, and a scorer that has no weights."""
    monkeypatch.chdir(tmp_path)
    beams = tiny.beams(12)
    write_beams(Path("en"), beams, "en")
    write_beams(Path("first"), beams[:6])
    write_beams(Path("second"), beams[6:])
    write_beams(Path("none"), [])
    Path("ref").write_text("".join(f"{beam.references[0]}\n" for beam in beams))
    Path("model").mkdir()
    Path("model/config.json").write_text("{}")
    ModelManifest(kind="vernet", settings={}, seed=1).write(Path("model"))
    return lambda command: cli(*shlex.split(command))


def test_a_labelled_file_keeps_its_language(run):
    assert run("label en --ref ref --language de-AT --out de").status == 0
    assert run("tune de --selector vote --out system").status == 0
    assert json.loads(Path("system/system.json").read_text())["language"] == "de"
    assert run("rerank de --system system --out out").status == 0
    for mixed in ("rerank en --system system", "tune en --system system", "tune de en"):
        assert "en: was labelled in the language en, not de" in run(f"{mixed} --out new").refusal()
    assert run("tune en --ref ref --system system --out new").status == 0


def test_shards_are_reranked_in_order_or_not_at_all(run):
    refusal = run("rerank second first --selector top --out out").refusal()
    assert "first: its sentence_id 0 comes after 11" in refusal
    assert not Path("out").exists()
    assert run("rerank first second --selector top --out out").status == 0
    assert Path("out").read_text().splitlines() == [b.candidates[0].text for b in tiny.beams(12)]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("rerank en --selector top --language german --out new", "not a language code"),
        ("rerank en --selector top --scores a=b --out new", "a scorer that is not in use"),
        ("tune absent --selector vote --out new", "absent: No such file"),
        ("tune en ./en --out new", "given twice"),
        ("tune en --scorer a=model --scorer a=model --out new", "the same name"),
        ("tune en --set a=[ --out new", "not valid YAML"),
        ("tune --scorer a=model --selector argmax --out model/new", "lies inside model"),
        ("train vernet --train en --set model=model --out model", "would overwrite model/"),
        ("train vernet --train en --text ref --out new", "takes no --text"),
        ("train vernet --train en --dev none --set model=./model --out new", "none: holds no"),
        ("measure . --out model/config.json", "is part of the experiment"),
    ],
)
def test_a_slip_gets_one_line_and_changes_nothing(run, command, message):
    before = sorted(Path().rglob("*"))
    assert message in run(command).refusal()
    assert sorted(Path().rglob("*")) == before


def test_a_system_that_lost_its_scorer_is_refused(tmp_path):
    (tmp_path / "system.json").write_text('{"selector": "argmax"}')
    with pytest.raises(gecrank.InputError, match=r"system\.json: .* 0 scorers"):
        gecrank.load(tmp_path)


def test_an_unknown_precision_is_refused(tmp_path):
    with pytest.raises(gecrank.InputError, match="unknown precision 'fp16'"):
        gecrank.load(tmp_path, precision="fp16")


def test_a_prefix_may_end_in_a_colon():
    assert setting("prefix=gec:") == {"prefix": "gec:"}
    assert setting("training={epochs: 2}") == {"training": {"epochs": 2}}
