"""Splits running text into tokens, with spaCy's rules for the language."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from gecrank.edits.language import ENGLISH, language_code
from gecrank.edits.spacy_models import import_spacy, load_english_tokenizer
from gecrank.runtime.errors import InputError


def tokenize(texts: Iterable[str], language: str = ENGLISH) -> list[str]:
    """Each text as tokens joined by spaces; for English, those of `errant_parallel -tok`."""
    split = tokenizer(language_code(language))
    return [" ".join([token.text for token in split(" ".join(text.split()))]) for text in texts]


@cache
def tokenizer(language: str) -> Any:
    if language == ENGLISH:
        return load_english_tokenizer()
    spacy = import_spacy()
    try:
        rules = spacy.util.get_lang_class(language)
    except ImportError:
        rules = spacy.util.get_lang_class("xx")  # spaCy's rules for any language
    try:
        return rules().tokenizer
    except ImportError as error:  # Japanese, Korean, Thai and Vietnamese need a segmenter
        raise InputError(f"cannot tokenise {language!r}: {error}") from None
