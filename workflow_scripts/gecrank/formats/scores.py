"""The scores table: one row per sentence, from one scorer."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from gecrank.formats import parquet
from gecrank.formats.parquet import Row
from gecrank.formats.records import Scores

NUMBERS = pa.list_(pa.float64())
EDIT = {"start": pa.int32(), "end": pa.int32(), "correction": pa.string(), "logits": NUMBERS}
SCHEMA = pa.schema(
    {
        "sentence_id": pa.int64(),
        "candidates": NUMBERS,
        "source_tokens": pa.list_(NUMBERS),
        "text_tokens": pa.list_(NUMBERS),
        "edits": pa.list_(pa.struct(EDIT)),
    }
)


def write_scores(path: Path, scored: Iterable[tuple[int, Scores]]) -> None:
    """Write (sentence id, scores) pairs."""
    parquet.write_rows(path, SCHEMA, (_row(*pair) for pair in scored))


def _row(sentence_id: int, scores: Scores) -> Row:
    edits = [(*key, logits) for key, logits in scores.edits.items()]
    return {**scores._asdict(), "sentence_id": sentence_id, "edits": edits}


def read_scores(path: Path) -> Iterator[tuple[int, Scores]]:
    for row in parquet.read_rows(path, "scores", SCHEMA.names):
        scores = Scores(
            tuple(row["candidates"]),
            tuple(map(tuple, row["source_tokens"])),
            tuple(map(tuple, row["text_tokens"])),
            {(e["start"], e["end"], e["correction"]): tuple(e["logits"]) for e in row["edits"]},
        )
        yield row["sentence_id"], scores
