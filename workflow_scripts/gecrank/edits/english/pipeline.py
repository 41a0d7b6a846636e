"""Tags, lemmas and parses of many sentences, equal to spaCy's for each sentence alone."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np
from spacy.pipeline._parser_internals.nonproj import DELIMITER, deprojectivize
from spacy.tokens import Doc

from gecrank.edits.analysis import Analysis, features_of
from gecrank.edits.english.encoder import Encoder
from gecrank.edits.english.parser import NONE, Parser
from gecrank.edits.english.readings import Readings, readings_of

# Our sums are made in another order than spaCy's, which moves a score by up to about 0.00005.
# A sentence with a tag or a move that leads by less than this is left to spaCy itself.
SAFE_MARGIN = 0.001
PARSER_BATCH = 64  # sentences; the parser's table takes 4 kB a token

# A token as the encoder sees it: text, normal form, and whether a space follows.
# Plain text stands for a token with its usual normal form and a space.
Word = str | tuple[str, str, bool]


class Parse:
    """One sentence's analysis, with the tree that a few error types consult."""

    def __init__(self, vocab: Any, analysis: Analysis, heads: list[int], labels: list[str]) -> None:
        self.analysis = analysis
        self._vocab, self._heads, self._labels = vocab, heads, labels

    @cached_property
    def heads(self) -> list[int]:
        heads = [own if head == NONE else head for own, head in enumerate(self._heads)]
        if not any(DELIMITER in label for label in self._labels):
            return heads
        # Such a label says that the true head is elsewhere, across another arc.
        words = [reading.text for reading in self.analysis.readings]
        doc = deprojectivize(Doc(self._vocab, words, heads=heads, deps=self._labels))
        return [token.head.i for token in doc]


class Pipeline:
    def __init__(self, nlp: Any) -> None:
        self.nlp = nlp
        self.encoder = Encoder(nlp.get_pipe("tok2vec").model)
        self.parser = Parser(nlp.get_pipe("parser"))
        self.readings = Readings(nlp)
        tagger = nlp.get_pipe("tagger")
        softmax = tagger.model.get_ref("softmax")
        self.tag_weights, self.tag_bias = softmax.get_param("W").T.copy(), softmax.get_param("b")
        self.tags = tagger.labels
        self.deps = [label.partition(DELIMITER)[0] for label in self.parser.labels]

    def __call__(self, sentences: Sequence[Sequence[Word]]) -> list[Parse]:
        tokens = list(chain.from_iterable(sentences))
        if not tokens:
            return [self._official(sentence) for sentence in sentences]
        numbers = {word: number for number, word in enumerate(dict.fromkeys(tokens))}
        words = np.fromiter(map(numbers.__getitem__, tokens), np.int64, len(tokens))
        lengths = np.array([len(sentence) for sentence in sentences])
        bounds = np.concatenate([[0], lengths.cumsum()])
        vectors, rows = self.encoder(self._doc(list(numbers)), words, lengths)

        tags, tag_margins = self._tag(vectors)
        heads, labels, margins = self._parse(vectors, rows, bounds)
        np.minimum.at(margins, np.repeat(np.arange(len(lengths)), lengths), tag_margins[rows])

        shape = len(numbers), len(self.tags), len(self.deps)
        keys = np.ravel_multi_index((words, tags[rows], labels), shape)
        keys, parsed = np.unique(keys, return_inverse=True)
        texts = [word if isinstance(word, str) else word[0] for word in numbers]
        distinct = [
            (texts[word], self.tags[tag], self.deps[label])
            for word, tag, label in np.transpose(np.unravel_index(keys, shape)).tolist()
        ]
        readings, features = self.readings(distinct, parsed, bounds)

        all_heads = heads.tolist()
        all_labels = np.array(self.parser.labels, object)[labels].tolist()
        return [
            Parse(
                self.nlp.vocab,
                Analysis(readings[a:b], features[a:b]),
                all_heads[a:b],
                all_labels[a:b],
            )
            if margin >= SAFE_MARGIN
            else self._official(sentence)
            for sentence, margin, (a, b) in zip(
                sentences, margins, pairwise(bounds.tolist()), strict=True
            )
        ]

    def _tag(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best tag of each vector, and its lead over the next."""
        scores = vectors @ self.tag_weights + self.tag_bias
        tags = scores.argmax(axis=1)
        chosen = np.arange(len(tags)), tags
        best = scores[chosen]
        scores[chosen] = -np.inf
        return tags, best - scores.max(axis=1)

    def _parse(self, vectors: np.ndarray, rows: np.ndarray, bounds: np.ndarray) -> list[np.ndarray]:
        parts = []
        for first in range(0, len(bounds) - 1, PARSER_BATCH):
            part = bounds[first : first + PARSER_BATCH + 1]
            parts.append(self.parser(vectors, rows[part[0] : part[-1]], part - part[0]))
        return [np.concatenate(column) for column in zip(*parts, strict=True)]

    def _official(self, sentence: Sequence[Word]) -> Parse:
        doc = self.nlp(self._doc(sentence))
        readings = readings_of(doc)
        heads = [token.head.i for token in doc]
        return Parse(self.nlp.vocab, Analysis(readings, features_of(readings)), heads, [])

    def _doc(self, words: Sequence[Word]) -> Doc:
        if not words or isinstance(words[0], str):
            return Doc(self.nlp.vocab, words)
        texts, norms, spaces = zip(*words, strict=True)
        doc = Doc(self.nlp.vocab, texts, spaces)
        for token, norm in zip(doc, norms, strict=True):
            token.norm_ = norm
        return doc
