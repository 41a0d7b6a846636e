"""Writes out what a config leaves implicit: defaults, stand-ins, paths and baselines."""

from pathlib import Path
from typing import Any

from gecrank.corpora.catalogue import local_files, lookup
from gecrank.modeling.settings import Training
from gecrank.pipeline.checks import WHERE, at
from gecrank.pipeline.config import Config, CorpusConfig
from gecrank.pipeline.layers import merged, model_settings, settings_class
from gecrank.pipeline.registry import GENERATOR, scorer_kind
from gecrank.pipeline.resolved import Experiment
from gecrank.runtime.errors import InputError

Entry = dict[str, Any]


def resolve(config: Config) -> Experiment:
    values = config.model_dump(exclude={"training", "defaults", "extends"})
    values["data"] = data = config.data and config.data.expanduser()
    values["results"] = config.results.expanduser()
    _complete_settings(config, values)

    corpora = _Corpora(config, data)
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
    values["corpora"] = {name: corpus.model_dump() for name, corpus in corpora.used.items()}

    for name, entry in values["systems"].items():
        entry["test"] = list(values["test"]) if entry["test"] is None else entry["test"]
        entry["options"] = _with_paths(entry["options"], data)
        entry["baseline"] = entry["baseline"] or _default_baseline(config, name)
    for entry in values["candidates"].values():
        for unused in config.corpora.keys() - corpora.used.keys():
            entry["files"].pop(unused, None)
        for paths in entry["files"].values():
            paths[:] = [_located(path, data) for path in paths]
    substitutions = [*dict.fromkeys(corpora.notes), *_other_substitutions(values)]
    return Experiment.parse({**values, "substitutions": substitutions}, WHERE)


def kind_defaults(config: Config, kind: str) -> Entry:
    """The shared `training`, in each of a kind's training stages, under that kind's defaults."""
    stages = [key for key, value in settings_class(kind)() if isinstance(value, Training)]
    return merged(dict.fromkeys(stages, config.training), config.defaults.get(kind, {}))


def _complete_settings(config: Config, values: Entry) -> None:
    Training.parse(config.training, f"{WHERE}: training")
    for kind, layer in config.defaults.items():
        if kind != GENERATOR:
            with at(f"defaults.{kind}"):
                scorer_kind(kind)
        model_settings(kind, layer, where=f"{WHERE}: defaults.{kind}")
    for name, entry in values["scorers"].items():
        entry["kind"] = entry["kind"] or name
        with at(f"scorers.{name}.kind"):
            scorer_kind(entry["kind"])
    for section in ("generators", "scorers"):
        for name, entry in values[section].items():
            kind = entry.get("kind", GENERATOR)
            layers = kind_defaults(config, kind), entry["settings"]
            settings = model_settings(kind, *layers, where=f"{WHERE}: {section}.{name}.settings")
            entry["settings"] = _with_paths(settings.model_dump(mode="json"), values["data"])


def _with_paths(settings: Entry, data: Path | None) -> Entry:
    return settings | {
        key: str(_located(Path(value), data))
        for key, value in settings.items()
        if isinstance(value, str) and value.startswith("$data/")
    }


def _other_substitutions(values: Entry) -> list[str]:
    notes = [
        f"The generator {entry['generator']} stands in for {entry['stands_in_for']}."
        for entry in values["candidates"].values()
        if entry["stands_in_for"] and not entry["files"]
    ]
    notes += [
        f"In {name}, another model stands in for {entry['stands_in_for']}."
        for name, entry in values["scorers"].items()
        if entry["stands_in_for"]
    ]
    if any(not entry["settings"].get("glove", True) for entry in values["scorers"].values()):
        notes.append("GloVe was not supplied, so word vectors are learned from scratch.")
    return notes


def _default_baseline(config: Config, name: str) -> str | None:
    """The first system that keeps the top beam, or the plain vote, of the same candidates."""
    for other, system in config.systems.items():
        is_plain = system.selector in ("top", "vote")
        if is_plain and system.candidates == config.systems[name].candidates:
            return None if other == name else other
    return None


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
        for name, corpus in self.declared.items():
            if not corpus.files and corpus.stand_in is None:
                with at(f"corpora.{name}"):
                    lookup(corpus.public or name)

    def expand(self, names: list[str], key: str, seen: tuple[str, ...] = ()) -> list[str]:
        found = (each for name in names for each in self._expand(name, key, seen))
        return list(dict.fromkeys(found))

    def _expand(self, name: str, key: str, seen: tuple[str, ...]) -> list[str]:
        corpus = self.declared.get(name, CorpusConfig())
        if corpus.files:
            located: Entry = {
                field: _located(path, self.data) for field, path in corpus if isinstance(path, Path)
            }
            located["references"] = [_located(path, self.data) for path in corpus.references]
            self.used[name] = corpus.model_copy(update=located)
            return [name]
        public = corpus.public or name
        try:
            with at(key):
                local_files(public, self.data)
        except InputError:
            if corpus.stand_in is None or name in seen:
                raise
            others = " and ".join(corpus.stand_in)
            fate = f"replaced by {others}" if others else "left out"
            self.notes.append(f"{name} was not supplied, and is {fate}.")
            return self.expand(corpus.stand_in, f"corpora.{name}.stand_in", (*seen, name))
        self.used[name] = corpus.model_copy(update={"public": public})
        return [name]
