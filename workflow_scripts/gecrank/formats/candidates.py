"""The candidates table: one row per candidate, with more columns once labelled."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gecrank.formats import parquet
from gecrank.formats.nbest.values import MAX_FEATURES, require_few_candidates
from gecrank.formats.parquet import ANNOTATIONS, EDITS
from gecrank.formats.records import Beam, Candidate
from gecrank.formats.text import clean_sentence
from gecrank.runtime.errors import InputError

LABELS = pa.list_(pa.list_(pa.int8()))
REQUIRED = {
    "sentence_id": pa.int64(),
    "rank": pa.int32(),
    "source": pa.string(),
    "text": pa.string(),
}
OPTIONAL = {
    "log_prob": pa.float64(),
    "length": pa.int32(),
    "score": pa.float64(),
    "system": pa.string(),
}
LABELLED = {"edits": EDITS, "labels": LABELS}
# These describe the sentence, so only its first row holds them.
GOLD = {
    "references": pa.list_(pa.string()),
    "annotations": ANNOTATIONS,
    "reference_edits": pa.list_(EDITS),
    "source_labels": LABELS,
}
RESERVED = REQUIRED | OPTIONAL | LABELLED | GOLD
_ORDER = ["sentence_id", "rank"]
LANGUAGE_KEY = b"gecrank.language"


def write_beams(path: Path, beams: Iterable[Beam], language: str | None = None) -> None:
    """Write beams as they come, with a column for every feature that any candidate has.

    `language` is the one in which their edits were extracted.
    """
    metadata = {LANGUAGE_KEY: language} if language else None
    parquet.write_tables(path, pa.schema(REQUIRED | OPTIONAL, metadata), _tables(beams))


def _tables(beams: Iterable[Beam]) -> Iterator[pa.Table]:
    kinds = REQUIRED | OPTIONAL
    for group in _row_groups(beams):
        candidates = [candidate for beam in group for candidate in beam.candidates]
        columns: dict[str, Any] = dict(
            zip(Candidate._fields, zip(*candidates, strict=True), strict=True)
        )
        columns["sentence_id"] = [beam.sentence_id for beam in group for _ in beam.candidates]
        columns["source"] = [beam.source for beam in group for _ in beam.candidates]
        columns["rank"] = [rank for beam in group for rank in range(len(beam.candidates))]

        features = columns.pop("features")
        kinds |= dict.fromkeys(chain.from_iterable(features), pa.float64())
        names = [name for name in kinds if name not in RESERVED]
        if len(names) > MAX_FEATURES:
            raise InputError(f"the candidates have more than {MAX_FEATURES:,} different features")
        columns |= {name: [each.get(name) for each in features] for name in names}

        if columns["edits"].count(None) < len(candidates):
            kinds |= LABELLED | GOLD
        for name in GOLD.keys() & kinds.keys():
            columns[name] = [
                None if rank else getattr(beam, name)
                for beam in group
                for rank in range(len(beam.candidates))
            ]
        yield pa.table({name: pa.array(columns[name], kind) for name, kind in kinds.items()})


def _row_groups(beams: Iterable[Beam]) -> Iterator[list[Beam]]:
    group: list[Beam] = []
    rows = 0
    for beam in beams:
        group.append(beam)
        rows += len(beam.candidates)
        if rows >= parquet.ROW_GROUP:
            yield group
            group, rows = [], 0
    if rows:
        yield group


def read_beams(path: Path) -> Iterator[Beam]:
    """Stream a candidates table, labelled or not, in order of sentence id and rank."""
    with parquet.open_table(path, "candidates", REQUIRED) as table:
        features = [column.name for column in table.schema_arrow if _is_feature(column)]
        rows = chain.from_iterable(_rows(batch, features, path) for batch in _batches(table, path))
        for sentence_id, group in groupby(rows, itemgetter(0)):
            _, sources, candidates, gold = zip(*group, strict=True)
            require_few_candidates(len(candidates), path)
            source, *others = {clean_sentence(each, path) for each in set(sources)}
            if others:
                raise InputError(f"sentence_id {sentence_id} has two different sources", path)
            yield Beam(sentence_id, source, candidates, *[field or () for field in gold[0]])


def labelled_language(paths: Iterable[Path], stated: str | None) -> str | None:
    """The one language of these files' edits and of `stated`, if any of them has one."""
    for path in paths:
        with parquet.open_table(path, "candidates", REQUIRED) as table:
            metadata = table.schema_arrow.metadata or {}
            own = metadata.get(LANGUAGE_KEY, b"").decode(errors="replace")
        if own and stated and own != stated:
            remedy = f"run `gecrank label --language {stated}` on it"
            raise InputError(f"was labelled in the language {own}, not {stated}; {remedy}", path)
        stated = stated or own or None
    return stated


