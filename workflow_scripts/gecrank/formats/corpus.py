"""The corpus table: one row per sentence, whatever form its gold came in."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from gecrank.formats import parquet
from gecrank.formats.records import Sentence
from gecrank.formats.text import clean_sentence
from gecrank.runtime.chunks import chunks
from gecrank.runtime.errors import InputError

SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "references": pa.list_(pa.string()),
        "annotations": parquet.ANNOTATIONS,
    }
)


def write_corpus(path: Path, sentences: Iterable[Sentence]) -> None:
    groups = chunks(sentences, parquet.ROW_GROUP)
    tables = (pa.table(list(zip(*group, strict=True)), schema=SCHEMA) for group in groups)
    parquet.write_tables(path, SCHEMA, tables)


@contextmanager
def _open(path: Path) -> Iterator[pq.ParquetFile]:
    with parquet.open_table(path, "corpus sentences", ["source", "references"]) as table:
        if {"sentence_id", "rank"} <= set(table.schema_arrow.names):
            raise InputError("holds candidates, where a corpus is needed", path)
        yield table


def read_corpus(path: Path) -> Iterator[Sentence]:
    with _open(path) as table:
        for batch in table.iter_batches(parquet.ROW_GROUP, use_threads=False):
            columns = (
                parquet.read_column(batch, name, kind, path, required=name == "source")
                for name, kind in zip(SCHEMA.names, SCHEMA.types, strict=True)
            )
            for source, references, annotations in zip(*columns, strict=True):
                references = tuple([clean_sentence(text, path) for text in references or ()])
                yield Sentence(clean_sentence(source, path), references, annotations or ())


class CorpusSources:
    """A corpus's sources alone, streamed from its file each time that they are read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with _open(path) as table:
            self._size: int = table.metadata.num_rows

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[str]:
        with _open(self._path) as table:
            for batch in table.iter_batches(
                parquet.ROW_GROUP, columns=["source"], use_threads=False
            ):
                for text in parquet.read_column(batch, "source", pa.string(), self._path, True):
                    yield clean_sentence(text, self._path)
