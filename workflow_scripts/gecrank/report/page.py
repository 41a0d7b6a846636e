"""Puts the report together: one page that needs nothing else, and the files that go beside it."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import yaml

from gecrank.report import candidate_figures, curves, papers
from gecrank.report.answer import Answer, answers, ranked
from gecrank.report.attention import attention_figures
from gecrank.report.blocks import Figure, Table, measure_label, percent, points
from gecrank.report.calibration import calibration
from gecrank.report.differences import data_table, departures, differences, main_system
from gecrank.report.examples import examples
from gecrank.report.export import to_csv, to_latex
from gecrank.report.provenance import provenance_tables
from gecrank.report.records import Run, System
from gecrank.report.results import detail_tables, main_table
from gecrank.report.submissions import submissions
from gecrank.report.templates import template

DATA = Path(__file__).with_name("page_data")
MEDIA = {".tex": "text/x-tex", ".csv": "text/csv", ".svg": "image/svg+xml"}
FEATURED = ("vernet-ca", "btr")  # beside the best system

Block = Table | Figure


class Section(NamedTuple):
    name: str
    title: str
    blocks: Sequence[Block]

    @property
    def runs(self) -> list[tuple[bool, list[Block]]]:
        """Neighbouring blocks of one kind, each with whether they are figures."""
        grouped = groupby(self.blocks, lambda block: isinstance(block, Figure))
        return [(are_figures, list(blocks)) for are_figures, blocks in grouped]


def render(run: Run) -> tuple[str, dict[str, bytes]]:
    """The page, and the content of each file beside it."""
    found = answers(run)
    overview = curves.leaders(run, found[0]) if found else None
    sections = [section for section in _sections(run, found) if section.blocks]
    blocks = _present([overview, *(block for section in sections for block in section.blocks)])
    files = {name: text.encode() for block in blocks for name, text in _files(block)}
    archives = submissions(run)
    page = template(DATA / "report.html").render(
        run=run,
        answers=found,
        overview=overview,
        sections=sections,
        departures=departures(run),
        submissions=list(archives),
        config=yaml.safe_dump(dict(run.config), sort_keys=False, allow_unicode=True),
        links={name: _link(name, content) for name, content in files.items()},
        measure_label=measure_label,
        percent=percent,
        points=points,
    )
    return page, files | archives


def _sections(run: Run, found: Sequence[Answer]) -> Iterator[Section]:
    featured = _featured(run, found)
    systems = {paper: each for paper in ("VERNet", "BTR") if (each := main_system(run, paper))}
    data = {paper: data_table(run, paper, system) for paper, system in systems.items()}

    def section(name: str, title: str, *blocks: Block | None) -> Section:
        return Section(name, title, _present(blocks))

    yield section("results", "Results", main_table(run), *detail_tables(run))
    split = found[0].best.split if found else next(iter(run.scored()), "")
    shown = (examples(run, each, split, is_folded=bool(n)) for n, each in enumerate(featured))
    yield section("examples", "Examples", *shown)
    yield section(
        "candidates",
        "Candidates and errors",
        candidate_figures.grammaticality(run),
        candidate_figures.ranks(run),
        candidate_figures.error_types(run, featured),
    )
    yield section("calibration", "Calibration", *calibration(run))
    unlike = differences(run, systems) if systems else None
    yield section("differences", "Against the papers", unlike)
    yield section(
        "vernet",
        "VERNet",
        data.get("VERNet"),
        *papers.detection(run),
        *papers.estimation(run),
        *papers.reranking(run),
        *papers.detectors(run),
        *attention_figures(run),
    )
    yield section("btr", "BTR", data.get("BTR"), *papers.btr_results(run), curves.thresholds(run))
    yield section("training", "Training", *curves.training(run))
    yield section("provenance", "Provenance", *provenance_tables(run))


def _featured(run: Run, found: Sequence[Answer]) -> list[System]:
    """The systems that get examples: the best that has a baseline, then the papers' own."""
    results = ranked(run, found[0].best.split, found[0].best.metric) if found else []
    names = [each.system for each in results] or [
        n for n, s in run.systems.items() if not s.is_oracle
    ]
    best = list(filter(run.baseline, names))[:1]
    return [run.systems[name] for name in dict.fromkeys([*best, *FEATURED]) if run.baseline(name)]


def _present(blocks: Iterable[Block | None]) -> list[Block]:
    return [block for block in blocks if block]


def _files(block: Block) -> Iterator[tuple[str, str]]:
    if isinstance(block, Figure):
        yield f"figures/{block.name}.svg", block.svg
    else:
        yield f"tables/{block.name}.tex", to_latex(block)
        yield f"tables/{block.name}.csv", to_csv(block)


def _link(name: str, content: bytes) -> str:
    return f"data:{MEDIA[Path(name).suffix]};base64,{b64encode(content).decode()}"
