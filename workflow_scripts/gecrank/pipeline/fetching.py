"""Downloads all that an experiment needs, so that its jobs can run with no network."""

from collections import deque

from gecrank.corpora.public import read_public
from gecrank.edits.language import ENGLISH
from gecrank.edits.spacy_models import model_folder
from gecrank.modeling.pretrained import resolve
from gecrank.pipeline.resolved import Experiment
from gecrank.selectors.ranklib.supply import prepare


def fetch(experiment: Experiment) -> None:
    if experiment.data is None:
        for corpus in experiment.corpora.values():
            if corpus.public:
                deque(read_public(corpus.public), maxlen=0)
    for section in experiment.generators, experiment.scorers:
        for entry in section.values():
            keys = ["fuse"] if entry.start else ["fuse", "model"]
            for model in filter(None, map(entry.settings.get, keys)):
                resolve(model)
    if experiment.language == ENGLISH:
        model_folder()
    if any(system.selector == "coordinate-ascent" for system in experiment.systems.values()):
        prepare()
