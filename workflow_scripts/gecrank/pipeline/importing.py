"""From a generator's own files to candidates that line up with their sources."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from gecrank.formats.candidates import write_beams
from gecrank.formats.nbest import agreement
from gecrank.formats.nbest.entries import Entry
from gecrank.formats.nbest.fairseq import read_fairseq
from gecrank.formats.nbest.jsonl import read_jsonl
from gecrank.formats.nbest.markers import CONTINUED, has_unknown, remove_markers
from gecrank.formats.nbest.moses import read_moses
from gecrank.formats.nbest.plain import read_flat, read_systems
from gecrank.formats.records import Beam, Candidate
from gecrank.formats.sources import Sources, read_sources
from gecrank.formats.text import in_step
from gecrank.pipeline.preparing import (
    CHECKED_SENTENCES,
    in_whole_words,
    require_tokenised,
    tokenised,
)
from gecrank.runtime.errors import InputError
from gecrank.runtime.sample import sample
from gecrank.runtime.shards import Shard

logger = logging.getLogger(__name__)

SCORED_READERS = {"jsonl": read_jsonl, "fairseq": read_fairseq, "moses": read_moses}
NATS = {"2": math.log(2), "e": 1.0}


def import_candidates(
    paths: Sequence[Path],
    layout: str,
    out: Path,
    source: Path | None = None,
    k: int | None = None,
    log_base: str | None = None,
    keep_spacing: bool = False,
    tokenize_as: str | None = None,
    shard: Shard | None = None,
    limit: int | None = None,
) -> None:
    """Write the best `k` candidates of each sentence, with scores in nats.

    `tokenize_as` is the language of candidates that are running text. `limit` keeps the sample
    that a corpus with that limit has.
    """
    for option, value in ("-k", k), ("--limit", limit):
        if value is not None and value < 1:
            raise InputError(f"{option} must be at least 1, not {value}")
    files = " + ".join(map(str, paths))
    sources: Sources = read_sources(source) if source else []
    entries = _entries(paths, layout, source, sources, k)
    pairs = in_step([(source, sources), (files, entries)]) if source else _own(entries, layout)
    nats = NATS[log_base or ("2" if layout == "fairseq" else "e")]
    beams: Iterable[Beam] = (
        _beam(sentence_id, text, entry, source, k, nats)
        for sentence_id, (text, entry) in enumerate(pairs)
    )

    head = list(islice(beams, CHECKED_SENTENCES))
    if not head:
        raise InputError("holds no candidates", files)
    agreement.require_whole_words(head, source or files)
    if source and layout != "jsonl":
        agreement.require_related(head, files, source)
    if not keep_spacing and not tokenize_as:
        require_tokenised(head, files, ("--tokenize", "--keep-spacing"))
    beams = chain(head, beams)

    if limit or shard:
        total = len(sources) if source else len(beams := list(beams))
        kept = sample(range(total), limit) if limit else range(total)
        ids = {kept[new]: new for new in (shard or Shard()).sentence_ids(len(kept))}
        beams = (b._replace(sentence_id=ids[b.sentence_id]) for b in beams if b.sentence_id in ids)
    write_beams(out, _reporting_unknowns(tokenised(beams, keep_spacing, tokenize_as), files))


def _entries(
    paths: Sequence[Path], layout: str, source: Path | None, sources: Sources, k: int | None
) -> Iterator[Entry]:
    if layout in SCORED_READERS:
        return SCORED_READERS[layout](paths)
    if not source:
        raise InputError(f"--format {layout} needs --source, since its files hold no sources")
    if layout == "systems":
        return read_systems(paths, source, sources)
    if not k:
        raise InputError("--format flat needs -k, the number of lines for each sentence")
    return read_flat(paths, k, sources)


def _own(entries: Iterable[Entry], layout: str) -> Iterator[tuple[str, Entry]]:
    """Pair each entry with the source that its file gives."""
    for entry in entries:
        path, line, source, candidates = entry
        if source is None:
            raise InputError("the source sentence is not here; give --source", path, line)
        if layout == "fairseq":
            source = remove_markers(source, CONTINUED)  # on its own, this is never a marker
            if has_unknown(source):
                raise InputError("the source has lost a word to <unk>; give --source", path, line)
            if agreement.is_piece_numbers(source) and any(map(str.isalpha, candidates[0].text)):
                raise InputError("the source is piece numbers; give --source", path, line)
        yield source, entry


def _beam(
    sentence_id: int, source: str, entry: Entry, origin: Path | None, k: int | None, nats: float
) -> Beam:
    copy = entry.source
    if origin and copy is not None and copy != source and not agreement.is_copy(copy, source):
        cause = f"the source is not sentence {sentence_id + 1} of {origin}, {source[:60]!r}"
        raise InputError(cause, entry.path, entry.line)
    candidates = entry.candidates[:k]
    if nats != 1:
        candidates = tuple([_scaled(candidate, nats) for candidate in candidates])
    return in_whole_words(Beam(sentence_id, source, candidates))


def _scaled(candidate: Candidate, factor: float) -> Candidate:
    text, log_prob, length, score, system, features, _, _ = candidate
    log_prob, score = log_prob and log_prob * factor, score and score * factor
    return Candidate(text, log_prob, length, score, system, features)


def _reporting_unknowns(beams: Iterable[Beam], files: str) -> Iterator[Beam]:
    count = first = 0
    for beam in beams:
        found = sum([has_unknown(candidate.text) for candidate in beam.candidates])
        if found and not has_unknown(beam.source):
            count, first = count + found, first or beam.sentence_id + 1
        yield beam
    if count:
        message = "%s: <unk> is in %d of the candidates, first in sentence %d; it is a wrong edit"
        logger.warning(message, files, count, first)
