"""A beam as VERNet reads it: a graph with one node per distinct candidate. Free of torch.

A side is the source or a candidate, closed by its [SEP]. It is held as one code per piece:
the piece's id in the high bits, and a mark in the low ones. On a word's first piece, and on the
[SEP] that carries the end slot, the mark is the share of annotators who find it incorrect.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from gecrank.formats.records import Beam, Labels
from gecrank.modeling.store import Example
from gecrank.modeling.vocabulary import CACHED_WORDS, Vocabulary
from gecrank.runtime.errors import InputError
from gecrank.scorers.windows import aligned_windows

MARK_BITS = 10
MARK = 2**MARK_BITS - 1
ALL_WRONG = 840  # so that shares are exact for up to eight annotators
LATER = ALL_WRONG + 1  # a piece that does not start its word
CONTEXT = ALL_WRONG + 2  # a piece that is read here, but rated in another window

Side = tuple[int, ...]


class Graph(NamedTuple):
    """Each window's parts are its sides' codes, its sides' sizes and its nodes' copies."""

    windows: list[Example]
    nodes: list[int]  # of each candidate


class GraphBuilder:
    def __init__(self, vocabulary: Vocabulary, window: int) -> None:
        self._vocabulary, self._window = vocabulary, window
        if len(vocabulary.frame) != 2:
            raise InputError("the model's tokenizer does not put [CLS] and [SEP] around a text")
        self.opening, closing = vocabulary.frame
        self._end = closing << MARK_BITS
        self._word = lru_cache(CACHED_WORDS)(self._codes)

    def graph(self, beam: Beam, labelled: bool = False) -> Graph:
        source = self._side(beam.source)
        texts = [self._side(candidate.text) for candidate in beam.candidates]
        if labelled:
            source = _marked(source, beam.source_labels, beam)
            pairs = zip(texts, beam.candidates, strict=True)
            texts = [_marked(text, candidate.labels, beam) for text, candidate in pairs]
        numbers: dict[Side, int] = {}
        nodes = [numbers.setdefault(text, len(numbers)) for text in texts]
        copies = [nodes.count(node) for node in range(len(numbers))]
        windows = self._windows([source, *numbers])
        return Graph([_example(sides, copies) for sides in windows], nodes)

    def _codes(self, word: str) -> Side:
        first, *later = self._vocabulary.word(word)
        return first << MARK_BITS, *(piece << MARK_BITS | LATER for piece in later)

    def _side(self, text: str) -> Side:
        return *chain.from_iterable(map(self._word, text.split())), self._end

    def _windows(self, sides: list[Side]) -> Iterator[list[Side]]:
        if 1 + len(sides[0]) + max(map(len, sides[1:])) <= self._window:
            yield sides
            return
        margin = self._window // 16
        ids = [[code >> MARK_BITS for code in side[:-1]] for side in sides]
        windows = list(aligned_windows(ids, self._window - 3 - 4 * margin))
        for spans in windows:
            yield [
                (
                    *_context(side[max(0, span.start - margin) : span.start]),
                    *side[span.start : span.stop],
                    *_context(side[span.stop : min(span.stop + margin, len(side) - 1)]),
                    *(side[-1:] if spans is windows[-1] else _context(side[-1:])),
                )
                for side, span in zip(sides, spans, strict=True)
            ]


def _context(codes: Side) -> Iterator[int]:
    return (code & ~MARK | CONTEXT for code in codes)


def _marked(side: Side, label_sets: Sequence[Labels], beam: Beam) -> Side:
    starts = [place for place, code in enumerate(side) if not code & MARK]
    if not label_sets or any(len(labels) != len(starts) for labels in label_sets):
        raise InputError(
            f"sentence {beam.sentence_id} lacks labels that match its tokens;"
            " run `gecrank label` with gold"
        )
    codes = list(side)
    for place, votes in zip(starts, zip(*label_sets, strict=True), strict=True):
        if 0 in votes:
            codes[place] += round(ALL_WRONG * votes.count(0) / len(votes))
    return tuple(codes)


def _example(sides: list[Side], copies: list[int]) -> Example:
    source, *texts = sizes = list(map(len, sides))
    codes = np.fromiter(chain.from_iterable(sides), np.int32, sum(sizes))
    pieces = len(texts) * (1 + source) + sum(texts)
    return Example((codes, sizes, copies), 1 + source + max(texts), len(texts), pieces)
