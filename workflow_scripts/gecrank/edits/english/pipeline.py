"""Tags, lemmas and parses of many sentences, equal to spaCy's for each sentence alone."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
from spacy.pipeline._parser_internals.nonproj import DELIMITER, deprojectivize
from spacy.tokens import Doc

from gecrank.edits.analysis import Analysis, Word, features_of
from gecrank.edits.english.encoder import Encoder
from gecrank.edits.english.parser import NONE, Parser
from gecrank.edits.english.readings import Readings, readings_of

# Our sums are made in another order than spaCy's, which moves a score by up to about 0.00002.
# A sentence with a tag or a move that leads by less than this is left to spaCy itself.
SAFE_MARGIN = 0.001
PARSER_BATCH = 64  # sentences; the parser's table takes 4 kB a token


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

    def __call__(self, sentences: Sequence[Sequence[Word]]) -> list[Analysis]:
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

        return [
            Analysis(readings[a:b], features[a:b], partial(self._heads, heads[a:b], labels[a:b]))
            if margins[index] >= SAFE_MARGIN
            else self._official(sentences[index])
            for index, (a, b) in enumerate(pairwise(bounds.tolist()))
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

    def _heads(self, attached: np.ndarray, labels: np.ndarray) -> list[int]:
        heads = [own if head == NONE else head for own, head in enumerate(attached.tolist())]
        names = [self.parser.labels[label] for label in labels.tolist()]
        if not any(DELIMITER in name for name in names):
            return heads
        # Such a label says that the true head is elsewhere, across another arc.
        doc = deprojectivize(Doc(self.nlp.vocab, ["_"] * len(heads), heads=heads, deps=names))
        return [token.head.i for token in doc]

    def _official(self, sentence: Sequence[Word]) -> Analysis:
        doc = self.nlp(self._doc(sentence))
        readings = readings_of(doc)
        return Analysis(readings, features_of(readings), [token.head.i for token in doc].copy)

    def _doc(self, words: Sequence[Word]) -> Doc:
        if not words or isinstance(words[0], str):
            return Doc(self.nlp.vocab, words)
        texts, norms, spaces = zip(*words, strict=True)
        doc = Doc(self.nlp.vocab, texts, spaces)
        for token, norm in zip(doc, norms, strict=True):
            token.norm_ = norm
        return doc
