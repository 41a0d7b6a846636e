"""Checked candidates from Python values, for JSON Lines and the Python API alike."""

import math
import reprlib
from collections.abc import Iterable, Mapping, Set
from numbers import Real
from pathlib import Path
from typing import Any

from gecrank.formats.records import Beam, Candidate
from gecrank.formats.text import clean_sentence, require_same_length
from gecrank.runtime.errors import InputError

MAX_CANDIDATES = 2_048
MAX_FEATURES = 1_000
_MAX_LENGTH = 2**31  # the column's type

_FIELDS = frozenset({"text", "log_prob", "length", "score", "system"})
_RECORD = (dict, Mapping)  # dict is the quicker to test for
# A record's place in the lists already says these.
_PLACE = frozenset({"sentence_id", "rank", "source"})
_COLUMNS = _FIELDS | _PLACE | {"edits", "labels"} | set(Beam._fields[3:])


def beams_from(sources: Iterable[str], candidates: Iterable[Iterable[Any]]) -> list[Beam]:
    """Pair each source with its candidates, each a string, a record or a `Candidate`."""
    sources, candidates = _listed(sources, "sources"), _listed(candidates, "candidates")
    require_same_length({"sources": sources, "candidates": candidates})
    beams = []
    for index, (source, values) in enumerate(zip(sources, candidates, strict=True)):
        try:
            beams.append(Beam(index, sentence_from(source, "the source"), candidates_from(values)))
        except InputError as error:
            raise InputError(str(error), f"the sentence at index {index}") from None
    return beams


def sentence_from(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string, not {reprlib.repr(value)}")
    return clean_sentence(value)


def candidates_from(values: Any) -> tuple[Candidate, ...]:
    """One sentence's candidates, best first: as given, or by `rank` if all have one."""
    values = _listed(values, "the candidates")
    if not values:
        raise InputError("there are no candidates; give the source itself to leave it unchanged")
    require_few_candidates(len(values))
    if all(isinstance(value, Mapping) and "rank" in value for value in values):
        values.sort(key=lambda record: _number(record["rank"], "rank") or 0)
    return tuple([_candidate(value) for value in values])


def require_few_candidates(count: int, path: Path | None = None, line: int | None = None) -> None:
    if count > MAX_CANDIDATES:
        raise InputError(f"a sentence has more than {MAX_CANDIDATES:,} candidates", path, line)


def feature_column(name: str) -> str:
    """A name that no fixed column of the candidates table has."""
    return f"feature_{name}" if name.removeprefix("feature_") in _COLUMNS else name


def _listed(values: Any, name: str) -> list[Any]:
    if type(values) is not list and (
        isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable)
    ):
        raise InputError(f"{name} must be a list, not {reprlib.repr(values)}")
    return list(values)


def _candidate(value: Any) -> Candidate:
    if isinstance(value, str):
        return Candidate(clean_sentence(value))
    if isinstance(value, Candidate):
        value = {**value.features, **{name: getattr(value, name) for name in _FIELDS}}
    if not isinstance(value, _RECORD) or "text" not in value:
        cause = f"a candidate must be a string or a record with 'text', not {reprlib.repr(value)}"
        raise InputError(cause)
    system = value.get("system")
    if system is not None and isinstance(system, Real):
        system = None if system != system else str(system)
    candidate = Candidate(
        sentence_from(value["text"], "'text'"),
        _number(value.get("log_prob"), "log_prob"),
        _length(value.get("length")),
        _number(value.get("score"), "score"),
        None if system is None else sentence_from(system, "'system'"),
    )
    return candidate if value.keys() <= _FIELDS else candidate._replace(features=_features(value))


def _features(record: Mapping[Any, Any]) -> dict[str, float]:
    """The record's further numbers, with those of a `features` record inside it."""
    fields = {name: value for name, value in record.items() if name not in _FIELDS | _PLACE}
    if isinstance(record.get("features"), Mapping):
        fields |= record["features"]
    numbers = {
        feature_column(sentence_from(name, "a feature's name")): _number(value, name)
        for name, value in fields.items()
        if isinstance(_plain(value), float | Real)
    }
    return {name: number for name, number in numbers.items() if number is not None}


def _number(value: Any, name: str) -> float | None:
    """NaN is a missing value, as in pandas."""
    if value is None or (type(value) is float and math.isfinite(value)):
        return value
    value = _plain(value)
    if not isinstance(value, int | Real):
        raise InputError(f"{name!r} must be a number, not {reprlib.repr(value)}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if math.isinf(number):
        raise InputError(f"{name!r} must be a finite number")
    return None if math.isnan(number) else number


def _plain(value: Any) -> Any:
    """The Python number inside one of NumPy's or torch's."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _length(value: Any) -> int | None:
    if type(value) is int and 0 <= value < _MAX_LENGTH:
        return value
    length = _number(value, "length")
    if length is not None and not (length.is_integer() and 0 <= length < _MAX_LENGTH):
        raise InputError(f"'length' must be a count of pieces, not {length:g}")
    return None if length is None else int(length)
