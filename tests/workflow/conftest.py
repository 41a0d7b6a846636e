import pytest

from tests import tiny
from tests.workflow.project import Project

BRIEF = {"max_updates": 4, "update_examples": 8, "dev_every": 2, "dev_sentences": 8}


def tiny_config():
    """The main systems, on a few demo sentences and random two-layer models."""
    encoder = str(tiny.model("bert"))
    trained = {"train": "train", "dev": "dev"}
    return {
        "experiment": "tiny",
        "threads": 1,
        "corpora": {
            "train": {"public": "demo-train", "limit": 40, "shards": 2},
            "dev": {"public": "demo-dev", "limit": 20},
            "test": {"public": "demo-test", "limit": 20},
        },
        "generators": {
            "t5": {"train": "train", "settings": {"model": str(tiny.model("t5")), "training": BRIEF}}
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
    project = Project(tmp_path_factory.mktemp("workflow") / "my project", tiny_config())
    project.run()
    return project
