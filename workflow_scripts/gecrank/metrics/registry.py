"""The metrics by name."""

from importlib import import_module
from typing import Any

from gecrank.edits.language import language_code
from gecrank.metrics.base import METRIC_NAMES, Metric
from gecrank.runtime.errors import InputError

# Each metric's class, and the options that it takes beside the language.
_METRICS = {
    "m2": ("M2", ("beta", "threads", "max_unchanged_words", "ignore_whitespace_casing")),
    "errant": ("Errant", ("beta", "threads", "mode", "size", "exclude")),
    "gleu": ("Gleu", ("order", "iterations")),
}


def metric_options(name: str) -> tuple[str, ...]:
    return _METRICS[name][1]


def make_metric(
    name: str, beta: float = 0.5, language: str = "en", threads: int = 1, **options: Any
) -> Metric:
    """Build a metric. GLEU has no use for `beta`, nor for the `threads` that extract edits."""
    if name not in _METRICS:
        raise InputError(f"unknown metric {name!r}; choose from {', '.join(METRIC_NAMES)}")
    class_name, allowed = _METRICS[name]
    if unknown := [option for option in options if option not in allowed]:
        raise InputError(f"{name} has no option {unknown[0]}; it has {', '.join(allowed)}")
    if "beta" in allowed:
        options |= {"beta": beta, "threads": threads}
    metric_class = getattr(import_module(f"gecrank.metrics.{name}"), class_name)
    return metric_class(language=language_code(language), **options)
