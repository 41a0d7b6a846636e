"""Settings that come in layers: defaults, then files, then the command line."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import yaml

from gecrank.pipeline.registry import GENERATOR, GENERATOR_SETTINGS, scorer_kind
from gecrank.runtime.errors import InputError
from gecrank.runtime.settings import Settings


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, which PyYAML would let override the first in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def parse_yaml(content: str | bytes, where: Path | str) -> Any:
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(f"not valid YAML: {error.problem}", where, line) from None
    except yaml.YAMLError:
        raise InputError("not UTF-8 text; save the file as UTF-8", where) from None
    except ValueError as error:  # such as a date with a month 13
        raise InputError(f"not valid YAML: {error}", where) from None


def read_layer(path: Path) -> dict[str, Any]:
    layer = parse_yaml(path.read_bytes(), path) or {}
    if not isinstance(layer, dict):
        raise InputError("must hold `key: value` settings", path)
    return layer


def require_distinct_keys(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.suffix != ".json":  # which may be indented by tabs, as YAML may not
            read_layer(path)


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win. Mappings merge key by key; lists and plain values are replaced."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[key] = merged(result[key], value) if both_nested else value
    return result


def settings_class(kind: str) -> type[Settings]:
    return resolve_name(GENERATOR_SETTINGS if kind == GENERATOR else scorer_kind(kind).settings)


def model_settings(kind: str, *layers: Mapping[str, Any], where: str) -> Any:
    """The settings of a generator or scorer: its own defaults under `layers`."""
    schema = settings_class(kind)
    return schema.parse(merged(schema().model_dump(), *layers), where)
