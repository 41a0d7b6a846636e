"""A system folder: scorers and a tuned selector, ready to apply anywhere."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, NonNegativeInt, PositiveFloat

from gecrank.edits.extract import Extractor, make_extractor
from gecrank.edits.language import language_code
from gecrank.formats.manifest import Manifest
from gecrank.formats.nbest.values import beams_from
from gecrank.formats.records import Beam, Scores
from gecrank.modeling.settings import Precision
from gecrank.pipeline.config import Name
from gecrank.pipeline.model import CHUNK, Model, has_edits
from gecrank.pipeline.preparing import (
    CHECKED_SENTENCES,
    in_whole_words,
    require_tokenised,
    tokenised,
)
from gecrank.pipeline.registry import selector_class
from gecrank.pipeline.stored import StoredScores
from gecrank.runtime.atomic import atomic_folder
from gecrank.runtime.chunks import chunks
from gecrank.runtime.errors import InputError
from gecrank.selectors.base import Choice, Scored, Selector


class SystemManifest(Manifest):
    file_name = "system.json"

    language: Annotated[str, AfterValidator(language_code)] = "en"
    scorers: list[Name] = []
    selector: str
    options: dict[str, Any] = {}
    metric: str = "errant"
    beta: PositiveFloat = 0.5
    seed: NonNegativeInt = 1
    signature: str | None = None  # of the metric that it was tuned for
    tuned: dict[str, Any] = {}


@dataclass
class Evidence:
    """Gathers what a selector reads: each scorer's scores, from a file or from its model."""

    models: Mapping[str, Model]
    language: str = "en"
    threads: int = 1
    stored: Mapping[str, StoredScores] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := self.stored.keys() - self.models.keys():
            raise InputError(f"scores were given for {min(unknown)!r}, a scorer that is not in use")
        for name, stored in self.stored.items():
            stored.require_made_by(self.models[name])

    def gather(
        self, beams: Iterable[Beam], edits: bool, typed: bool = True
    ) -> Iterator[list[Scored]]:
        computed = [model for name, model in self.models.items() if name not in self.stored]
        edits = edits or any(model.kind.needs_edits for model in computed)
        for chunk in chunks(beams, CHUNK):
            if edits and not all(map(has_edits, chunk)):
                chunk = self._with_edits(chunk, typed)
            scores = {name: self._scores(name, chunk) for name in self.models}
            yield [
                Scored(beam, {name: column[place] for name, column in scores.items()})
                for place, beam in enumerate(chunk)
            ]
        for stored in self.stored.values():
            stored.require_finished()

    def _scores(self, name: str, beams: list[Beam]) -> list[Scores]:
        return (
            self.stored[name].take(beams) if name in self.stored else self.models[name].score(beams)
        )

    @cached_property
    def _extractor(self) -> Extractor:
        return make_extractor(self.language, self.threads)

    def _with_edits(self, beams: list[Beam], typed: bool) -> list[Beam]:
        pairs = [(beam.source, each.text) for beam in beams for each in beam.candidates]
        edits = iter(self._extractor.extract(pairs, typed=typed))
        return [
            beam._replace(candidates=tuple(c._replace(edits=next(edits)) for c in beam.candidates))
            for beam in beams
        ]


class System:
    """Turns candidates into corrections."""

    def __init__(self, manifest: SystemManifest, evidence: Evidence, where: str = "system") -> None:
        self.manifest = manifest
        self.evidence = evidence
        self.selector: Selector = selector_class(manifest.selector).parse(manifest.tuned, where)
        try:
            self.selector.check_scorers(manifest.scorers)
        except InputError as error:
            raise InputError(str(error), where) from None

    def rerank(
        self,
        sources: Sequence[str],
        candidates: Sequence[Sequence[str | Mapping[str, Any]]],
        *,
        tokenize: bool = False,
        keep_spacing: bool = False,
    ) -> list[str]:
        """Correct each source, given its candidates, best first: strings or records."""
        beams = [in_whole_words(beam) for beam in beams_from(sources, candidates)]
        if not (tokenize or keep_spacing):
            options = ("tokenize=True", "keep_spacing=True")
            require_tokenised(beams[:CHECKED_SENTENCES], None, options)
        ready = tokenised(beams, keep_spacing, self.manifest.language if tokenize else None)
        return [choice.text for _, choice in self.choose(ready)]

    def choose(self, beams: Iterable[Beam], explain: bool = False) -> Iterator[tuple[Beam, Choice]]:
        """Stream each beam with its correction. With `explain`, beams come with typed edits."""
        selector = self.selector
        typed = explain or selector.needs_types
        for items in self.evidence.gather(beams, explain or selector.needs_edits, typed):
            yield from zip((item.beam for item in items), selector.select(items), strict=True)

    def require_language(self, language: str | None) -> None:
        if language and language_code(language) != self.manifest.language:
            raise InputError(f"the system is for {self.manifest.language}, not {language}")

    def save(self, folder: Path) -> None:
        for model in self.evidence.models.values():
            if folder.resolve().is_relative_to(model.folder.resolve()):
                raise InputError(
                    f"lies inside {model.folder}, which it must hold a copy of", folder
                )
        with atomic_folder(folder, SystemManifest.file_name) as draft:
            for name, model in self.evidence.models.items():
                shutil.copytree(model.folder, draft / "scorers" / name)
            self.manifest.write(draft)


def load(
    folder: str | PathLike[str],
    precision: Precision = "auto",
    threads: int = 1,
    stored: Mapping[str, StoredScores] | None = None,
) -> System:
    """Open a system folder. `threads` is the number of processes that extract edits."""
    if precision not in get_args(Precision):
        choices = ", ".join(get_args(Precision))
        raise InputError(f"unknown precision {precision!r}; choose from {choices}")
    folder = Path(folder)
    manifest = SystemManifest.read(folder)
    models = {name: Model(folder / "scorers" / name, precision) for name in manifest.scorers}
    evidence = Evidence(models, manifest.language, threads, stored or {})
    return System(manifest, evidence, str(folder / manifest.file_name))
