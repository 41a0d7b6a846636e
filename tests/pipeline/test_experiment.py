import re
import subprocess
import sys

import pytest

from gecrank import InputError
from gecrank.pipeline import config as schema
from gecrank.pipeline.experiment import load_experiment
from gecrank.pipeline.layers import merged, parse_yaml, read_layer, settings_class
from gecrank.pipeline.registry import GENERATOR, SCORERS
from gecrank.pipeline.resolved import Experiment
from gecrank.pipeline.resolving import kind_defaults
from tests.workflow.project import ROOT


def load(text):
    return load_experiment(ROOT, parse_yaml(text, "test"))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed: 3", "seed: unknown key"),
        ("experiment: smal", "unknown experiment 'smal'; choose from demo,"),
        ("experiment: ../x", "experiment: String should match"),
        ("{experiment: mine, extends: dem}", "unknown experiment 'dem'"),
        ("seeds: [1, 1]", "seeds: lists a value twice"),
        ("systems: {btr: {scorer: btr}}", "systems.btr.scorer: unknown key"),
        ("systems: {btr: {scorers: brt}}", "systems.btr: unknown scorer 'brt'"),
        ("systems: {btr: {scorers: []}}", "systems.btr: Threshold cannot work with 0 scorers"),
        ("systems: {btr: {dev: []}}", "systems.btr: name dev corpora"),
        ("systems: {btr: {options: {lambda: 1}}}", "systems.btr: options: lambda: unknown key"),
        ("systems: {btr: {selector: best}}", "unknown selector 'best'"),
        ("scorers: {btr: {settings: {training: {epoch: 1}}}}", "training.epoch: unknown key"),
        ("scorers: {btr: {start: t6}}", "scorers.btr: unknown model 't6'"),
        ("scorers: {mine: {train: demo-train}}", "scorers.mine.kind: unknown kind"),
        ("scorers: {btr: {train: demo-test}}", "demo-test is used both for training and for test"),
        ("scorers: {vernet: {settings: {model: ./absent}}}", "no such model folder: ./absent"),
        ("defaults: {vernet: {modle: x}}", "defaults.vernet: modle: unknown key"),
        ("defaults: {r2l: {modle: x}}", "defaults.r2l"),
        ("corpora: {demo-dev: {m2: absent.m2}}", "corpora.demo-dev: no such file: absent.m2"),
        ("corpora: {demo-dev: {m2: a, tsv: b}}", "give only one of"),
        ("corpora: {demo-dve: {limit: 5}}", "corpora.demo-dve: unknown corpus"),
        ("candidates: {main: {files: {demo-dev: absent}}}", "no such file: absent"),
        ("candidates: {main: {generator: null}}", "has no file and no generator for"),
        ("test: {bea19-test: errant}", "bea19-test has no gold"),
        ("test: {conll14: m2}", "test: unknown corpus 'conll14'"),
        ("{experiment: small, data: absent}", "absent: no such data folder"),
        ("generators: {ready: {settings: {reverse: true}}}", "reverse needs corpora to train on"),
        ("scorers: {vernet: {settings: {model: $data/bert}}}", "$data/bert needs a folder"),
        ("experiment: lists", "give a data folder"),
        ("language: no", "language: must be text, but reads as False; put it in quotes"),
        ("experiment: 2024-13-45", "not valid YAML: month must be"),
        ("seeds: [4294967296]", "seeds.0: Input should be less than"),
        ("systems: {btr: {beta: 5000}}", "systems.btr.beta: Input should be less than"),
        ("candidates: {main: {k: 101}}", "candidates.main: a generator decodes at most 100"),
        ("scorers: {btr: {start: btr}}", "scorers.btr: cannot start from itself"),
        ("scorers: {btr: {start: vernet}, vernet: {start: btr}}", "cannot start from itself"),
        ("scorers: {vernet: {text: demo-train}}", "scorers.vernet: vernet takes no text"),
        (
            "corpora: {demo-train: {public: demo-test}}",
            "demo-train is used both for training and for testing, as demo-test",
        ),
    ],
)
def test_a_bad_config_gets_one_line(override, message):
    with pytest.raises(InputError, match=re.escape(message)) as refusal:
        load(override)
    assert "\n" not in str(refusal.value)


def test_a_repeated_key_is_refused(tmp_path):
    (tmp_path / "twice.yaml").write_text("systems:\n  a: {}\n  a: {}\n")
    with pytest.raises(InputError, match=r"line 3: .*'a' is given twice"):
        read_layer(tmp_path / "twice.yaml")


