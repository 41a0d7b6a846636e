"""Versioned Parquet files, streamed in row groups."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, chain, groupby, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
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
_RECORDS: dict[tuple[str, ...], Callable[..., object]] = {
    Edit._fields: Edit,
    Annotation._fields: Annotation,
}


def write_rows(path: Path, schema: pa.Schema, rows: Iterable[Row]) -> None:
    groups = (pa.Table.from_pylist(group, schema) for group in chunks(rows, ROW_GROUP))
    write_tables(path, schema, groups)


def write_tables(path: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    """Write tables as they come. One may add to the columns of the last: null until then."""
    metadata = {**(schema.metadata or {}), VERSION_KEY: str(FORMAT_VERSION)}
    with atomic_file(path) as draft, TemporaryDirectory(dir=draft.parent) as scratch:
        # A Parquet file has one schema, so each wider one starts a part.
        parts: list[Path] = []
        for columns, run in groupby(tables, lambda table: table.schema):
            schema = columns
            parts.append(Path(scratch, str(len(parts))))
            _write(parts[-1], schema.with_metadata(metadata), run)
        if len(parts) == 1:
            parts[0].replace(draft)
        else:
            widened = chain.from_iterable(_widened(part, schema) for part in parts)
            _write(draft, schema.with_metadata(metadata), widened)


def _write(path: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    options = {"compression": "zstd", "write_page_checksum": True}
    with path.open("wb") as stream, pq.ParquetWriter(stream, schema, **options) as writer:
        for table in tables:
            writer.write_table(table)


def _widened(part: Path, schema: pa.Schema) -> Iterator[pa.Table]:
    with open_table(part, "rows", ()) as file:
        for batch in file.iter_batches(ROW_GROUP, use_threads=False):
            tables = [schema.empty_table(), pa.table(batch)]
            yield pa.concat_tables(tables, promote_options="default")


@contextmanager
def open_table(path: Path, kind: str, required: Iterable[str]) -> Iterator[pq.ParquetFile]:
    """Open a table of `kind`. One without a version, as pandas writes it, counts as current."""
    with path.open("rb") as stream:
        try:
            table = pq.ParquetFile(stream, pre_buffer=False, page_checksum_verification=True)
            schema = table.schema_arrow
            names = schema.names
        except (pa.ArrowException, OSError, UnicodeError):
            raise InputError(f"not a Parquet file of {kind}", path) from None
        if version := (schema.metadata or {}).get(VERSION_KEY):
            require_readable(version.decode(errors="replace"), path)
        if missing := [name for name in required if name not in names]:
            raise InputError(f"not a file of {kind}: it has no column {missing[0]!r}", path)
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two columns are named {repeated[0]!r}", path)
        try:
            yield table
        except (pa.ArrowException, OSError, UnicodeError):
            raise InputError("the Parquet file is damaged", path) from None


def read_rows(path: Path, kind: str, required: Iterable[str]) -> Iterator[Row]:
    with open_table(path, kind, required) as table:
        for batch in table.iter_batches(ROW_GROUP, use_threads=False):
            yield from batch.to_pylist()


def typed_column(batch: pa.RecordBatch, name: str, kind: pa.DataType, path: Path) -> pa.Array:
    """A column as `kind`, however pandas stored it. NaN, or no such column, gives nulls."""
    if name not in batch.schema.names or batch[name].null_count == len(batch):
        return pa.nulls(len(batch), kind)
    column = batch[name]
    unsuitable = InputError(f"the column {name!r} holds {column.type} values, not {kind}", path)
    if pa.types.is_floating(column.type) and pa.types.is_string(kind):
        raise unsuitable  # 2.50 would come back as 2.5
    try:
        if pa.types.is_floating(column.type):
            column = _finite(column.cast(pa.float64()), name, path)
        if column.type == kind:
            return column
        # An integer too long for a float may be rounded; no other value may change.
        column = column.cast(kind, safe=not pa.types.is_floating(kind))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError):
        raise unsuitable from None
    return _finite(column, name, path) if pa.types.is_floating(kind) else column


def _finite(column: pa.Array, name: str, path: Path) -> pa.Array:
    if pc.any(pc.is_inf(column)).as_py():
        raise InputError(f"the column {name!r} holds an infinite number", path)
    if pc.any(pc.is_nan(column)).as_py():
        return pc.if_else(pc.is_nan(column), None, column)
    return column


def read_column(
    batch: pa.RecordBatch, name: str, kind: pa.DataType, path: Path, required: bool = False
) -> list[Any]:
    """A column's Python values, with tuples for lists and records for structs."""

    def values(array: pa.Array, required: bool = True) -> list[Any]:
        if required and array.null_count:
            raise InputError(f"the column {name!r} has a missing value", path)
        if array.null_count == len(array):
            return [None] * len(array)
        # Whole child arrays convert many times faster than one row at a time.
        if pa.types.is_struct(array.type):
            return list(map(_RECORDS[tuple(array.type.names)], *map(values, array.flatten())))
        if pa.types.is_list(array.type):
            items = tuple(values(array.flatten()))
            sizes = array.value_lengths().to_pylist()
            spans = pairwise(accumulate((size or 0 for size in sizes), initial=0))
            return [
                None if size is None else items[start:end]
                for size, (start, end) in zip(sizes, spans, strict=True)
            ]
        return array.to_pylist()

    return values(typed_column(batch, name, kind, path), required)
