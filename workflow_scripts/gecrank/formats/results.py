"""The metrics table: one row per system, split and metric."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from gecrank.formats import parquet
from gecrank.formats.parquet import Row

SCHEMA = pa.schema(
    {
        "system": pa.string(),
        "split": pa.string(),
        "metric": pa.string(),
        # The first seed's figures, as fractions of 1. GLEU has no precision, recall or counts.
        "value": pa.float64(),
        "precision": pa.float64(),
        "recall": pa.float64(),
        "tp": pa.int64(),
        "fp": pa.int64(),
        "fn": pa.int64(),
        "low": pa.float64(),  # the ends of the 95% bootstrap interval
        "high": pa.float64(),
        "baseline": pa.string(),
        "gain": pa.float64(),
        "p_value": pa.float64(),
        "seed_values": pa.list_(pa.float64()),
        "seed_mean": pa.float64(),
        "seed_std": pa.float64(),
        "is_dev": pa.bool_(),  # the system was tuned or chosen on this split
        "signature": pa.string(),
    }
)


def write_results(path: Path, rows: Iterable[Row]) -> None:
    parquet.write_rows(path, SCHEMA, rows)


def read_results(path: Path) -> list[Row]:
    return list(parquet.read_rows(path, "metrics", SCHEMA.names))
