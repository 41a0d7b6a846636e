"""A trained scorer's folder."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from safetensors import SafetensorError

from gecrank.formats.manifest import Manifest
from gecrank.formats.records import Beam, Scores
from gecrank.modeling.settings import Precision
from gecrank.pipeline.layers import model_settings
from gecrank.pipeline.registry import scorer_kind
from gecrank.runtime.chunks import chunks
from gecrank.runtime.errors import InputError
from gecrank.scorers.base import Scorer

# Beams held at once: enough to sort into even batches, and memory stays flat.
CHUNK = 8192


class ModelManifest(Manifest):
    file_name = "scorer.json"

    kind: str
    settings: dict[str, Any]
    seed: int
    checksum: str = ""  # of the weights and settings; stored scores carry it too


class Model:
    """A trained scorer, whose weights load on first use."""

    def __init__(self, folder: Path, precision: Precision = "auto") -> None:
        self.folder = folder
        self.precision = precision
        self.manifest = ModelManifest.read(folder)
        self.kind = scorer_kind(self.manifest.kind)

    @cached_property
    def scorer(self) -> Scorer:
        settings = model_settings(
            self.manifest.kind, self.manifest.settings, where=str(self.folder)
        )
        try:
            return resolve_name(self.kind.scorer).load(self.folder, settings, self.precision)
        except SafetensorError as error:
            raise InputError(f"the weights are damaged ({error})", self.folder) from None

    def score(self, beams: Sequence[Beam]) -> list[Scores]:
        if self.kind.needs_edits and not all(map(has_edits, beams)):
            raise InputError(f"{self.manifest.kind} reads edits: run `gecrank label` first")
        return self.scorer.score(beams) if beams else []

    def stream(self, beams: Iterable[Beam]) -> Iterator[tuple[Beam, Scores]]:
        for chunk in chunks(beams, CHUNK):
            yield from zip(chunk, self.score(chunk), strict=True)


def has_edits(beam: Beam) -> bool:
    return beam.candidates[0].edits is not None
