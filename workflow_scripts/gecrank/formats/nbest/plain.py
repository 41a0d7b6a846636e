"""Candidates without scores: K lines for each sentence, or one file for each system."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from gecrank.formats.nbest.entries import Entry
from gecrank.formats.nbest.values import require_few_candidates
from gecrank.formats.records import Candidate
from gecrank.formats.sources import Sources
from gecrank.formats.text import clean_sentence, in_step, iter_sentences, numbered_lines
from gecrank.runtime.errors import InputError


def read_flat(paths: Sequence[Path], k: int, sources: Sources) -> Iterator[Entry]:
    """Several files are read one after another. Blank lines may be left over at the very end."""
    require_few_candidates(k)
    lines = ((path, *line) for path in paths for line in numbered_lines(path))
    done = 0
    while done < len(sources) and len(group := list(islice(lines, k))) == k:
        candidates = [Candidate(clean_sentence(text, path, line)) for path, line, text in group]
        yield Entry(*group[0][:2], None, tuple(candidates))
        done += 1
    if done == len(sources):
        group = []
    left = enumerate(chain(group, lines), 1)
    found = max((count for count, (_, _, text) in left if text.strip()), default=0)
    if found or any(islice(sources, done, None)):
        expected = f"{len(sources) * k} lines expected ({len(sources)} sentences x {k})"
        raise InputError(f"{expected} and {done * k + found} found", " + ".join(map(str, paths)))


def read_systems(paths: Sequence[Path], source: Path, sources: Sources) -> Iterator[Entry]:
    """Rank 0 is the first file's."""
    require_few_candidates(len(paths))
    names = [name.encode(errors="replace").decode() for name in _system_names(paths)]
    rows = in_step([(source, sources), *((path, iter_sentences(path)) for path in paths)])
    for line, (_, *texts) in enumerate(rows, 1):
        candidates = [Candidate(text, system=name) for text, name in zip(texts, names, strict=True)]
        yield Entry(paths[0], line, None, tuple(candidates))


def _system_names(paths: Sequence[Path]) -> list[str]:
    """The files' stems or, if two are the same, their paths from the folder that holds them all."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    folder = os.path.commonpath([os.path.abspath(path.parent) for path in paths])
    return [os.path.relpath(path, folder) for path in paths]
