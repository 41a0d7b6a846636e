"""The recipe in docs/architecture.md, followed to the letter."""

import json
import re

import yaml

from gecrank.corpora.demo import read_demo
from gecrank.edits.apply import with_references
from gecrank.formats.text import read_sentences, write_lines
from tests.workflow.project import ROOT, Project


def test_a_new_scorer_runs_in_the_workflow(tmp_path):
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    scorer, entry, declared = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    config = {"experiment": "mine", **yaml.safe_load(declared), "test": {"demo-test": "gleu"}}
    files = {}
    for split in ("train", "dev", "test"):
        files[f"demo-{split}"] = str(path := tmp_path / f"{split}.jsonl")
        sentences = with_references(read_demo(split))
        lists = ([each.source + " and so on" * 9, each.references[0]] for each in sentences)
        write_lines(path, (json.dumps({"candidates": texts}) for texts in lists))
    config |= {"candidates": {"main": {"files": files}}, "corpora": {"demo-train": {"limit": 50}}}
    project = Project(tmp_path / "project", config)
    (project.package / "scorers/length.py").write_text(scorer)
    registry = project.package / "pipeline/registry.py"
    registry.write_text(registry.read_text().replace("SCORERS = {\n", f"SCORERS = {{\n{entry}"))

    project.run("outputs")
    assert abs(float((project.results / "models/length/seed1/growth.txt").read_text())) < 5
    output = read_sentences(project.results / "outputs/length/demo-test.txt")
    assert not any(line.endswith("and so on") for line in output)
