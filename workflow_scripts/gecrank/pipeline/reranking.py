"""Writes a system's corrections and, if asked, its reasons."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from gecrank.formats.records import Beam
from gecrank.formats.text import write_lines
from gecrank.metrics.registry import make_metric
from gecrank.pipeline.model import CHUNK
from gecrank.runtime.atomic import atomic_file
from gecrank.runtime.chunks import chunks
from gecrank.runtime.errors import InputError
from gecrank.selectors.base import Choice, Verdict
from gecrank.selectors.oracle import oracle_choices


def oracle(beams: Iterable[Beam], metric_name: str) -> Iterator[tuple[Beam, Choice]]:
    metric = make_metric(metric_name)
    for chunk in chunks(beams, CHUNK):
        if not all(beam.references for beam in chunk):
            raise InputError("the oracle reads the gold: run `gecrank label --gold` first")
        yield from zip(chunk, oracle_choices(chunk, metric), strict=True)


def write_choices(choices: Iterable[tuple[Beam, Choice]], out: Path, explain: Path | None) -> None:
    with ExitStack() as files:
        reasons = None
        if explain:
            draft = files.enter_context(atomic_file(explain))
            reasons = files.enter_context(draft.open("w", encoding="utf-8", newline="\n"))
        write_lines(out, _texts(choices, reasons))


def _texts(choices: Iterable[tuple[Beam, Choice]], reasons: TextIO | None) -> Iterator[str]:
    for beam, choice in choices:
        if reasons:
            reasons.writelines(_explanation(beam, choice))
        yield choice.text


def _explanation(beam: Beam, choice: Choice) -> Iterator[str]:
    """One JSON line per proposed edit."""
    tokens = beam.source.split()
    for edit, probability, kept in choice.verdicts or _implied_verdicts(beam, choice.text):
        record = {
            "sentence_id": beam.sentence_id,
            "original": " ".join(tokens[edit.start : edit.end]),
            **edit._asdict(),
            "probability": probability,
            "kept": kept,
        }
        yield json.dumps(record, ensure_ascii=False) + "\n"


def _implied_verdicts(beam: Beam, text: str) -> list[Verdict]:
    """A selector of whole candidates keeps all the edits of its choice, and rates none."""
    proposed = {edit.key: edit for each in beam.candidates for edit in each.edits or ()}
    kept = {edit.key for each in beam.candidates if each.text == text for edit in each.edits or ()}
    return [Verdict(proposed[key], None, key in kept) for key in sorted(proposed)]
