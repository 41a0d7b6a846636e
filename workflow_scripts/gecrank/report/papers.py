"""VERNet's Tables 3 to 6 and BTR's Table 2, from this run's systems."""

from collections.abc import Sequence
from functools import cache

from gecrank.report import quality
from gecrank.report.blocks import METRIC_LABELS, VALUE_LABELS, Cell, Table, percent
from gecrank.report.published import HIDDEN, Entry, Key, Published
from gecrank.report.records import Run, System
from gecrank.report.results import DEV_MARK, score_cell
from gecrank.scorers.token_metrics import Side

INTERVALS = "Figures are in percent, with 95% bootstrap intervals."


def detection(run: Run) -> list[Table]:
    paper = Published("VERNet", 3)
    splits = [split for split in run.scored() if run.corpora[split].metrics[0] != "gleu"]
    ours = [(entry, _detected(run, entry, splits)) for entry in paper.reproduced(run)]
    caption = (
        "How well each model flags wrong tokens: those of the source, read beside the top beam,"
        f" and those of all the candidates, pooled. {INTERVALS}"
    )
    return paper.tables(run, "finding wrong tokens", caption, ours)


def detectors(run: Run) -> list[Table]:
    paper = Published("VERNet", 6)
    splits = [split for split in run.scored() if paper.keys_for(run, split)] or run.scored()[:1]
    ours = [(entry, _detected(run, entry, splits)) for entry in paper.reproduced(run)]
    caption = (
        "Error detection on source tokens. VERNet, which also reads the candidates, is not in the"
        f" paper's table, and is added for scale. {INTERVALS}"
    )
    return paper.tables(run, "recurrent error detectors against BERT", caption, ours)


def estimation(run: Run) -> list[Table]:
    paper = Published("VERNet", 4)
    ours = []

    @cache
    def truth(candidates: str, split: str) -> quality.Truth:
        is_fluency = run.corpora[split].metrics[0] == "gleu"
        return quality.true_scores(run.files.beams(candidates, split), by_annotator=not is_fluency)

    for entry in paper.reproduced(run):
        system = run.systems[entry.system]
        cells: dict[Key, Cell] = {}
        for split in system.tests:
            cells |= _scores(run, paper, system, split, has_parts=True)
            if run.corpora[split].metrics and len(system.scorers) == 1:
                cells |= _correlations(run, paper, system, split, truth(system.candidates, split))
        ours.append((entry, cells))
    caption = (
        "Each model picks a candidate by its own score alone. PCC is the Pearson correlation"
        " between a sentence's candidate scores and their true ERRANT F0.5, averaged over the"
        f" sentences where both vary; PCC 1 and 2 are by annotator. {INTERVALS}"
    )
    return paper.tables(run, "rating whole candidates", caption, ours)


def reranking(run: Run) -> list[Table]:
    paper = Published("VERNet", 5)
    caption = (
        "CA adds the generator's score to VERNet's, with weights that Coordinate Ascent fits on"
        f" dev data; top k chooses among the first k beams. {INTERVALS}"
    )
    return paper.tables(run, "reranking", caption, _all_scores(run, paper, has_parts=True))


def btr_results(run: Run) -> list[Table]:
    paper = Published("BTR", 2)
    ours = _all_scores(run, paper, has_parts=False)
    caption = (
        "A reranker leaves the top beam only if its choice is more probable by a margin λ. R2L adds"
        f" a right-to-left model's score to the generator's. {INTERVALS}"
    )
    tuned = [(entry.system, run.systems[entry.system].tuned) for entry, _ in ours]
    chosen = [f"{each['threshold']:g} for {name}" for name, each in tuned if "dev_scores" in each]
    note = f"Here λ is {', '.join(chosen)}. The published λ is 0.4 for BTR and 0.1 for RoBERTa."
    return paper.tables(run, "reranking", caption, ours, [note] * bool(chosen))


def _all_scores(run: Run, paper: Published, has_parts: bool) -> list[tuple[Entry, dict[Key, Cell]]]:
    ours = []
    for entry in paper.reproduced(run):
        system = run.systems[entry.system]
        found = (_scores(run, paper, system, split, has_parts) for split in system.tests)
        ours.append((entry, {key: cell for cells in found for key, cell in cells.items()}))
    return ours


def _metrics(run: Run, paper: Published, split: str) -> Sequence[str]:
    """Those by which the paper scores a split, or else the split's main one."""
    facets = {key.facet for key in paper.keys_for(run, split)}
    metrics = run.corpora[split].metrics
    return [metric for metric in metrics if METRIC_LABELS[metric] in facets] or metrics[:1]


def _scores(
    run: Run, paper: Published, system: System, split: str, has_parts: bool
) -> dict[Key, Cell]:
    if not run.corpora[split].has_gold:
        return {key: HIDDEN for key in paper.keys_for(run, split) if key.quantity == "F0.5"}
    cells = {}
    for metric in _metrics(run, paper, split):
        if result := run.results.get((system.name, split, metric)):
            facet = METRIC_LABELS[metric]
            if has_parts and result.precision is not None:
                cells[Key(split, facet, "P")] = percent(result.precision)
                cells[Key(split, facet, "R")] = percent(result.recall)
            cells[Key(split, facet, VALUE_LABELS[metric])] = score_cell(result)
    return cells


def _correlations(
    run: Run, paper: Published, system: System, split: str, truth: quality.Truth
) -> dict[Key, Cell]:
    facet = METRIC_LABELS[_metrics(run, paper, split)[0]]
    scores = run.files.scores(system.scorers[0], system.candidates, split)
    mark = _mark(run, system, split)
    return {
        Key(split, facet, f"PCC {annotator}".strip()): percent(*interval)._replace(mark=mark)
        for annotator, interval in quality.correlations(truth, scores).items()
    }


def _detected(run: Run, entry: Entry, splits: Sequence[str]) -> dict[Key, Cell]:
    system, cells = run.systems[entry.system], {}
    for split in splits:
        if split not in system.tests or len(system.scorers) != 1:
            continue
        beams = run.files.beams(system.candidates, split)
        scores = run.files.scores(system.scorers[0], system.candidates, split)
        side: Side = "hypothesis" if entry.scenario == "hypothesis" else "source"
        found = quality.detections(beams, scores, side)
        for annotator, (score, interval) in found.items():
            facet = annotator and f"annotator {annotator}"
            cells[Key(split, facet, "P")] = percent(score.precision)
            cells[Key(split, facet, "R")] = percent(score.recall)
            mark = _mark(run, system, split)
            cells[Key(split, facet, "F0.5")] = percent(*interval)._replace(mark=mark)
    return cells


def _mark(run: Run, system: System, split: str) -> str:
    result = run.results.get((system.name, split, run.corpora[split].metrics[0]))
    return DEV_MARK if result and result.is_dev else ""
