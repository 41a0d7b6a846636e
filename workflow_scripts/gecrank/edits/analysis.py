"""What alignment and merging know about a sentence."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

UNTAGGED = ""
OPEN_CLASSES = {"ADJ", "ADV", "NOUN", "VERB"}
# The columns of `Analysis.features`. Strings are compared by 64-bit hashes, as in spaCy.
TEXT, LOWER, LEMMA, POS, IS_OPEN, LENGTH = range(6)

# A token as spaCy's network sees it: text, normal form, and whether a space follows.
# Plain text stands for a token with its usual normal form and a space.
Word = str | tuple[str, str, bool]


class Reading(NamedTuple):
    """One token, in the context of its sentence."""

    text: str
    lemma: str
    pos: str
    tag: str = ""
    dep: str = ""


class Analysis(NamedTuple):
    readings: Sequence[Reading]
    features: np.ndarray  # [tokens, 6]
    # Gives each token's head in the dependency tree, which few error types need.
    heads: Callable[[], list[int]] = list


def features_of(readings: Sequence[Reading]) -> np.ndarray:
    rows = [
        (hash(text), hash(text.lower()), hash(lemma), hash(pos), pos in OPEN_CLASSES, len(text))
        for text, lemma, pos, _, _ in readings
    ]
    # Unsigned, because alignment sums hashes and lets them wrap.
    return np.array(rows, np.int64).reshape(-1, 6).view(np.uint64)


def untagged(words: Sequence[str]) -> Analysis:
    """The analysis for any language: it tells only punctuation from words."""
    readings = [_untagged(word) for word in words]
    return Analysis(readings, features_of(readings))


NO_ANALYSIS = untagged([])


@lru_cache(1 << 16)
def _untagged(word: str) -> Reading:
    is_punctuation = all(unicodedata.category(character)[0] == "P" for character in word)
    return Reading(word, word.lower(), "PUNCT" if is_punctuation else UNTAGGED)
