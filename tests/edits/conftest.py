import pytest

from gecrank.edits.spacy_models import load_english


@pytest.fixture(scope="session")
def errant():
    """The official annotator, with a spaCy pipeline of its own."""
    nlp = load_english()
    import errant

    return errant.load("en", nlp)
