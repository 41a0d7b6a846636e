"""Versioned Parquet files, streamed in row groups."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gecrank.formats.records import Annotation, Edit
from gecrank.formats.version import FORMAT_VERSION, require_readable
from gecrank.runtime.atomic import atomic_file
from gecrank.runtime.chunks import chunks
from gecrank.runtime.errors import InputError

Row = dict[str, Any]
ROW_GROUP = 4096
VERSION_KEY = b"gecrank.format"

EDITS = pa.list_(
    pa.struct(
        {"start": pa.int32(), "end": pa.int32(), "correction": pa.string(), "type": pa.string()}
    )
)
ANNOTATIONS = pa.list_(pa.struct({"annotator": pa.int32(), "edits": EDITS}))


def edits_from(rows: list[Row]) -> tuple[Edit, ...]:
    return tuple(Edit(**row) for row in rows)


def annotations_from(rows: list[Row] | None) -> tuple[Annotation, ...]:
    return tuple(Annotation(row["annotator"], edits_from(row["edits"])) for row in rows or ())


def write_rows(path: Path, schema: pa.Schema, rows: Iterable[Row]) -> None:
    schema = schema.with_metadata({**(schema.metadata or {}), VERSION_KEY: str(FORMAT_VERSION)})
    with atomic_file(path) as draft, pq.ParquetWriter(draft, schema, compression="zstd") as writer:
        for group in chunks(rows, ROW_GROUP):
            writer.write_table(pa.Table.from_pylist(group, schema))


def open_table(path: Path, kind: str, required: Iterable[str]) -> pq.ParquetFile:
    """Open a table of `kind`. One without a version, as pandas writes it, counts as current."""
    path.open("rb").close()  # for the operating system's own message, which names the file
    try:
        table = pq.ParquetFile(path)
    except (pa.ArrowException, OSError):
        raise InputError(f"not a Parquet file of {kind}", path) from None
    schema = table.schema_arrow
    if version := (schema.metadata or {}).get(VERSION_KEY):
        require_readable(version.decode(errors="replace"), path)
    if missing := [name for name in required if name not in schema.names]:
        raise InputError(f"not a file of {kind}: it has no column {missing[0]!r}", path)
    return table


def read_rows(path: Path, kind: str, required: Iterable[str]) -> Iterator[Row]:
    with open_table(path, kind, required) as table:
        try:
            for batch in table.iter_batches(ROW_GROUP, use_threads=False):
                yield from batch.to_pylist()
        except (pa.ArrowException, OSError):
            raise InputError("the Parquet file is damaged", path) from None