def test_the_workflow_refuses_a_repeated_key(tmp_path):
    (tmp_path / "mine.yaml").write_text("systems: {btr: null}\nsystems: {vernet: null}\n")
    command = [sys.executable, "-m", "gecrank", "workflow", "-n", "--configfile", "mine.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith("line 2: not valid YAML: the key 'systems' is given twice\n")


def test_a_config_saved_on_windows_reads_the_same(tmp_path):
    saved = b"\xef\xbb\xbf" + (ROOT / "config.yaml").read_bytes().replace(b"\n", b"\r\n").rstrip()
    (tmp_path / "config.yaml").write_bytes(saved)
    assert read_layer(tmp_path / "config.yaml") == read_layer(ROOT / "config.yaml")


def test_layers_merge_mappings_and_replace_lists():
    assert merged({"a": {"b": [1], "c": 2}}, {"a": {"b": [3]}}) == {"a": {"b": [3], "c": 2}}


def test_a_new_name_extends_a_shipped_experiment():
    experiment = load("{experiment: mine, extends: demo, systems: {btr: null}}")
    assert experiment.layout.report == "results/mine/report.html"
    assert "vernet" in experiment.systems and "btr" not in experiment.systems
    assert (experiment.systems["base"].baseline, experiment.systems["vernet"].baseline) == (
        None,
        "base",
    )


def test_lists_of_a_declared_corpus_may_go_unused():
    spare = "corpora: {spare: {public: demo-dev}}, candidates: {main: {files: {spare: absent}}}"
    assert load(f"{{{spare}}}").candidates["main"].files == {}


def test_stand_ins_give_way_to_supplied_files(tmp_path):
    shipped = load("experiment: paper")
    assert shipped.scorers["vernet"].train == ["fce-train", "wi-train"]
    assert shipped.scorers["btr"].train == ["wi-train", "fce-train"]
    assert "nucle was not supplied, and is left out." in shipped.substitutions

    (tmp_path / "nucle.m2").touch()
    supplied = load(f"{{experiment: paper, corpora: {{nucle: {{m2: {tmp_path}/nucle.m2}}}}}}")
    assert supplied.scorers["vernet"].train == ["fce-train", "wi-train", "nucle"]
    assert not any("nucle" in note for note in supplied.substitutions)


def test_no_small_model_inherits_the_papers_huge_updates():
    experiment = load("experiment: paper-small")
    entries = [*experiment.generators.values(), *experiment.scorers.values()]
    stages = [entry.settings.get(key) for entry in entries for key in ("pretraining", "training")]
    assert max(stage["update_tokens"] or 0 for stage in stages if stage) <= 4000


def test_a_model_that_stands_in_is_listed():
    note = "In vernet-electra, another model stands in for ELECTRA."
    assert note in load("experiment: paper-small").substitutions
    assert note not in load("experiment: paper").substitutions


def test_the_stored_experiment_reads_back(tmp_path):
    experiment = load("experiment: paper")
    (tmp_path / "experiment.json").write_text(experiment.to_json())
    assert Experiment.read(tmp_path).to_json() == experiment.to_json()


@pytest.mark.parametrize("kind", [GENERATOR, *SCORERS])
def test_config_yaml_shows_every_model_setting_with_its_default(kind):
    config = schema.Config.parse(read_layer(ROOT / "config.yaml"), "config.yaml")
    assert kind_defaults(config, kind) == settings_class(kind)().model_dump(mode="json")


def test_shared_training_settings_reach_every_stage():
    experiment = load("{training: {precision: fp32}, defaults: {vernet: {training: {clip: 2}}}}")
    btr, vernet = (experiment.scorers[name].settings for name in ("btr", "vernet"))
    assert btr["pretraining"]["precision"] == vernet["training"]["precision"] == "fp32"
    assert (btr["training"]["clip"], vernet["training"]["clip"]) == (None, 2)


@pytest.mark.parametrize("name", ["demo", "small", "paper", "paper-small"])
def test_shipped_models_are_pinned_by_revision(name):
    experiment = load(f"experiment: {name}")
    entries = [*experiment.generators.values(), *experiment.scorers.values()]
    models = {entry.settings["model"] for entry in entries if "model" in entry.settings}
    assert models and all(re.search("@[0-9a-f]{40}$", model) for model in models), models


@pytest.mark.parametrize("section", ["corpora", "generators", "candidates", "scorers", "systems"])
def test_config_yaml_shows_every_key_of_an_entry_with_its_default(section):
    comment = re.search(rf"^{section}: .*\n((?:#.*\n)+)", (ROOT / "config.yaml").read_text(), re.M)
    shown = parse_yaml(re.sub("^#", "", comment[1], flags=re.M), section)["NAME"]
    entry = getattr(
        schema,
        {"corpora": "Corpus", "candidates": "Candidates"}.get(section, section[:-1].title())
        + "Config",
    )
    assert shown == entry().model_dump(mode="json")
