"""Finds and loads spaCy's pipelines."""

import sys
from importlib import metadata, util
from pathlib import Path
from types import ModuleType
from typing import Any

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
    return import_spacy().load(model_folder(), exclude=["ner", "senter"])


def import_spacy() -> ModuleType:
    """spaCy imports torch if it can, which triples its start-up; only its plug-ins need that."""
    hide = not {"spacy", "torch"} & sys.modules.keys() and not metadata.entry_points(
        group="spacy_factories"
    )
    if hide:
        sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        import spacy
    finally:
        if hide:
            del sys.modules["torch"]
    return spacy
