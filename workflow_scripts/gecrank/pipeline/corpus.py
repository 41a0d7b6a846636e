"""Writes one corpus split as a table, whatever it was read from."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from gecrank.corpora.catalogue import lookup
from gecrank.corpora.public import read_public
from gecrank.edits.apply import iter_with_references
from gecrank.formats.corpus import read_corpus, write_corpus
from gecrank.formats.m2 import iter_m2
from gecrank.formats.records import Sentence
from gecrank.runtime.errors import InputError
from gecrank.runtime.sample import sample


def public_sentences(name: str, data_folder: Path | None = None) -> Iterable[Sentence]:
    corpus = lookup(name)
    sentences = read_public(name, data_folder)
    return _with_references(sentences) if corpus.layout == "m2" else sentences


def m2_sentences(path: Path) -> Iterable[Sentence]:
    return _with_references(iter_m2(path))


def _with_references(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """One for each annotator. They are known only at the end, so the sentences wait on disk."""
    annotators: set[int] = set()

    def noting() -> Iterator[Sentence]:
        for sentence in sentences:
            annotators.update(each.annotator for each in sentence.annotations)
            yield sentence

    with TemporaryDirectory() as scratch:
        write_corpus(waiting := Path(scratch, "corpus.parquet"), noting())
        yield from iter_with_references(read_corpus(waiting), sorted(annotators) or [0])


def save_corpus(
    sentences: Iterable[Sentence], origin: Path | str, out: Path, limit: int | None, seed: int = 0
) -> None:
    """Write all the sentences, or a seeded sample of `limit` in corpus order."""
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, not {limit}")
    kept: Iterator[Sentence] = iter(sample(sentences, limit, seed) if limit else sentences)
    first = next(kept, None)
    if first is None:
        raise InputError("holds no sentences", origin)
    write_corpus(out, chain([first], kept))
