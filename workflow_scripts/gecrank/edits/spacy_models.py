"""Finds and loads spaCy's pipelines."""

import sys
from contextlib import nullcontext
from importlib import metadata, util
from pathlib import Path
from types import ModuleType
from typing import Any

from gecrank.runtime.imports import hidden

MODEL, MODEL_VERSION = "en_core_web_sm", "3.8.0"
MODEL_SHA256 = "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121"


def model_folder() -> Path:
    """The English model: the installed one if it has the right version, or else the cache's."""
    folder = f"{MODEL}-{MODEL_VERSION}"
    installed = util.find_spec(MODEL)
    if installed and installed.origin and Path(installed.origin).with_name(folder).is_dir():
        return Path(installed.origin).with_name(folder)
    from gecrank.runtime.conda import conda_package

    package = conda_package(f"spacy-model-{MODEL}={MODEL_VERSION}", MODEL_SHA256)
    return package / "site-packages" / MODEL / folder


def load_english() -> Any:
    """The pipeline that ERRANT uses, for text that is split already."""
    spacy = import_spacy()
    # Building the tokenizer would be half of the loading time.
    spacy.registry.tokenizers.register("gecrank.none", func=lambda: lambda nlp: None)
    config = {"nlp": {"tokenizer": {"@tokenizers": "gecrank.none"}}}
    return spacy.load(model_folder(), exclude=["ner", "senter", "tokenizer"], config=config)


def load_english_tokenizer() -> Any:
    others = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer", "ner"]
    return import_spacy().load(model_folder(), exclude=others).tokenizer


def import_spacy() -> ModuleType:
    """spaCy imports torch if it can, which triples its start-up; only its plug-ins need that."""
    as_usual = "spacy" in sys.modules or metadata.entry_points(group="spacy_factories")
    with nullcontext() if as_usual else hidden("torch"):
        import spacy
    return spacy
