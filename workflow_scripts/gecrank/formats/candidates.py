"""The candidates table: one row per candidate, with more columns once labelled."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path

import pyarrow as pa

from gecrank.formats import parquet
from gecrank.formats.parquet import ANNOTATIONS, EDITS, Row
from gecrank.formats.records import Beam, Candidate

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


def write_beams(path: Path, beams: Iterable[Beam]) -> None:
    """Write beams as they come. The first one decides which columns there are."""
    remaining = iter(beams)
    first = next(remaining, None)
    columns = REQUIRED | OPTIONAL
    if first is not None:
        remaining = chain([first], remaining)
        columns |= {name: pa.float64() for each in first.candidates for name in each.features}
        if first.candidates[0].edits is not None:
            columns |= LABELLED | GOLD
    parquet.write_rows(path, pa.schema(columns), chain.from_iterable(map(_rows, remaining)))


def _rows(beam: Beam) -> Iterator[Row]:
    gold = {name: getattr(beam, name) for name in GOLD}
    for rank, candidate in enumerate(beam.candidates):
        place = {"sentence_id": beam.sentence_id, "rank": rank, "source": beam.source}
        yield {**candidate.features, **candidate._asdict(), **place, **(gold if rank == 0 else {})}


def read_beams(path: Path) -> Iterator[Beam]:
    """Stream a candidates table, labelled or not."""
    with parquet.open_table(path, "candidates", REQUIRED) as table:
        features = [
            column.name
            for column in table.schema_arrow
            if column.name not in RESERVED
            and (pa.types.is_floating(column.type) or pa.types.is_integer(column.type))
        ]
    rows = parquet.read_rows(path, "candidates", REQUIRED)
    for _, group in groupby(rows, itemgetter("sentence_id")):
        yield _beam(sorted(group, key=itemgetter("rank")), features)


def _beam(rows: list[Row], features: list[str]) -> Beam:
    first = rows[0]
    return Beam(
        first["sentence_id"],
        first["source"],
        tuple(_candidate(row, features) for row in rows),
        tuple(first.get("references") or ()),
        parquet.annotations_from(first.get("annotations")),
        tuple(map(parquet.edits_from, first.get("reference_edits") or ())),
        tuple(map(tuple, first.get("source_labels") or ())),
    )


def _candidate(row: Row, features: list[str]) -> Candidate:
    return Candidate(
        row["text"],
        row.get("log_prob"),
        row.get("length"),
        row.get("score"),
        row.get("system"),
        {name: row[name] for name in features if row[name] is not None},
        None if row.get("edits") is None else parquet.edits_from(row["edits"]),
        tuple(map(tuple, row.get("labels") or ())),
    )
