import os
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gecrank.pipeline.code import PACKAGE
from tests.test_package_order import imported
from tests.workflow.project import ROOT


def test_the_wheel_runs_the_workflow_in_an_empty_folder(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", wheel], check=True)
    (empty := tmp_path / "an empty folder").mkdir()

    (empty / "tokenize.py").write_text("raise SystemExit('a script of the user hid a library')")

    def workflow(*arguments):
        command = [sys.executable, "-P", "-m", "gecrank", "workflow", *arguments, "--cores", "all"]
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


def test_every_library_that_the_package_imports_is_a_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {canonicalize_name(Requirement(line).name) for line in project["dependencies"]}
    libraries = {
        name.partition(".")[0] for file in PACKAGE.rglob("*.py") for name in imported(file)
    }
    owners = packages_distributions()
    for library in libraries - sys.stdlib_module_names - {"gecrank"}:
        assert declared & set(map(canonicalize_name, owners[library])), library


def test_the_conda_environment_has_the_pins_of_pip():
    pins = set((ROOT / "envs/requirements.txt").read_text().splitlines())
    listed = yaml.safe_load((ROOT / "envs/gecrank.yaml").read_text())["dependencies"][-1]["pip"]
    assert listed and set(listed) <= pins
