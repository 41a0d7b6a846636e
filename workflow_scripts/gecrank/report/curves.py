"""The systems side by side, the score at each λ, and each model's training."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gecrank.modeling.history import History
from gecrank.report.answer import Answer, ranked
from gecrank.report.blocks import Figure, listed, measure_label
from gecrank.report.drawing import BLUE, GREY, INK, MARKERS, ORANGE, draw
from gecrank.report.records import Run

LEADERS = 12
LOSS_POINTS = 150


def leaders(run: Run, answer: Answer) -> Figure | None:
    best = answer.best
    results = ranked(run, best.split, best.metric)
    base = best.baseline or best.system
    shown = [each for at, each in enumerate(results) if at < LEADERS or each.system == base]
    if len(shown) < 2:
        return None

    def paint(axes: Axes) -> None:
        for place, result in enumerate(shown):
            colour = INK if result.system == base else BLUE if result is best else GREY
            axes.plot([100 * result.low, 100 * result.high], [place, place], color=colour)
            axes.plot(100 * result.value, place, "o", color=colour)
            if result.system == base:
                axes.axvline(100 * result.value, color=INK, linestyle=":", linewidth=1)
        axes.set_yticks(range(len(shown)), [each.system[:30] for each in shown])
        axes.set(xlabel=measure_label(best.metric), ylim=(len(shown) - 0.4, -0.6))
        axes.grid(False)

    caption = (
        f"Scores with 95% intervals; the dotted line is {base}. Intervals may overlap while a gain"
        " is significant, since the test compares systems on the same sentences."
    )
    title = f"The {'leading ' * (len(shown) < len(results))}systems on {best.split}"
    return Figure("systems", title, caption, draw(paint, (4.6, 0.7 + 0.22 * len(shown))))


def thresholds(run: Run) -> Figure | None:
    tuned = [each for each in run.systems.values() if each.tuned.get("dev_scores")]
    if not (tuned := [each for each in tuned if each.selector == "threshold"][: len(MARKERS)]):
        return None

    def paint(axes: Axes) -> None:
        for system, marker in zip(tuned, MARKERS, strict=False):
            scores = {step: 100 * value for step, value in system.tuned["dev_scores"]}
            (line,) = axes.plot(list(scores), list(scores.values()), marker=marker)
            line.set_label(system.name)
            chosen = system.tuned["threshold"]
            axes.plot(chosen, scores[chosen], "o", ms=12, mfc="none", color=line.get_color())
        labels = dict.fromkeys(measure_label(each.metric) for each in tuned)
        axes.set(xlabel="λ", ylabel=f"{' or '.join(labels)} on dev")

    splits = listed(list(dict.fromkeys(split for each in tuned for split in each.dev)))
    caption = (
        f"The score on {splits} at each margin λ; the ring marks the one chosen. At 0 the"
        " reranker always decides, and at 1 the top beam always stays."
    )
    return Figure("lambda", "The score against λ", caption, draw(paint))


def training(run: Run) -> Iterator[Figure]:
    for role, models in ("generator-", run.generators), ("", run.scorers):
        for model in models.values():
            for stage in (stage for stage in model.stages if stage.loss):
                names = [model.name, *[stage.stage] * (len(model.stages) > 1)]
                title = ", ".join([*names, *["the generator"] * bool(role)])
                svg = draw(partial(_paint_training, stage), (3.4, 2.3))
                yield Figure(f"training-{role}{'-'.join(names)}", title, "", svg)


def _paint_training(stage: History, axes: Axes) -> None:
    updates = np.arange(1, len(stage.loss) + 1)
    parts = np.array_split(np.stack([updates, stage.loss], 1), min(len(updates), LOSS_POINTS))
    means = np.array([part.mean(0) for part in parts])
    axes.plot(*means.T, color=BLUE, linewidth=1, marker="." if len(means) < 20 else "")
    axes.set_xlabel("Update")
    axes.set_ylabel("Loss", color=BLUE)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    if stage.dev_scores:
        dev = axes.twinx()
        scores = dict(zip(stage.dev_updates, stage.dev_scores, strict=True))
        dev.plot(list(scores), list(scores.values()), color=ORANGE, marker="s", ms=3)
        if stage.best_update in scores:
            dev.plot(stage.best_update, scores[stage.best_update], "o", ms=10, mfc="none", c=INK)
        dev.set_ylabel("Dev score", color="#9a6700")
        dev.margins(y=0.12)
        dev.grid(False)
