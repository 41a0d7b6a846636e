"""Scores that `gecrank score` has already written."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from gecrank.formats.records import Beam, Scores
from gecrank.formats.scores import fingerprint, read_scores, scoring_model
from gecrank.pipeline.model import Model
from gecrank.runtime.errors import InputError


class StoredScores:
    """One scorer's files, read in step with the candidates that they were made from."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self._rows = ((path, *row) for path in paths for row in read_scores(path))

    def require_made_by(self, model: Model) -> None:
        for path in self._paths:
            if scoring_model(path) not in ("", model.manifest.checksum):
                raise InputError(f"holds the scores of another model than {model.folder}", path)

    def take(self, beams: Sequence[Beam]) -> list[Scores]:
        taken = []
        for beam in beams:
            row = next(self._rows, None)
            if row is None:
                raise InputError("has fewer sentences than the candidates", self._paths[-1])
            path, scored, scores = row
            if scored != fingerprint(beam):
                cause = f"holds the scores of other candidates (sentence {beam.sentence_id})"
                raise InputError(cause, path)
            taken.append(scores)
        return taken

    def require_finished(self) -> None:
        if row := next(self._rows, None):
            raise InputError("has more sentences than the candidates", row[0])


def stored_scores(named: Iterable[tuple[str, Path]]) -> dict[str, StoredScores]:
    paths: dict[str, list[Path]] = {}
    for name, path in named:
        paths.setdefault(name, []).append(path)
    return {name: StoredScores(files) for name, files in paths.items()}
