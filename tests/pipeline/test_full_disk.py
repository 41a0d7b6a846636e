"""A write that fails leaves no output, and keeps the one that was there."""

import resource
import subprocess
import sys

import pytest

from gecrank.formats.candidates import write_beams
from gecrank.formats.text import write_lines
from tests import tiny

COMMANDS = {
    "corpus": ["corpus", "demo-dev"],
    "import": ["import", "text", "--format", "systems", "--source", "source"],
    "label": ["label", "beams", "--language", "de"],
    "annotate": ["annotate", "--source", "source", "--hyp", "text", "--language", "de"],
    "rerank": ["rerank", "beams", "--selector", "top"],
    "tune": ["tune", "beams", "--selector", "weights", "--metric", "m2"],
    "train": ["train", "vernet", "--train", "beams", "--set", "training.max_updates=1"],
    "generate": ["generate", "source", "--shard", "0/20", "--model"],
}


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))


@pytest.mark.parametrize("stage", COMMANDS)
def test_a_full_disk_is_one_line_and_leaves_nothing(tmp_path, stage):
    beams = tiny.beams(40, 1, 3)
    write_beams(tmp_path / "beams", beams)
    write_lines(tmp_path / "source", (beam.source for beam in beams))
    write_lines(tmp_path / "text", (beam.references[0] for beam in beams))
    model = {"train": ["--set", f"model={tiny.model('bert')}"], "generate": [tiny.model("t5")]}
    is_folder = stage in ("train", "tune")
    if not is_folder:
        (tmp_path / "out").write_text("earlier")

    command = [sys.executable, "-B", "-m", "gecrank", *COMMANDS[stage], *model.get(stage, [])]
    done = subprocess.run(
        [*command, "--out", "out"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=fill_the_disk,
    )
    assert done.returncode == 2, done.stderr
    assert "Traceback" not in done.stderr
    assert "too large" in done.stderr.splitlines()[-1]
    assert (
        not (tmp_path / "out").exists()
        if is_folder
        else (tmp_path / "out").read_text() == "earlier"
    )
    assert not list(tmp_path.glob(".partial-*"))
