"""Source sentences, from whichever kind of file holds them."""

from pathlib import Path

from gecrank.formats.text import read_sentences


def read_sources(path: Path) -> list[str]:
    """Read a corpus table (*.parquet), an M2 file (*.m2), or else one sentence a line."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".parquet":
        from gecrank.formats.corpus import read_corpus

        return [sentence.source for sentence in read_corpus(path)]
    if suffix == ".m2":
        from gecrank.formats.m2 import iter_m2

        return [sentence.source for sentence in iter_m2(path)]
    return read_sentences(path)
