"""The edits between two sentences: ERRANT's for English, and untyped ones for other languages."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, tee
from typing import NamedTuple, TypeVar

from gecrank.edits.language import ENGLISH, language_code
from gecrank.edits.spacy_models import MODEL, MODEL_VERSION
from gecrank.formats.records import Edit
from gecrank.runtime.errors import InputError

T = TypeVar("T")
Edits = tuple[Edit, ...]

ERRANT_VERSION = "3.0.2"
MERGES = ("rules", "all-split", "all-merge", "all-equal")
BATCH_CHARACTERS = 200_000
# A worker process takes as long to start as this many batches take.
BATCHES_PER_WORKER = 4


class Pair(NamedTuple):
    source: str
    target: str
    typed: bool = True


@dataclass(frozen=True)
class Extractor:
    """See `make_extractor`."""

    language: str
    threads: int
    levenshtein: bool
    merge: str
    tokenize: bool

    @property
    def signature(self) -> str:
        """Everything that decides the edits."""
        english = f"edits:errant-{ERRANT_VERSION}|tagger:{MODEL}-{MODEL_VERSION}"
        parts = [
            f"language:{self.language}",
            english if self.language == ENGLISH else "edits:untyped",
        ]
        parts += ["lev:yes"] * self.levenshtein + ["tok:yes"] * self.tokenize
        return "|".join(parts + [f"merge:{self.merge}"] * (self.merge != MERGES[0]))

    def extract(self, pairs: Sequence[tuple[str, str]], typed: bool = True) -> list[Edits]:
        """The edits that turn each source into its target. Untyped ones have the same spans."""
        # Sentences are cheapest to parse beside their near copies.
        by_source: dict[str, list[int]] = {}
        for index, (source, _) in enumerate(pairs):
            by_source.setdefault(source, []).append(index)
        groups = (
            (indices, [Pair(*pairs[index], typed) for index in indices])
            for indices in by_source.values()
        )
        found: list[Edits] = [()] * len(pairs)
        for indices, extracted in self.stream(groups):
            for index, edits in zip(indices, extracted, strict=True):
                found[index] = edits
        return found

    def stream(self, groups: Iterable[tuple[T, list[Pair]]]) -> Iterator[tuple[T, list[Edits]]]:
        """Yield each item with the edits of its pairs, in order, reading only a little ahead."""
        ahead, behind = tee(groups)
        found = chain.from_iterable(
            self._run(_batches(pair for _, pairs in ahead for pair in pairs))
        )
        for item, pairs in behind:
            yield item, list(islice(found, len(pairs)))

    def _run(self, batches: Iterator[list[Pair]]) -> Iterator[list[Edits]]:
        from gecrank.edits.batch import extract_batch

        first = list(islice(batches, BATCHES_PER_WORKER * self.threads))
        workers = len(first) // BATCHES_PER_WORKER
        if workers < 2:
            yield from map(partial(extract_batch, self), chain(first, batches))
        else:
            from gecrank.runtime.workers import map_in_processes

            yield from map_in_processes(
                partial(extract_batch, self), chain(first, batches), workers
            )


def _batches(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    batch: list[Pair] = []
    size = 0
    for pair in pairs:
        batch.append(pair)
        size += len(pair.source) + len(pair.target) + 20
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def make_extractor(
    language: str = ENGLISH,
    threads: int = 1,
    *,
    levenshtein: bool = False,
    merge: str = MERGES[0],
    tokenize: bool = False,
) -> Extractor:
    """An extractor that loads nothing until it is used.

    It starts up to `threads` processes, as the input's size warrants. The other options are
    `errant_parallel`'s -lev, -merge and -tok; with `tokenize`, spans count the tokens that
    `gecrank.edits.tokenize.tokenize` gives.
    """
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    if merge not in MERGES:
        raise InputError(f"unknown merging strategy {merge!r}; choose from {', '.join(MERGES)}")
    return Extractor(language_code(language), threads, levenshtein, merge, tokenize)
