import pytest

from gecrank.formats.m2 import write_m2
from gecrank.formats.text import write_lines
from tests import tiny
from tests.workflow.project import Project

BRIEF = {"max_updates": 4, "update_examples": 8, "dev_every": 2, "dev_sentences": 8}
# Enough for a random model to learn the tiny task roughly, so that there are candidates to rank.
ROUGH = {"max_updates": 50, "update_examples": 16, "learning_rate": 0.01, "dev_sentences": 0}


def tiny_config(folder):
    """The main systems, on random two-layer models and a user's corpus in three formats."""
    train, dev, test = (tiny.beams(count, seed) for seed, count in enumerate([150, 30, 30]))
    write_lines(folder / "train.tsv", (f"{beam.source}\t{beam.references[0]}" for beam in train))
    write_lines(folder / "dev.src", (beam.source for beam in dev))
    write_lines(folder / "dev.ref", (beam.references[0] for beam in dev))
    write_m2(folder / "test.m2", (beam.gold for beam in test))
    encoder = str(tiny.model("bert"))
    trained = {"train": "train", "dev": "dev"}
    return {
        "experiment": "tiny",
        "threads": 1,
        "corpora": {
            "train": {"tsv": str(folder / "train.tsv"), "limit": 120, "shards": 2},
            "dev": {"source": str(folder / "dev.src"), "references": str(folder / "dev.ref")},
            "test": {"m2": str(folder / "test.m2")},
        },
        "generators": {
            "t5": {
                "train": "train",
                "settings": {"model": str(tiny.model("t5")), "training": ROUGH},
            }
        },
        "candidates": {"main": {"generator": "t5", "k": 3}},
        "scorers": {
            "vernet": {**trained, "settings": {"model": encoder, "training": BRIEF}},
            "verifier": {**trained, "settings": {"model": encoder, "training": BRIEF}},
            "btr": {
                **trained,
                "start": "t5",
                "settings": {"pretraining": {"max_updates": 2}, "training": BRIEF},
            },
        },
        "systems": {
            "base": {"selector": "top"},
            "oracle": {"selector": "oracle"},
            "vernet": {"scorers": "vernet", "extra_seeds": [2]},
            "vernet-ca": {"scorers": "vernet", "selector": "coordinate-ascent", "dev": "dev"},
            "btr": {"scorers": "btr", "selector": "threshold", "dev": "dev", "metric": "m2"},
            "consensus": {"selector": "edits", "dev": "dev"},
            "verifier": {"scorers": "verifier", "selector": "edits", "dev": "dev", "metric": "m2"},
        },
        "test": {"test": ["errant", "m2", "gleu"]},
    }


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The tiny experiment, run to its report in a folder with a space in its name."""
    config = tiny_config(tmp_path_factory.mktemp("my corpus"))
    project = Project(tmp_path_factory.mktemp("workflow") / "my project", config)
    project.run()
    return project
