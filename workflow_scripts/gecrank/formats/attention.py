"""VERNet's attention on a few sentences, as JSON."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeInt, model_validator

from gecrank.formats.text import write_lines
from gecrank.formats.version import FORMAT_VERSION, read_versioned_json
from gecrank.runtime.settings import Settings


class Node(Settings):
    """One source and candidate pair. Each side's words end with the end slot."""

    source: list[str]
    text: list[str]
    score: float
    gamma: float  # the node's share of the evidence
    alpha: list[float]  # from the query to each word of the source, then of the text

    @model_validator(mode="after")
    def _one_weight_a_word(self) -> Self:
        if len(self.alpha) != len(self.source) + len(self.text):
            raise ValueError("alpha needs one weight per word")
        return self


class Attention(Settings):
    sentence_id: int
    nodes: list[Node] = Field(min_length=1)
    node: NonNegativeInt  # the one that VERNet prefers, which holds the query
    query: NonNegativeInt  # a word of that node's text


class _File(Settings):
    format: int = FORMAT_VERSION
    sentences: list[Attention]


def write_attention(path: Path, sentences: Iterable[Attention]) -> None:
    write_lines(path, [_File(sentences=list(sentences)).model_dump_json()])


def read_attention(path: Path) -> list[Attention]:
    return _File.parse(read_versioned_json(path), str(path)).sentences
