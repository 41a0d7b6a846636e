"""The tables and figures that a page is made of, and how their numbers are written."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from math import floor
from types import MappingProxyType
from typing import NamedTuple

LEVEL = 0.05  # a gain is significant below this p-value
METRIC_LABELS = {"m2": "M²", "errant": "ERRANT", "gleu": "GLEU"}
VALUE_LABELS = {"m2": "F0.5", "errant": "F0.5", "gleu": "GLEU"}


class Span(NamedTuple):
    """A stretch of a sentence: "same", or "ins" or "del" against its source."""

    kind: str
    text: str
    stands_out: bool = False


class Cell(NamedTuple):
    text: str = ""
    number: float | None = None  # if it is one, for spreadsheets
    detail: str = ""  # in small print, such as an interval
    parts: Mapping[str, float] = MappingProxyType({})  # the numbers in `detail`, by name
    mark: str = ""  # refers to a note
    style: str = ""  # best, gain, loss, faint or code
    spans: Sequence[Span] = ()  # shown on the page in place of the text


class Column(NamedTuple):
    name: str
    group: str = ""
    is_text: bool = False


class Row(NamedTuple):
    cells: Sequence[Cell]
    style: str = ""  # published, or first (of a block of rows)


class Table(NamedTuple):
    name: str  # of its files
    title: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    is_folded: bool = False

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The upper header's names and widths; empty if it has no names."""
        names = [column.group for column in self.columns]
        return [(name, len(list(same))) for name, same in groupby(names)] if any(names) else []


class Figure(NamedTuple):
    name: str
    title: str
    caption: str
    svg: str
    is_wide: bool = False


def measure_label(metric: str) -> str:
    return " ".join(dict.fromkeys([METRIC_LABELS[metric], VALUE_LABELS[metric]]))


def text_columns(*names: str) -> list[Column]:
    return [Column(name, is_text=True) for name in names]


def percent(value: float | None, low: float | None = None, high: float | None = None) -> Cell:
    if value is None:
        return Cell()
    cell = Cell(_written(100 * value, "z.2f"), 100 * value)
    if low is None or high is None:
        return cell
    ends = {"low": 100 * low, "high": 100 * high}
    return cell._replace(detail=f"[{', '.join(map(_written, ends.values()))}]", parts=ends)


def _written(number: float, form: str = "z.1f") -> str:
    return format(number, form).replace("-", "−")


def points(gain: float | None) -> Cell:
    return Cell() if gain is None else Cell(_written(100 * gain, "+z.2f"), 100 * gain)


def p_value(value: float) -> str:
    if LEVEL - 0.001 < value < LEVEL:  # rounding must not carry it up to the level
        return f"p = {floor(value * 10_000) / 10_000:.4f}"
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def count(value: float | None, digits: int = 0) -> Cell:
    return Cell() if value is None else Cell(f"{value:,.{digits}f}", value)


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
