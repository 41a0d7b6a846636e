"""Ties a results folder to Snakemake's records, without which no change of a setting shows."""

import uuid
from pathlib import Path

from gecrank.formats.text import write_lines
from gecrank.pipeline.layout import Layout
from gecrank.runtime.errors import InputError

OWN_ID = Path(".snakemake/gecrank-id")


def require_records(layout: Layout) -> None:
    claim = Path(layout.records_id)
    if claim.exists() and not (OWN_ID.exists() and OWN_ID.read_bytes() == claim.read_bytes()):
        raise InputError(
            "was made with another .snakemake folder, which records its settings; bring that here"
            f" or, if none has changed, delete {claim} and run once with --touch --forceall",
            layout.root,
        )


def claim_results(layout: Layout) -> None:
    if not OWN_ID.exists():
        write_lines(OWN_ID, [uuid.uuid4().hex])
    write_lines(Path(layout.records_id), OWN_ID.read_text().split())
