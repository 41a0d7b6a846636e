"""VERNet's Figures 1, 2 and 4: what each beam holds, and which errors reranking helps with."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from gecrank.report import quality
from gecrank.report.blocks import Figure
from gecrank.report.drawing import BLUE, COLOURS, GREY, MARKERS, ORANGE, draw
from gecrank.report.published import published_name
from gecrank.report.records import Run, System

RANKS = 12
TYPES = 24
LANGUAGE_MODEL = "bert-lm"


def showcase(run: Run, systems: Sequence[System], *wanted: str) -> str | None:
    """A scored split that all of `systems` correct: a wanted one, or else the first held out."""
    shared = [split for split in run.scored() if all(split in each.tests for each in systems)]
    held_out = [split for split in shared if not run.is_dev(split)] or shared
    chosen = [split for split in held_out if published_name(run, split) in wanted] or held_out
    return chosen[0] if chosen else None


def grammaticality(run: Run) -> Figure | None:
    system = run.systems.get(LANGUAGE_MODEL)
    if not system or not system.scorers or not (split := showcase(run, [system], "conll14-test")):
        return None
    scores = run.files.scores(system.scorers[0], system.candidates, split)
    tallies = quality.preferences(run.files.beams(system.candidates, split), scores, RANKS)
    if not tallies:
        return None

    def paint(axes: Axes) -> None:
        ranks, below = np.arange(1, len(tallies) + 1), np.zeros(len(tallies))
        for outcome, colour in ("win", BLUE), ("tie", "#d5d9de"), ("loss", ORANGE):
            shares = [100 * tally[outcome] / tally.total() for tally in tallies]
            bars = axes.bar(ranks, shares, 0.7, below, color=colour, label=outcome)
            labels = [f"{share:.0f}" if share >= 6 else "" for share in shares]
            ink = "white" if outcome == "win" else "black"
            axes.bar_label(bars, labels, label_type="center", color=ink, size=8)
            below = below + shares
        axes.set(xlabel="Beam rank", ylabel="Sentences (%)", xticks=ranks, ylim=(0, 100))

    caption = (
        f"Each beam of {split} against its source. A win means that {LANGUAGE_MODEL} finds the"
        " candidate more probable, and a tie that it is the source unchanged."
    )
    title = "VERNet’s Figure 1: are the candidates more grammatical?"
    return Figure("vernet-figure-1", title, caption, draw(paint))


def ranks(run: Run) -> Figure | None:
    system = next((each for each in run.systems.values() if showcase(run, [each])), None)
    if not system or not (split := showcase(run, [system], "conll14-test")):
        return None
    found = quality.by_rank(run.files.beams(system.candidates, split), RANKS)
    if len(found) < 2:
        return None

    def paint(axes: Axes) -> None:
        places = range(1, len(found) + 1)
        for name, values, marker in zip(("precision", "recall"), np.array(found).T, MARKERS):  # noqa: B905
            axes.plot(places, 100 * values, marker=marker, label=name)
        axes.set(xlabel="Beam rank", ylabel="Percent", xticks=places, ylim=(0, None))
        axes.set_ylim(top=axes.get_ylim()[1] + 3)

    caption = (
        f"ERRANT precision and recall on {split} if one rank were always the output, averaged over"
        " the annotators."
    )
    title = "VERNet’s Figure 2: what each rank holds"
    return Figure("vernet-figure-2", title, caption, draw(paint))


def error_types(run: Run, featured: Sequence[System]) -> Figure | None:
    """The first of `featured` and those others that share its baseline, against that baseline."""
    baselines = {each.name: run.baseline(each.name) for each in featured}
    base = run.systems.get(next(iter(baselines.values()), None) or "")
    if not base:
        return None
    systems = [base, *(each for each in featured if baselines[each.name] == base.name)][:3]
    if not (split := showcase(run, systems, "wi-dev", "fce-test")):
        return None
    scores = [
        quality.by_type(
            run.files.beams(each.candidates, split), run.files.verdicts(each.name, split)
        )
        for each in systems
    ]
    sizes = {name: score.gold_edits for name, score in scores[0].items()}
    types = sorted((name for name in sizes if sizes[name] >= quality.RARE), key=lambda n: -sizes[n])
    if len(types := types[:TYPES]) < 2:
        return None

    def paint(axes: Axes) -> None:
        width = 0.8 / len(systems)
        for place, colour in enumerate([GREY, *COLOURS][: len(systems)]):
            values = [100 * scores[place][name].f if name in scores[place] else 0 for name in types]
            places = np.arange(len(types)) + (place + 0.5) * width - 0.4
            axes.bar(places, values, width, color=colour, label=systems[place].name)
        labels = [f"{name[:20]} ({sizes[name]:,})" for name in types]
        axes.set_xticks(range(len(types)), labels, rotation=40, ha="right", rotation_mode="anchor")
        axes.set(ylabel="F0.5", ylim=(0, 100), xlim=(-0.6, len(types) - 0.4))

    caption = (
        f"F0.5 on {split} by ERRANT's error type, with the number of gold edits in brackets. Types"
        f" with fewer than {quality.RARE} are left out."
    )
    title = "VERNet’s Figure 4: the gain by type of error"
    return Figure("vernet-figure-4", title, caption, draw(paint, (9.6, 3.6)), is_wide=True)
