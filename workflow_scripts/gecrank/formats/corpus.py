"""The corpus table: one row per sentence, whatever form its gold came in."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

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


def read_corpus(path: Path) -> Iterator[Sentence]:
    with parquet.open_table(path, "corpus sentences", ["source", "references"]) as table:
        if {"sentence_id", "rank"} <= set(table.schema_arrow.names):
            raise InputError("holds candidates, where a corpus is needed", path)
        for batch in table.iter_batches(parquet.ROW_GROUP, use_threads=False):
            columns = (
                parquet.read_column(batch, name, kind, path, required=name == "source")
                for name, kind in zip(SCHEMA.names, SCHEMA.types, strict=True)
            )
            for source, references, annotations in zip(*columns, strict=True):
                references = tuple([clean_sentence(text, path) for text in references or ()])
                yield Sentence(clean_sentence(source, path), references, annotations or ())
