"""The scores table: one row per sentence, from one scorer."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from gecrank.formats import parquet
from gecrank.formats.parquet import Row
from gecrank.formats.records import Beam, Scores

MODEL_KEY = b"gecrank.model"
NUMBERS = pa.list_(pa.float64())
EDIT = {"start": pa.int32(), "end": pa.int32(), "correction": pa.string(), "logits": NUMBERS}
SCHEMA = pa.schema(
    {
        "sentence_id": pa.int64(),
        "fingerprint": pa.uint32(),
        "candidates": NUMBERS,
        "source_tokens": pa.list_(NUMBERS),
        "text_tokens": pa.list_(NUMBERS),
        "edits": pa.list_(pa.struct(EDIT)),
        "source": pa.float64(),
    }
)


def fingerprint(beam: Beam) -> int:
    """Ties scores to the texts that were scored."""
    return zlib.crc32("\n".join([beam.source, *(each.text for each in beam.candidates)]).encode())


def write_scores(path: Path, scored: Iterable[tuple[Beam, Scores]], model: str = "") -> None:
    schema = SCHEMA.with_metadata({MODEL_KEY: model})
    parquet.write_rows(path, schema, (_row(*pair) for pair in scored))


def scoring_model(path: Path) -> str:
    """The checksum of the model that made these scores, if they name one."""
    with parquet.open_table(path, "scores", SCHEMA.names) as table:
        return (table.schema_arrow.metadata or {}).get(MODEL_KEY, b"").decode(errors="replace")


def _row(beam: Beam, scores: Scores) -> Row:
    edits = [(*key, logits) for key, logits in scores.edits.items()]
    place = {"sentence_id": beam.sentence_id, "fingerprint": fingerprint(beam)}
    return {**scores._asdict(), **place, "edits": edits}


def read_scores(path: Path) -> Iterator[tuple[int, Scores]]:
    """Yield each sentence's fingerprint and scores."""
    for row in parquet.read_rows(path, "scores", SCHEMA.names):
        scores = Scores(
            tuple(row["candidates"]),
            tuple(map(tuple, row["source_tokens"])),
            tuple(map(tuple, row["text_tokens"])),
            {(e["start"], e["end"], e["correction"]): tuple(e["logits"]) for e in row["edits"]},
            row["source"],
        )
        yield row["fingerprint"], scores
