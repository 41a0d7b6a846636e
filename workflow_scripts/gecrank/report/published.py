"""The papers' figures, and tables that set them under ours.

A file in published_data/ has a column `split|facet|quantity` for each figure, and a row for each
model with the system that reproduces it. `@top` and `@oracle` stand for the system with that
selector on the candidates of the table's other systems.
"""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gecrank.report.blocks import Cell, Column, Row, Table, text_columns
from gecrank.report.records import Run
from gecrank.report.results import dev_notes

DATA = Path(__file__).with_name("published_data")
CITATIONS = {"VERNet": "Liu et al. (2021)", "BTR": "Zhang et al. (2023)"}
# The papers' name for a corpus of ours that is close enough to stand beside it.
ALIASES = {"conll13-test": "conll13-test-cleaned"}
HIDDEN = Cell("hidden", style="faint")


class Key(NamedTuple):
    """Names a column."""

    split: str
    facet: str  # a metric or an annotator
    quantity: str

    @property
    def column(self) -> Column:
        return Column(self.quantity, f"{self.split} ({self.facet})" if self.facet else self.split)


class Entry(NamedTuple):
    scenario: str
    model: str
    system: str
    figures: Mapping[Key, Cell]


class Published:
    """One table of one paper."""

    def __init__(self, paper: str, number: int) -> None:
        self.paper, self.number = paper, number
        self.name = f"{paper.lower()}-table-{number}"
        with (DATA / f"{paper.lower()}-{number}.csv").open(encoding="utf-8", newline="") as stream:
            header, *lines = csv.reader(stream)
        self.keys = [Key(*heading.split("|")) for heading in header[3:]]
        self.entries = [
            Entry(scenario, model, system, dict(_figures(self.keys, figures)))
            for scenario, model, system, *figures in lines
        ]

    def reproduced(self, run: Run) -> list[Entry]:
        """The rows that the run has; none, if it has only a top beam and an oracle."""
        own = [run.systems[each.system] for each in self.entries if each.system in run.systems]
        entries = []
        for entry in self.entries if own else ():
            system = run.systems.get(entry.system)
            if entry.system.startswith("@"):
                system = run.selecting(entry.system[1:], own[-1].candidates)
            if system:
                entries.append(entry._replace(system=system.name))
        return entries

    def keys_for(self, run: Run, split: str) -> list[Key]:
        """The paper's columns for one of our splits, under our name for it."""
        public = published_name(run, split)
        return [key._replace(split=split) for key in self.keys if key.split == public]

    def tables(
        self,
        run: Run,
        subject: str,
        caption: str,
        ours: Iterable[tuple[Entry, Mapping[Key, Cell]]],
        notes: Sequence[str] = (),
    ) -> list[Table]:
        """Our table, with the paper's figure under each of ours, and then the paper's in full."""
        ours = [(entry, cells) for entry, cells in ours if cells]
        if not ours:
            return []
        found = dict.fromkeys(key for _, cells in ours for key in cells)
        # The paper's test sets if the run has any; the main table holds the others.
        shared = [key for key in found if self.keys_for(run, key.split)]
        is_shared = any(run.corpora[key.split].has_gold for key in shared)
        places = {split: (run.is_dev(split), place) for place, split in enumerate(run.tests)}
        keys = sorted(shared if is_shared else found, key=lambda key: places[key.split])
        theirs = [key._replace(split=published_name(run, key.split)) for key in keys]
        rows = []
        for entry, cells in ours:
            shown = [cells.get(key, Cell()) for key in keys]
            rows.append(Row([*self._labels(entry), Cell(entry.system), *shown], "first"))
            if not entry.figures.keys().isdisjoint(theirs):
                rows.append(self._row(entry, theirs))
        notes = [*notes, *dev_notes(rows)]
        if any(HIDDEN in row.cells for row in rows):
            notes.append("Hidden: the gold is not public, so a file to submit is written instead.")
        if is_beside := any(row.style == "published" for row in rows):
            notes.append(f"Published: copied from {CITATIONS[self.paper]}, not measured here.")
        title = f"{self.paper}’s Table {self.number}"
        whole = Table(
            f"{self.name}-published",
            f"{title}, as published",
            f"Copied from {CITATIONS[self.paper]}, not measured here."
            + " This run has none of these test sets, so the figures do not compare with its own."
            * (not is_beside),
            self._columns(self.keys),
            [self._row(entry, self.keys, "quoted") for entry in self.entries if entry.figures],
            is_folded=is_beside,
        )
        title = f"{title}: {subject}"
        return [Table(self.name, title, caption, self._columns(keys), rows, notes), whole]

    def _labels(self, entry: Entry) -> list[Cell]:
        return [Cell(text) for text in (entry.scenario, entry.model) if text]

    def _columns(self, keys: Sequence[Key]) -> list[Column]:
        names = [*["Side"] * bool(self.entries[0].scenario), "Model", "System"]
        return [*text_columns(*names), *(key.column for key in keys)]

    def _row(self, entry: Entry, keys: Sequence[Key], style: str = "published") -> Row:
        figures = [entry.figures.get(key, Cell()) for key in keys]
        return Row([*self._labels(entry), Cell("published", style="tag"), *figures], style)


def published_name(run: Run, split: str) -> str:
    public = run.corpora[split].public
    return ALIASES.get(public, public)


def _figures(keys: Sequence[Key], texts: Sequence[str]) -> Iterator[tuple[Key, Cell]]:
    return ((key, Cell(text, float(text))) for key, text in zip(keys, texts, strict=True) if text)