def read_shards(paths: Iterable[Path]) -> Iterator[Beam]:
    """One corpus's candidates. A shell's `*` would put shard 10 before shard 2."""
    last = -1
    for path in paths:
        for beam in read_beams(path):
            if beam.sentence_id <= last:
                cause = f"its sentence_id {beam.sentence_id} comes after {last}"
                raise InputError(f"{cause}; give the shards of one corpus, in order", path)
            last = beam.sentence_id
            yield beam


def _is_feature(column: pa.Field) -> bool:
    numeric = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal)
    return (
        column.name not in RESERVED
        and not column.name.startswith("__index_level_")  # pandas's row numbers
        and any(test(column.type) for test in numeric)
    )


def _batches(table: pq.ParquetFile, path: Path) -> Iterator[pa.RecordBatch]:
    """The rows in order. Only a table that must be sorted is read whole."""
    ids, ranks = (_whole_numbers(table, name, path) for name in _ORDER)
    step = np.diff(ids)
    if np.all((step > 0) | ((step == 0) & (np.diff(ranks) > 0))):
        return table.iter_batches(parquet.ROW_GROUP, use_threads=False)
    order = np.lexsort((ranks, ids))
    repeats = order[1:][(np.diff(ids[order]) == 0) & (np.diff(ranks[order]) == 0)]
    if len(repeats):
        cause = f"two rows have sentence_id {ids[repeats[0]]} and rank {ranks[repeats[0]]}"
        raise InputError(cause, path)
    return iter(table.read(use_threads=False).take(order).to_batches(parquet.ROW_GROUP))


def _whole_numbers(table: pq.ParquetFile, name: str, path: Path) -> np.ndarray:
    batches = table.iter_batches(columns=[name], use_threads=False)
    kind = REQUIRED[name]
    column = pa.chunked_array([parquet.typed_column(b, name, kind, path) for b in batches], kind)
    if column.null_count:
        raise InputError(f"the column {name!r} has a missing value", path)
    # `to_numpy` would import pandas, which takes longer than reading a test set.
    numbers = np.from_dlpack(column.combine_chunks())
    if np.any(numbers < 0):
        raise InputError(f"the column {name!r} holds a negative number", path)
    return numbers


def _rows(batch: pa.RecordBatch, features: list[str], path: Path) -> Iterator[tuple[Any, ...]]:
    """Each row's sentence id, source, candidate and gold fields."""

    def column(name: str) -> list[Any]:
        kind = RESERVED.get(name, pa.float64())
        return parquet.read_column(batch, name, kind, path, required=name in REQUIRED)

    values: Iterable[Any] = repeat(Candidate._field_defaults["features"])
    if features:
        values = (
            {name: value for name, value in zip(features, row, strict=True) if value is not None}
            for row in zip(*map(column, features), strict=True)
        )
    candidates = map(
        Candidate,
        [clean_sentence(text, path) for text in column("text")],
        *map(column, OPTIONAL),
        values,
        column("edits"),
        [labels or () for labels in column("labels")],
    )
    gold = zip(*map(column, GOLD), strict=True)
    return zip(column("sentence_id"), column("source"), candidates, gold, strict=True)
