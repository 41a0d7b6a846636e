"""An experiment: its config, loaded in layers, checked, and with nothing left implicit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gecrank.corpora.catalogue import local_files, lookup
from gecrank.pipeline import checks
from gecrank.pipeline.config import Config, CorpusConfig, Name
from gecrank.pipeline.layers import merged, model_settings, read_layer
from gecrank.pipeline.registry import GENERATOR, scorer_kind
from gecrank.pipeline.resolved import Experiment
from gecrank.runtime.errors import InputError
from gecrank.runtime.settings import Settings

WHERE = checks.WHERE
ALTERNATIVES = ("public", "m2", "source", "tsv", "text")


class _Naming(Settings):
    experiment: Name
    extends: Name | None = None


def load_experiment(workflow: Path, overrides: Mapping[str, Any]) -> Experiment:
    """Layer `overrides` over the named experiment's file, and that over config.yaml."""
    defaults = read_layer(workflow / "config.yaml")
    chosen = merged(defaults, overrides)
    naming = _Naming.parse({key: chosen.get(key) for key in _Naming.model_fields}, WHERE)
    layers = _shipped(workflow, naming.extends or naming.experiment)
    if not layers and (naming.extends or not chosen.get("systems")):
        raise _no_such_experiment(workflow, naming.extends or naming.experiment)
    values = merged(defaults, *layers, overrides, {"experiment": naming.experiment})
    config = Config.parse(values, WHERE)
    experiment = _resolve(config)
    checks.check(experiment)
    return experiment


def _shipped(workflow: Path, name: str, seen: tuple[str, ...] = ()) -> list[dict[str, Any]]:
    """The file of experiment `name`, after those that it extends."""
    path = workflow / "experiments" / f"{name}.yaml"
    if name in seen:
        raise InputError("extends itself", path)
    if not path.is_file():
        if seen:
            raise _no_such_experiment(workflow, name)
        return []
    layer = read_layer(path)
    parents = _shipped(workflow, layer["extends"], (*seen, name)) if layer.get("extends") else []
    return [*parents, layer]


def _no_such_experiment(workflow: Path, name: str) -> InputError:
    known = ", ".join(sorted(path.stem for path in workflow.glob("experiments/*.yaml")))
    return InputError(
        f"unknown experiment {name!r}; choose from {known}, or declare systems", WHERE
    )


def _resolve(config: Config) -> Experiment:
    values = config.model_dump(exclude={"defaults", "extends"})
    values["data"] = data = config.data and config.data.expanduser()
    values["results"] = config.results.expanduser()
    corpora = _Corpora(config, data)

    for kind, layer in config.defaults.items():
        with checks.at(f"defaults.{kind}"):
            if kind != GENERATOR:
                scorer_kind(kind)
        model_settings(kind, layer, where=f"{WHERE}: defaults.{kind}")
    for section in ("generators", "scorers"):
        for name, entry in values[section].items():
            if section == "scorers":
                entry["kind"] = entry["kind"] or name
                with checks.at(f"scorers.{name}.kind"):
                    scorer_kind(entry["kind"])
            kind = entry.get("kind", GENERATOR)
            layer = config.defaults.get(kind, {})
            where = f"{WHERE}: {section}.{name}.settings"
            settings = model_settings(kind, layer, entry["settings"], where=where)
            entry["settings"] = settings.model_dump(mode="json")
    for section in ("generators", "scorers", "systems"):
        for name, entry in values[section].items():
            for key in ("train", "dev", "text", "test"):
                if entry.get(key):
                    entry[key] = corpora.expand(entry[key], f"{section}.{name}.{key}")
    values["test"] = {
        split: metrics
        for name, metrics in config.test.items()
        for split in corpora.expand([name], "test")
    }
    for name, entry in values["systems"].items():
        entry["test"] = list(values["test"]) if entry["test"] is None else entry["test"]
        entry["baseline"] = entry["baseline"] or _default_baseline(config, name)
    for entry in values["candidates"].values():
        entry["files"] = {
            split: [_located(path, data) for path in paths]
            for split, paths in entry["files"].items()
        }
        if entry["stands_in_for"] and not entry["files"]:
            corpora.notes.append(f"{entry['generator']} stands in for {entry['stands_in_for']}.")
    for name, corpus in config.corpora.items():
        if not (corpus.files or corpus.public or corpus.stand_in is not None):
            with checks.at(f"corpora.{name}"):
                lookup(name)
    values["corpora"] = {name: corpus.model_dump() for name, corpus in corpora.used.items()}
    return Experiment.parse({**values, "substitutions": corpora.notes}, WHERE)


def _default_baseline(config: Config, name: str) -> str | None:
    """The first system that keeps the top beam, or the plain vote, of the same candidates."""
    plain = (
        other
        for other, system in config.systems.items()
        if system.selector in ("top", "vote")
        and system.candidates == config.systems[name].candidates
    )
    baseline = next(plain, None)
    return None if baseline == name else baseline


def _located(path: Path, data: Path | None) -> Path:
    if path.parts[:1] != ("$data",):
        return path.expanduser()
    if data is None:
        raise InputError(f"{path} needs a folder: add --config data=FOLDER", WHERE)
    return data.joinpath(*path.parts[1:])


class _Corpora:
    """Finds each corpus that is named, or else its stand-ins."""

    def __init__(self, config: Config, data: Path | None) -> None:
        self.declared = config.corpora
        self.data = data
        self.used: dict[str, CorpusConfig] = {}
        self.notes: list[str] = []

    def expand(self, names: list[str], key: str, seen: tuple[str, ...] = ()) -> list[str]:
        found = (each for name in names for each in self._expand(name, key, seen))
        return list(dict.fromkeys(found))

    def _expand(self, name: str, key: str, seen: tuple[str, ...]) -> list[str]:
        corpus = self.declared.get(name, CorpusConfig())
        if corpus.files:
            paths = {
                key: _located(getattr(corpus, key), self.data)
                for key in ALTERNATIVES
                if key != "public" and getattr(corpus, key)
            }
            references = [_located(path, self.data) for path in corpus.references]
            self.used[name] = corpus.model_copy(update={**paths, "references": references})
            return [name]
        public = corpus.public or name
        try:
            with checks.at(key):
                local_files(public, self.data)
        except InputError:
            if corpus.stand_in is None or name in seen:
                raise
            others = " and ".join(corpus.stand_in)
            note = f"{name} was not supplied, and " + (
                f"is replaced by {others}." if others else "is left out."
            )
            if note not in self.notes:
                self.notes.append(note)
            return self.expand(corpus.stand_in, f"corpora.{name}.stand_in", (*seen, name))
        self.used[name] = corpus.model_copy(update={"public": public})
        return [name]
