"""Source sentences, from whichever kind of file holds them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from gecrank.formats.corpus import CorpusSources
from gecrank.formats.m2 import iter_m2
from gecrank.formats.text import read_sentences


class Sources(Protocol):
    """Can be counted, and read any number of times."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[str]: ...


def read_sources(path: Path) -> Sources:
    """A corpus table (*.parquet), an M2 file (*.m2), or else one sentence a line.

    The last two are held in memory, since they may be pipes.
    """
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".parquet":
        return CorpusSources(path)
    if suffix == ".m2":
        return [sentence.source for sentence in iter_m2(path)]
    return read_sentences(path)
