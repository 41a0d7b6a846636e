"""Trains one scorer into a model folder."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gecrank.formats.candidates import read_beams
from gecrank.formats.records import Beam
from gecrank.metrics.registry import make_metric
from gecrank.modeling.history import HISTORY
from gecrank.modeling.processes import training_job
from gecrank.modeling.settings import Job
from gecrank.pipeline.model import ModelManifest
from gecrank.pipeline.registry import scorer_kind
from gecrank.runtime.errors import InputError
from gecrank.runtime.sample import sample
from gecrank.scorers.base import TrainingData


def train(
    kind: str,
    settings: Any,
    lists: Sequence[Path],
    dev: Sequence[Path],
    metric_name: str,
    language: str,
    job: Job,
    out: Path,
    start: Path | None = None,
    text: Sequence[Path] = (),
) -> None:
    entry = scorer_kind(kind)
    if not entry.dev_score and (lists or dev):
        raise InputError(f"{kind} learns nothing, so it takes neither --train nor --dev")
    if entry.dev_score and not lists:
        raise InputError(f"{kind} needs --train, with labelled candidates")
    for path in lists:
        next(_labelled([path]), None)  # refuse before any weights load
    dev_score: Any = entry.dev_score and resolve_name(entry.dev_score)
    if entry.by_metric:
        dev_score = partial(dev_score, metric=make_metric(metric_name, language=language))
    data = TrainingData(
        train=lists,
        dev=sample(_labelled(dev), settings.training.dev_sentences) if dev else [],
        dev_score=dev_score,
        start=start,
        text=text,
    )
    if dev and settings.training.dev_sentences and not data.dev:
        raise InputError("holds no sentences to choose a checkpoint on", dev[0])
    with training_job(job, out, ModelManifest.file_name) as draft:
        resolve_name(entry.scorer).train(settings, data, job, draft)
        stored = settings.model_dump(mode="json")
        checksum = _checksum(draft, repr((kind, stored)))
        ModelManifest(kind=kind, settings=stored, seed=job.seed, checksum=checksum).write(draft)


def _checksum(folder: Path, settings: str) -> str:
    """Leaves out the history, whose timings differ between identical runs."""
    digest = hashlib.sha256(settings.encode())
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.name != HISTORY:
            with path.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:16]


def _labelled(paths: Sequence[Path]) -> Iterator[Beam]:
    for path in paths:
        for beam in read_beams(path):
            if not beam.references:
                raise InputError("has no gold labels; run `gecrank label --gold` first", path)
            yield beam
