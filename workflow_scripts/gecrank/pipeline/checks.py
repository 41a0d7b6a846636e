"""Finds, before any job starts, what would make one fail or mislead."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from gecrank.corpora.catalogue import CATALOGUE
from gecrank.generation.settings import MAX_BEAMS, GeneratorSettings
from gecrank.pipeline.registry import ORACLE, scorer_kind, selector_class
from gecrank.pipeline.resolved import Experiment
from gecrank.runtime.errors import InputError

WHERE = "config"


@contextmanager
def at(key: str) -> Iterator[None]:
    """Name the config key in any refusal."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}", WHERE) from None


def check(experiment: Experiment) -> None:
    sections = {
        "corpora": _corpus,
        "generators": _generator,
        "candidates": _candidates,
        "scorers": _scorer,
        "systems": _system,
        "test": _test,
    }
    for section, check_entry in sections.items():
        for name in getattr(experiment, section):
            with at(f"{section}.{name}"):
                check_entry(experiment, name)
    _require(bool(experiment.systems and experiment.test), f"{WHERE}: declare systems and test")


def _require(holds: bool, cause: str) -> None:
    if not holds:
        raise InputError(cause)


def _known(name: str, declared: Collection[str], what: str) -> None:
    _require(name in declared, f"unknown {what} {name!r}; choose from {', '.join(declared)}")


def _files(paths: Iterable[Path]) -> None:
    for path in paths:
        _require(path.is_file(), f"no such file: {path}")


def _gold(experiment: Experiment, splits: Iterable[str]) -> None:
    for split in splits:
        _require(has_gold(experiment, split), f"{split} has no gold corrections")


def has_gold(experiment: Experiment, split: str) -> bool:
    corpus = experiment.corpora[split]
    if corpus.public:
        return CATALOGUE[corpus.public].has_gold
    return bool(corpus.m2 or corpus.tsv or corpus.references)


def has_annotations(experiment: Experiment, split: str) -> bool:
    """Whether the gold comes as edits, which otherwise have to be extracted."""
    corpus = experiment.corpora[split]
    return CATALOGUE[corpus.public].layout == "m2" if corpus.public else bool(corpus.m2)


def _model(settings: dict[str, object]) -> None:
    model = str(settings.get("model") or "")
    if model.startswith(("/", ".", "~")):
        _require(Path(model).expanduser().is_dir(), f"no such model folder: {model}")


def _covered(experiment: Experiment, candidates: str, splits: Iterable[str]) -> None:
    _known(candidates, experiment.candidates, "candidate set")
    entry = experiment.candidates[candidates]
    for split in splits:
        covered = bool(entry.generator) or split in entry.files
        _require(
            covered, f"the candidate set {candidates} has no file and no generator for {split}"
        )


def _apart(experiment: Experiment, train: Iterable[str], others: Iterable[str], use: str) -> None:
    """A sample of a corpus, or the same file under another name, is that corpus."""

    def origin(split: str) -> object:
        corpus = experiment.corpora[split]
        return corpus.public or corpus.files[0].resolve()

    for split, other in product(train, others):
        alias = f", as {other}" if other != split else ""
        cause = f"{split} is used both for training and for {use}{alias}"
        _require(origin(split) != origin(other), cause)


def _corpus(experiment: Experiment, name: str) -> None:
    _files(experiment.corpora[name].files)


def _generator(experiment: Experiment, name: str) -> None:
    entry = experiment.generators[name]
    _model(entry.settings)
    _gold(experiment, entry.train + entry.dev)
    _apart(experiment, entry.train, entry.dev, "dev")
    _apart(experiment, entry.train, experiment.test, "testing")
    if entry.start or entry.fuse or entry.settings["fuse"]:
        _require(bool(entry.train), "name the corpora to train on")
    if not entry.train:
        usual = GeneratorSettings()
        for key in ("reverse", "max_pieces"):
            _require(entry.settings[key] == getattr(usual, key), f"{key} needs corpora to train on")
    if entry.start:
        plain = [
            key for key, each in experiment.generators.items() if each.train and not each.start
        ]
        _known(entry.start, plain, "trained generator with no start of its own")
    if entry.fuse:
        encoders = [key for key, each in experiment.scorers.items() if each.kind == "bert-ged"]
        _known(entry.fuse, encoders, "bert-ged scorer")


def _candidates(experiment: Experiment, name: str) -> None:
    entry = experiment.candidates[name]
    if entry.generator:
        _known(entry.generator, experiment.generators, "generator")
        widest = max(entry.k or 0, entry.train_k or 0)
        _require(widest <= MAX_BEAMS, f"a generator decodes at most {MAX_BEAMS} candidates")
    for split, paths in entry.files.items():
        _known(split, [*dict.fromkeys([*experiment.corpora, *CATALOGUE])], "corpus")
        if split in experiment.corpora:
            _files(paths)


def _scorer(experiment: Experiment, name: str) -> None:
    entry = experiment.scorers[name]
    _model(entry.settings)
    _gold(experiment, entry.train + entry.dev)
    _covered(experiment, entry.candidates, entry.train + entry.dev)
    _apart(experiment, entry.train, entry.dev, "dev")
    _apart(experiment, entry.train, experiment.test, "testing")
    if scorer_kind(str(entry.kind)).dev_score:
        _require(bool(entry.train), "name the corpora to train on")
    else:
        _require(not entry.train + entry.dev, f"{entry.kind} learns nothing: remove train and dev")
    source = experiment.candidates[entry.candidates].generator
    if source and set(entry.train) - experiment.candidates[entry.candidates].files.keys():
        generator = experiment.generators[source]
        cause = (
            f"{source} builds on a model that saw every fold, so its lists cannot train a scorer"
        )
        _require(not (generator.start or generator.fuse), cause)
    if entry.start:
        _known(entry.start, [*experiment.generators, *experiment.scorers], "model")
        _require(name not in _ancestors(experiment, name), "cannot start from itself")
        ready = (
            entry.start in experiment.generators and not experiment.generators[entry.start].train
        )
        _require(not ready, f"{entry.start} is not trained here; give its name as settings.model")
    for text in entry.text:
        _require(scorer_kind(str(entry.kind)).reads_text, f"{entry.kind} takes no text")
        _require(bool(experiment.corpora[text].text), f"{text} is not a corpus of plain text")


def _ancestors(experiment: Experiment, name: str) -> list[str]:
    """The scorers that a scorer starts from, directly or not."""
    found: list[str] = []
    start = experiment.scorers[name].start
    while start in experiment.scorers and start not in [*found, *experiment.generators]:
        found.append(start)
        start = experiment.scorers[start].start
    return found


def _system(experiment: Experiment, name: str) -> None:
    entry = experiment.systems[name]
    for scorer in entry.scorers:
        _known(scorer, experiment.scorers, "scorer")
    for split in entry.test or ():
        _known(split, experiment.test, "test set")
    _gold(experiment, entry.dev)
    _covered(experiment, entry.candidates, [*entry.dev, *(entry.test or ())])
    if entry.baseline:
        _known(entry.baseline, experiment.systems, "system")
    if entry.selector != ORACLE:
        selector = selector_class(entry.selector)
        selector.check_scorers(entry.scorers)
        options = selector.Options.parse(entry.options, "options")
        _require(bool(entry.dev) or not selector.needs_dev(options), "name dev corpora to tune on")


def _test(experiment: Experiment, name: str) -> None:
    if experiment.test[name]:
        _gold(experiment, [name])
