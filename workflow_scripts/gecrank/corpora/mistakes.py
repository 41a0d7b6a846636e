"""Learner-like mistakes that can be made in a correct English sentence.

Each rule looks at one place and yields the mistakes possible there. The types are ERRANT's,
and name the edit that puts the mistake right.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple


class Mistake(NamedTuple):
    """Writes `wrong` in place of `size` correct tokens."""

    wrong: str
    type: str
    size: int = 1


class Verb(NamedTuple):
    base: str
    third: str
    past: str
    participle: str
    gerund: str


class Place(NamedTuple):
    word: str
    before: Sequence[str]  # in lower case, nearest first, padded with empty strings
    after: str
    verb: Verb | None  # what the word is a form of, if it is one
    noun: Sequence[str] | None  # singular and plural


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _both_ways(pairs: str) -> dict[str, str]:
    forward = dict(pair.split("/") for pair in pairs.split())
    return forward | {second: first for first, second in forward.items()}


DETERMINERS = _words("a an the my your his her its our their every each some many no 's of")
SUBJECTS = _words("i you we they he she it who")
MODALS = _words("can could will would should must cannot n't 'll")
_AUXILIARIES = _words("has have had is are am was were be been 've 'm 're never already just")
_SINGULAR = _words("a an every each another")
_PLURAL = _words("two three four five six ten twenty forty many several few these both all some")
_MASS = _words("advice information furniture homework luggage money traffic equipment evidence")
_ADVERBS = _words("always never often usually rarely sometimes already still just")
_AGREEMENT = _both_ways("is/are was/were has/have does/do") | {"am": "is"}
_DETERMINER = _both_ways("a/an this/these much/many")
_SOUND_ALIKE = _both_ways("their/there than/then lose/loose") | {"too": "to", "whose": "who 's"}
_PREPOSITIONS = {
    "about": "of for",
    "at": "in on",
    "by": "with from",
    "for": "to since",
    "from": "of",
    "in": "on at",
    "of": "for from",
    "on": "in at",
    "since": "from for",
    "with": "to by",
}
_BEFORE_PARTICIPLE = _AUXILIARIES.union(_PREPOSITIONS)
_MISSPELLINGS = [
    (r"([a-z])\1", r"\1"),
    (r"ie", "ei"),
    (r"ea", "ee"),
    (r"ou", "o"),
    (r"ght", "gth"),
    (r"tion", "sion"),
    (r"ent", "ant"),
    (r"(?<=[aeiou])([lmpst])(?=[aeiou])", r"\1\1"),
]


def agreement(place: Place) -> Iterator[Mistake]:
    word, (previous, *_), _, verb, _ = place
    if word in _AGREEMENT and previous not in MODALS | {"to"}:
        yield Mistake(_AGREEMENT[word], "R:VERB:SVA")
    elif verb and word == verb.third:
        yield Mistake(verb.base, "R:VERB:SVA")
    elif verb and word == verb.base != verb.past and previous in ("i", "we", "they", "people"):
        yield Mistake(verb.third, "R:VERB:SVA")


def verb_form(place: Place) -> Iterator[Mistake]:
    word, (previous, *_), _, verb, _ = place
    if verb and word == verb.base and previous in MODALS | {"to"}:
        yield from (Mistake(form, "R:VERB:FORM") for form in (verb.gerund, verb.past, verb.third))
    elif verb and word in (verb.participle, verb.gerund) and previous in _BEFORE_PARTICIPLE:
        yield Mistake(verb.base, "R:VERB:FORM")
    if verb and word == verb.base and previous in MODALS - {"n't"}:
        yield Mistake("to", "U:VERB:FORM", 0)


def past_tense(place: Place) -> Iterator[Mistake]:
    word, before, _, verb, _ = place
    if verb and word == verb.past and before[0] in SUBJECTS:
        if not word.endswith("ed"):
            yield Mistake(verb.base.removesuffix("e") + "ed", "R:VERB:INFL")
        # Only where another word shows that the past is meant.
        if {"was", "were", "had", "did", "yesterday", "last", "ago"} & set(before):
            yield Mistake(verb.base, "R:VERB:TENSE")


def noun_number(place: Place) -> Iterator[Mistake]:
    word, before, _, _, noun = place
    if word in _MASS:
        yield Mistake(f"{word}s", "R:NOUN:INFL")
    elif noun and word == noun[1] and _PLURAL & set(before[:2]):
        yield Mistake(noun[0], "R:NOUN:NUM")
    elif noun and word == noun[0] and before[0] in _SINGULAR:
        yield Mistake(noun[1], "R:NOUN:NUM")


def determiner(place: Place) -> Iterator[Mistake]:
    word, (previous, *_), after, _, _ = place
    if word in ("a", "an", "the"):
        yield Mistake("", "M:DET")
    if word in _DETERMINER and after.isalpha() and previous not in ("too", "very"):
        yield Mistake(_DETERMINER[word], "R:ADJ" if word.startswith("m") else "R:DET")
    if word.istitle() and previous in ("in", "to", "from", "since"):
        yield Mistake("the", "U:DET", 0)


def preposition(place: Place) -> Iterator[Mistake]:
    yield from (Mistake(wrong, "R:PREP") for wrong in _PREPOSITIONS.get(place.word, "").split())
    if place.word in ("to", "for", "of") and place.after in DETERMINERS:
        yield Mistake("", "M:PREP")
    if place.word == "home" and place.before[0] in ("go", "went", "walked", "walking", "get"):
        yield Mistake("to", "U:PREP", 0)


def spelling(place: Place) -> Iterator[Mistake]:
    word = place.word
    if word in _SOUND_ALIKE:
        yield Mistake(_SOUND_ALIKE[word], "R:SPELL")
    elif len(word) > 5 and word.islower():
        for pattern, slip in _MISSPELLINGS:
            yield Mistake(re.sub(pattern, slip, word, count=1), "R:SPELL")


def word_order(place: Place) -> Iterator[Mistake]:
    word, (previous, *_), after, _, _ = place
    inverted = previous in ("what", "where", "why", "when") and after in SUBJECTS
    if (word in _ADVERBS or inverted) and after.isalpha():
        yield Mistake(f"{after} {word}", "R:WO", 2)


def punctuation(place: Place) -> Iterator[Mistake]:
    if place.word == ",":
        yield Mistake("", "M:PUNCT")
    elif place.word == "?":
        yield Mistake(".", "R:PUNCT")
    elif place.word in ("that", "whether") and place.before[0].isalpha():
        yield Mistake(",", "U:PUNCT", 0)


def letter_case(place: Place) -> Iterator[Mistake]:
    if place.word.istitle():
        yield Mistake(place.word.lower(), "R:ORTH")


Rule = Callable[[Place], Iterator[Mistake]]
# Each rule's weight among those that apply to a sentence.
RULES: dict[Rule, int] = {
    agreement: 10,
    verb_form: 8,
    past_tense: 5,
    noun_number: 8,
    determiner: 7,
    preposition: 4,
    spelling: 2,
    word_order: 8,
    punctuation: 7,
    letter_case: 2,
}
