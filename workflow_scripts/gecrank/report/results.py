"""Every system on every test set: the main table, and each test set's full figures."""

from collections.abc import Iterator, Sequence

from gecrank.report.answer import ranked
from gecrank.report.blocks import (
    LEVEL,
    METRIC_LABELS,
    VALUE_LABELS,
    Cell,
    Column,
    Row,
    Table,
    count,
    listed,
    measure_label,
    p_value,
    percent,
    points,
    text_columns,
)
from gecrank.report.records import Result, Run

DEV_MARK = "†"
DEV_NOTE = f"{DEV_MARK} The system was tuned or chosen on this split, which flatters it."
ORACLE_NOTE = (
    "An oracle reads the gold to pick each sentence's best candidate, so it never counts as best."
)


def score_cell(result: Result) -> Cell:
    cell = percent(result.value, result.low, result.high)
    return cell._replace(mark=DEV_MARK if result.is_dev else "")


def group_label(split: str, metric: str) -> str:
    return f"{split} ({METRIC_LABELS[metric]})"


def dev_notes(rows: Sequence[Row]) -> list[str]:
    return [DEV_NOTE] * any(cell.mark == DEV_MARK for row in rows for cell in row.cells)


def main_table(run: Run) -> Table | None:
    measures = list(run.measures())
    if not measures:
        return None
    has_seeds = _has_seeds(list(run.results.values()))
    columns = text_columns("System", "Over")
    for split, metric in measures:
        names = [VALUE_LABELS[metric], "Gain", *["Seed mean"] * has_seeds]
        columns += [Column(name, group_label(split, metric)) for name in names]
    best = {measure: [result.value for result in ranked(run, *measure)[:1]] for measure in measures}
    rows = []
    for name, system in run.systems.items():
        results = [run.results.get((name, *measure)) for measure in measures]
        if not any(results):
            continue
        baseline = run.baseline(name) or ""
        cells = [Cell(name, style="faint" * system.is_oracle), Cell(baseline, style="faint")]
        for measure, result in zip(measures, results, strict=True):
            if result is None:
                cells += [Cell()] * (2 + has_seeds)
                continue
            is_best = [result.value] == best[measure] and not (system.is_oracle or result.is_dev)
            shown = [score_cell(result)._replace(style="best" * is_best), _gain(result)]
            shown += [_seeds(result)] * has_seeds
            cells += [cell._replace(style="faint") for cell in shown] if system.is_oracle else shown
        rows.append(Row(cells, "" if baseline else "first"))
    caption = (
        "Scores in percent, with 95% bootstrap intervals. Gain and p compare a system with the one"
        " named under Over, by a two-sided paired bootstrap, not corrected for the number of"
        " systems. The best score of each column is in bold."
    )
    if has_seeds:
        caption += (
            f" Scores, gains and p-values are those of seed {run.seeds[0]}; the mean over all seeds"
            " comes with their standard deviation."
        )
    notes = dev_notes(rows) + [ORACLE_NOTE] * any(each.is_oracle for each in run.systems.values())
    idle = [name for name, each in run.systems.items() if each.fell_back]
    if idle:
        notes.append(f"Left as the baseline, for want of a reliable gain on dev: {listed(idle)}.")
    return Table("main", "Every system on every test set", caption, columns, rows, notes)


def detail_tables(run: Run) -> Iterator[Table]:
    for split, metric in run.measures():
        results = run.on(split, metric)
        has_counts, has_seeds = metric != "gleu", _has_seeds(results)
        names = [*["TP", "FP", "FN", "P", "R"] * has_counts, VALUE_LABELS[metric], "Gain"]
        columns = [*text_columns("System"), *map(Column, names)]
        if has_seeds:
            columns += [Column("Seed mean"), *text_columns("Each seed")]
        rows = []
        for result in results:
            counts = [count(result.tp), count(result.fp), count(result.fn)]
            counts += [percent(result.precision), percent(result.recall)]
            each = Cell(", ".join(percent(value).text for value in result.seed_values or ()))
            cells = [Cell(result.system), *counts * has_counts, score_cell(result), _gain(result)]
            rows.append(Row([*cells, *[_seeds(result), each] * has_seeds]))
        title = f"{split} in full, by {measure_label(metric)}"
        name = f"results-{split}-{metric}"
        yield Table(name, title, "", columns, rows, dev_notes(rows), is_folded=True)


def _has_seeds(results: Sequence[Result]) -> bool:
    return any(len(result.seed_values or ()) > 1 for result in results)


def _seeds(result: Result) -> Cell:
    if result.seed_std is None:
        return Cell()
    spread = f"± {percent(result.seed_std).text}"
    return percent(result.seed_mean)._replace(detail=spread, parts={"SD": 100 * result.seed_std})


def _gain(result: Result) -> Cell:
    if result.gain is None or result.p_value is None:
        return Cell()
    style = "" if result.p_value >= LEVEL else "gain" if result.gain > 0 else "loss"
    cell = points(result.gain)._replace(style=style)
    return cell._replace(detail=p_value(result.p_value), parts={"p": result.p_value})
