"""Sentences and pairs as an encoder's rows, in VERNet's codes and windows. Free of torch."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from gecrank.formats.records import Beam, Candidate
from gecrank.modeling.store import Example
from gecrank.modeling.vocabulary import Vocabulary
from gecrank.scorers.vernet.graphs import CONTEXT, MARK_BITS, GraphBuilder

ALONE = 1  # the split of a row without a source


class Row(NamedTuple):
    """`[CLS] source [SEP] text [SEP]`, or `[CLS] text [SEP]`."""

    codes: tuple[int, ...]
    split: int  # where the text starts


Windows = Sequence[Row]  # of one text; nearly always just one


class Reader:
    def __init__(self, vocabulary: Vocabulary, window: int) -> None:
        self._builder = GraphBuilder(vocabulary, window)
        self._opening = self._builder.opening << MARK_BITS | CONTEXT

    def pairs(self, beam: Beam, labelled: bool = False) -> list[Windows]:
        """Each candidate beside the source. All have the same number of windows."""
        graph = self._builder.graph(beam, labelled)
        nodes = list(zip(*map(self._rows, graph.windows), strict=True))
        return [nodes[node] for node in graph.nodes]

    def source(self, beam: Beam, labelled: bool = False) -> Windows:
        return self._alone(beam, Candidate(beam.source, labels=beam.source_labels), labelled)

    def lone_texts(self, beam: Beam) -> list[Windows]:
        """Each candidate by itself, and then the source."""
        return [*(self._alone(beam, each) for each in beam.candidates), self.source(beam)]

    def _alone(self, beam: Beam, text: Candidate, labelled: bool = False) -> Windows:
        sourceless = Beam(beam.sentence_id, "", (text,), source_labels=((1,),))
        (rows,) = self.pairs(sourceless, labelled)
        return [Row((self._opening, *codes[split:]), ALONE) for codes, split in rows]

    def _rows(self, window: Example) -> list[Row]:
        codes, sizes = window.parts[0].tolist(), window.parts[1]
        start = (self._opening, *codes[: sizes[0]])
        return [Row((*start, *codes[a:b]), len(start)) for a, b in pairwise(accumulate(sizes))]
