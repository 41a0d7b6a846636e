"""The corpus table: one row per sentence, whatever form its gold came in."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from gecrank.formats import parquet
from gecrank.formats.records import Sentence

SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "references": pa.list_(pa.string()),
        "annotations": parquet.ANNOTATIONS,
    }
)


def write_corpus(path: Path, sentences: Iterable[Sentence]) -> None:
    parquet.write_rows(path, SCHEMA, (sentence._asdict() for sentence in sentences))


def read_corpus(path: Path) -> Iterator[Sentence]:
    for row in parquet.read_rows(path, "corpus sentences", SCHEMA.names):
        annotations = parquet.annotations_from(row["annotations"])
        yield Sentence(row["source"], tuple(row["references"]), annotations)
