import os
import subprocess
import sys

import yaml

from gecrank.pipeline.code import PACKAGE
from tests.workflow.project import ROOT


def test_the_wheel_runs_the_workflow_in_an_empty_folder(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", wheel], check=True)
    (empty := tmp_path / "an empty folder").mkdir()

    def workflow(*arguments):
        command = [sys.executable, "-m", "gecrank", "workflow", *arguments, "--cores", "all"]
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        done = subprocess.run(command, cwd=empty, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    plan = workflow("--dry-run")
    assert f"{tmp_path}/site/gecrank/workflow/profiles/default" in plan
    assert "results/demo/report.html" in plan
    assert all(
        (tmp_path / "site" / file.relative_to(PACKAGE.parent)).exists()
        for file in PACKAGE.glob("**/*_data/*")
    )
    workflow("corpora")
    assert (empty / "results/demo/corpora/demo-test.parquet").is_file()


def test_the_conda_environment_has_the_pins_of_pip():
    pins = set((ROOT / "envs/requirements.txt").read_text().splitlines())
    listed = yaml.safe_load((ROOT / "envs/gecrank.yaml").read_text())["dependencies"][-1]["pip"]
    assert listed and set(listed) <= pins
