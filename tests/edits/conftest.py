import pytest

from gecrank.edits.spacy_models import import_spacy, model_folder


@pytest.fixture(scope="session")
def errant():
    """The official annotator, with a spaCy pipeline of its own."""
    nlp = import_spacy().load(model_folder(), disable=["ner"])
    import errant

    return errant.load("en", nlp)
