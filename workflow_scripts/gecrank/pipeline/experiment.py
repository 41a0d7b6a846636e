"""Loads an experiment from its layers of config, and checks it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gecrank.pipeline import checks
from gecrank.pipeline.checks import WHERE
from gecrank.pipeline.config import Config, Name
from gecrank.pipeline.layers import merged, read_layer
from gecrank.pipeline.resolved import Experiment
from gecrank.pipeline.resolving import resolve
from gecrank.runtime.errors import InputError
from gecrank.runtime.settings import Settings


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
    experiment = resolve(config)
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
