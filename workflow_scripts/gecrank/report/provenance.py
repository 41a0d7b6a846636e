"""What made the results: models, systems, data, time and memory, versions and checksums."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from gecrank.report.blocks import Cell, Column, Row, Table, count, text_columns
from gecrank.report.records import Job, Run


def provenance_tables(run: Run) -> list[Table]:
    tables = [_models(run), _stages(run), _corpora(run), _systems(run), _jobs(run)]
    return [table for table in (*tables, *_fingerprints(run)) if table.rows]


def _models(run: Run) -> Table:
    names = ("Parameters", "Examples", "Updates", "Pieces read", "Seconds")
    columns = [*text_columns("Model", "Starts from", "Revision", "Trained on", "Stage")]
    columns += [*map(Column, names), *text_columns("Device")]
    rows = []
    for model in run.models:
        about = [
            Cell(model.name),
            Cell(model.origin),
            Cell((model.revision or "")[:10], style="code"),
        ]
        for stage in model.stages:
            sizes = stage.parameters, stage.examples, len(stage.loss), stage.pieces, stage.seconds
            device = f"{stage.processes} × " * (stage.processes > 1) + stage.device
            where = Cell(f"{device}, {stage.precision}")
            data = Cell(", ".join((stage.stage == "pretrain" and model.text) or model.train))
            rows.append(Row([*about, data, Cell(stage.stage), *map(count, sizes), where]))
        if not model.stages:
            rows.append(
                Row([*about, Cell(), Cell("used as it comes"), *[Cell()] * (len(names) + 1)])
            )
    caption = "Each model's size and training budget, for the first seed."
    return Table("models", "Models", caption, columns, rows)


def _systems(run: Run) -> Table:
    columns = text_columns("System", "Candidates", "Scorers", "Selector", "Tuned on", "Seeds")
    rows = [
        Row(
            [
                *map(Cell, (each.name, each.candidates, ", ".join(each.scorers), each.selector)),
                *map(Cell, (", ".join(each.dev), ", ".join(map(str, each.seeds)))),
                Cell(each.signature or "", style="code"),
            ]
        )
        for each in run.systems.values()
    ]
    columns += text_columns("Tuned for")
    return Table("systems", "Systems and seeds", "", columns, rows, is_folded=True)


def _corpora(run: Run) -> Table:
    columns = [*text_columns("Corpus"), Column("Sentences"), *text_columns("Made by", "Terms")]
    rows = [
        Row([Cell(each.name), count(each.sentences), Cell(each.credit), Cell(each.terms)])
        for each in run.corpora.values()
    ]
    caption = "The examples on this page quote these corpora, under the same terms."
    return Table("corpora", "Corpora and their credit", caption, columns, rows)


def _cost(jobs: Sequence[Job]) -> list[Cell]:
    cpu = [job.cpu_seconds for job in jobs if job.cpu_seconds is not None]
    peak = max((job.megabytes for job in jobs if job.megabytes), default=None)
    seconds = sum(job.seconds for job in jobs)
    return [count(seconds, 1), count(sum(cpu) if cpu else None, 1), count(peak)]


COST = [Column("Seconds"), Column("CPU seconds"), Column("Peak memory (MB)")]


def _stages(run: Run) -> Table:
    by_rule = [(rule, list(jobs)) for rule, jobs in groupby(run.jobs, attrgetter("rule"))]
    rows = [Row([Cell(rule), count(len(jobs)), *_cost(jobs)]) for rule, jobs in by_rule]
    if rows:
        rows.append(Row([Cell("all"), count(len(run.jobs)), *_cost(run.jobs)], "first"))
    caption = (
        "Seconds are summed over each job's latest run, so jobs that ran side by side count in"
        " full. Memory is the largest job's, without the GPU's. CPU time and memory are sampled,"
        " so they are lower bounds, and are left out for the briefest jobs."
    )
    columns = [*text_columns("Stage"), Column("Jobs"), *COST]
    return Table("stages", "Time and memory", caption, columns, rows)


def _jobs(run: Run) -> Table:
    rows = [Row([Cell(job.rule), Cell(job.name), *_cost([job])]) for job in run.jobs]
    columns = [*text_columns("Stage", "Job"), *COST]
    return Table("jobs", "Time and memory of each job", "", columns, rows, is_folded=True)


def _fingerprints(run: Run) -> Iterator[Table]:
    signatures = {(each.split, each.signature): None for each in run.results.values()}
    revisions = [(each.name, each.revision) for each in run.models if each.revision]
    for name, title, headings, pairs in (
        ("signatures", "Metric signatures", ("Test set", "Signature"), signatures),
        (
            "versions",
            "Versions that wrote this page",
            ("Software", "Version"),
            run.versions.items(),
        ),
        ("revisions", "Model revisions in full", ("Model", "Revision"), revisions),
        ("checksums", "Checksums", ("File", "SHA-256"), run.checksums.items()),
    ):
        rows = [Row([Cell(key), Cell(value, style="code")]) for key, value in pairs]
        yield Table(name, title, "", text_columns(*headings), rows, is_folded=True)
