"""Lemmas and coarse tags, from spaCy's own rules, run once for each distinct case."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.matcher import Matcher
from spacy.tokens import Doc

from gecrank.edits.analysis import Reading, features_of

Parsed = tuple[str, str, str]  # a token's text, tag and dependency label
# It is in no two-token rule, and so keeps apart the phrases that share a Doc.
SEPARATOR = (",", ",", "punct")


class Readings:
    """A rule reads one token or two neighbours, so a reading depends only on the token's phrase:
    the token, with any neighbours that a two-token rule links to it."""

    def __init__(self, nlp: Any) -> None:
        self.vocab = nlp.vocab
        self.ruler = nlp.get_pipe("attribute_ruler")
        self.lemmatizer = nlp.get_pipe("lemmatizer")
        # The lemmatizer only asks whether a form is in these lists, of up to 55,000 words.
        forms = self.lemmatizer.lookups.get_table("lemma_index")
        for pos, words in list(forms.items()):
            forms[pos] = frozenset(words)
        pairs = [each for rule in self.ruler.patterns for each in rule["patterns"] if len(each) > 1]
        self.halves = Matcher(self.vocab)
        self.bits = {}
        for bit, (first, second) in enumerate(pairs):
            for side, half in enumerate((first, second)):
                self.halves.add(name := f"half {side} of {bit}", [[half]])
                self.bits[self.vocab.strings[name]] = side, 1 << bit
        # Per token: the two-token rules that it could begin, and those that it could end.
        self.links: dict[Parsed, list[int]] = {}
        self.known: dict[tuple[Parsed, ...], list[Reading]] = {}

    def __call__(
        self, distinct: list[Parsed], tokens: np.ndarray, bounds: np.ndarray
    ) -> tuple[list[Reading], np.ndarray]:
        """The readings and features of `tokens`, which index `distinct`."""
        self._find_links([each for each in distinct if each not in self.links])
        begins, ends = np.array([self.links[each] for each in distinct]).T
        linked = np.zeros(len(tokens) + 1, bool)  # to the token before
        linked[1:-1] = begins[tokens[:-1]] & ends[tokens[1:]]
        linked[bounds] = False
        edges = np.flatnonzero(linked[1:] != linked[:-1]).reshape(-1, 2).tolist()

        phrases: list[tuple[Parsed, ...]] = [(each,) for each in distinct]
        tokens, count = tokens.copy(), len(distinct)
        for first, last in edges:
            phrases.append(tuple(distinct[each] for each in tokens[first : last + 1]))
            tokens[first : last + 1] = range(count, count := count + last + 1 - first)
        self._read([each for each in dict.fromkeys(phrases) if each not in self.known])
        readings = [reading for phrase in phrases for reading in self.known[phrase]]
        return [readings[each] for each in tokens.tolist()], features_of(readings)[tokens]

    def _find_links(self, tokens: list[Parsed]) -> None:
        self.links |= {token: [0, 0] for token in tokens}
        for name, index, _ in self.halves(self._doc(tokens), allow_missing=True):
            side, bit = self.bits[name]
            self.links[tokens[index]][side] |= bit

    def _read(self, phrases: list[tuple[Parsed, ...]]) -> None:
        tokens: list[Parsed] = []
        starts = []
        for phrase in phrases:
            if tokens and self.links[tokens[-1]][0] & self.links[phrase[0]][1]:
                tokens.append(SEPARATOR)
            starts.append(len(tokens))
            tokens += phrase
        readings = readings_of(self.lemmatizer(self.ruler(self._doc(tokens))))
        for start, phrase in zip(starts, phrases, strict=True):
            self.known[phrase] = readings[start : start + len(phrase)]

    def _doc(self, tokens: Sequence[Parsed]) -> Doc:
        doc = Doc(self.vocab, [text for text, _, _ in tokens])
        for token, (_, tag, dep) in zip(doc, tokens, strict=True):
            token.tag_, token.dep_ = tag, dep
        return doc


def readings_of(doc: Doc) -> list[Reading]:
    return [Reading(each.text, each.lemma_, each.pos_, each.tag_, each.dep_) for each in doc]
