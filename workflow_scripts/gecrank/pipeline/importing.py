"""From a generator's own files to candidates that line up with their sources."""

import logging
import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from gecrank.edits.spacing import with_source_spacing, with_texts
from gecrank.formats.candidates import write_beams
from gecrank.formats.nbest.entries import Entry
from gecrank.formats.nbest.fairseq import read_fairseq
from gecrank.formats.nbest.jsonl import read_jsonl
from gecrank.formats.nbest.markers import (
    CONTINUED,
    has_subwords,
    remove_markers,
    split_at_unknowns,
)
from gecrank.formats.nbest.moses import read_moses
from gecrank.formats.nbest.plain import read_flat, read_systems
from gecrank.formats.records import Beam, Candidate
from gecrank.formats.sources import read_sources
from gecrank.formats.text import in_step
from gecrank.runtime.errors import InputError
from gecrank.runtime.shards import Shard

logger = logging.getLogger(__name__)

SCORED_READERS = {"jsonl": read_jsonl, "fairseq": read_fairseq, "moses": read_moses}
NATS = {"2": math.log(2), "e": 1.0}
# Faults of a whole file show in its first sentences, though not in just a few.
CHECKED_SENTENCES = range(20, 500)


def import_candidates(
    paths: Sequence[Path],
    layout: str,
    out: Path,
    source: Path | None = None,
    k: int | None = None,
    log_base: str | None = None,
    keep_spacing: bool = False,
    shard: Shard | None = None,
) -> None:
    """Write the best `k` candidates of each sentence, with scores in nats."""
    if k is not None and k < 1:
        raise InputError(f"-k must be at least 1, not {k}")
    files = " + ".join(map(str, paths))
    sources = read_sources(source) if source else []
    entries = _entries(paths, layout, source, sources, k)
    pairs = in_step([(source, sources), (files, entries)]) if source else _own(entries, layout)
    nats = NATS[log_base or ("2" if layout == "fairseq" else "e")]
    beams: Iterator[Beam] = (
        _beam(sentence_id, text, entry, source, k, nats)
        for sentence_id, (text, entry) in enumerate(pairs)
    )

    head = list(islice(beams, CHECKED_SENTENCES.stop))
    if not head:
        raise InputError("holds no candidates", files)
    if len(head) >= CHECKED_SENTENCES.start:
        _require_whole_words(head, source or files)
        if source and layout != "jsonl":
            _require_related(head, files, source)
    beams = chain(head, beams)

    if shard:
        if not source:
            beams = iter(whole := list(beams))
        wanted = shard.sentence_ids(len(sources if source else whole))
        beams = (beam for beam in beams if beam.sentence_id in wanted)
    if not keep_spacing:
        beams = map(with_source_spacing, beams)
    write_beams(out, _reporting_unknowns(beams, files))


def _entries(
    paths: Sequence[Path], layout: str, source: Path | None, sources: list[str], k: int | None
) -> Iterator[Entry]:
    if layout in SCORED_READERS:
        return SCORED_READERS[layout](paths)
    if not source:
        raise InputError(f"--format {layout} needs --source, since its files hold no sources")
    if layout == "systems":
        return read_systems(paths, source, sources)
    if not k:
        raise InputError("--format flat needs -k, the number of lines for each sentence")
    return read_flat(paths, k, len(sources))


def _own(entries: Iterable[Entry], layout: str) -> Iterator[tuple[str, Entry]]:
    """Pair each entry with the source that its file gives."""
    for entry in entries:
        source = entry.source
        if source is None:
            raise InputError("the source sentence is not here; give --source", *entry[:2])
        if layout == "fairseq":
            source = remove_markers(source, CONTINUED)  # on its own, this is never a marker
            if len(split_at_unknowns(source)) > 1:
                raise InputError("the source has lost a word to <unk>; give --source", *entry[:2])
            if _is_numbers(source) and not any(_is_numbers(c.text) for c in entry.candidates):
                raise InputError("the source is piece numbers; give --source", *entry[:2])
        yield source, entry


def _beam(
    sentence_id: int, source: str, entry: Entry, origin: Path | None, k: int | None, nats: float
) -> Beam:
    if origin and entry.source not in (None, source) and not _agrees(str(entry.source), source):
        cause = f"the source is not sentence {sentence_id + 1} of {origin}, {source[:60]!r}"
        raise InputError(cause, entry.path, entry.line)
    candidates = entry.candidates[:k]
    if nats != 1:
        candidates = tuple([_scaled(candidate, nats) for candidate in candidates])
    texts = [remove_markers(candidate.text, source) for candidate in candidates]
    return with_texts(Beam(sentence_id, source, candidates), texts)


def _scaled(candidate: Candidate, factor: float) -> Candidate:
    text, log_prob, length, score, *rest = candidate
    return Candidate(text, log_prob and log_prob * factor, length, score and score * factor, *rest)


def _agrees(copy: str, source: str) -> bool:
    """Whether `copy` is `source` as a generator saw it: re-spaced, normalised, or with <unk>."""
    if _is_numbers(copy) and not _is_numbers(source):
        return True
    first, *others = map(_squeezed, split_at_unknowns(remove_markers(copy, source)))
    text = _squeezed(source)
    if not others:
        return first == text
    done = len(first)
    for part in others[:-1]:
        if (start := text.find(part, done)) < 0:
            return False
        done = start + len(part)
    return text.startswith(first) and text[done:].endswith(others[-1])


def _is_numbers(text: str) -> bool:
    """With GPT-2's BPE, fairseq-interactive prints a source as its pieces' numbers."""
    return " " in text and text.replace(" ", "").isdecimal()


def _squeezed(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace(" ", "")


def _require_whole_words(beams: list[Beam], origin: Path | str) -> None:
    if sum(has_subwords(beam.source) for beam in beams) > len(beams) / 5:
        raise InputError("the sources are cut into subwords; give --source as words", origin)


def _require_related(beams: list[Beam], files: str, source: Path) -> None:
    """Equal counts prove little: the wrong K, order or source file can give them too."""
    related = [
        _shares_words(beam.source, candidate.text)
        for beam in beams
        for candidate in beam.candidates
    ]
    if sum(related) < len(related) / 3:
        cause = f"most candidates share few words with their sentence of {source}; check the order"
        raise InputError(cause, files)


def _shares_words(source: str, text: str) -> bool:
    words, own = set(source.lower().split()), set(text.lower().split())
    return 2 * len(words & own) >= min(len(words), len(own))


def _reporting_unknowns(beams: Iterable[Beam], files: str) -> Iterator[Beam]:
    count = first = 0
    for beam in beams:
        found = sum([len(split_at_unknowns(each.text)) > 1 for each in beam.candidates])
        if found and len(split_at_unknowns(beam.source)) == 1:
            count, first = count + found, first or beam.sentence_id + 1
        yield beam
    if count:
        message = "%s: <unk> is in %d of the candidates, first in sentence %d; it is a wrong edit"
        logger.warning(message, files, count, first)
