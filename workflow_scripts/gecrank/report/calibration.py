"""Whether an edit that is given probability p is right about that often."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from gecrank.edits.pool import correct_edits
from gecrank.formats.records import Beam
from gecrank.report.blocks import Cell, Column, Figure, Row, Table, count, text_columns
from gecrank.report.drawing import GREY, MARKERS, draw
from gecrank.report.records import Run
from gecrank.report.results import DEV_MARK, dev_notes
from gecrank.selectors.base import Verdict

BINS = 10
PLOTTED_SYSTEMS = 4


class Reliability(NamedTuple):
    """Per bin of probability that holds any edits."""

    edits: np.ndarray
    probability: np.ndarray
    accuracy: np.ndarray

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(np.average(abs(self.accuracy - self.probability), weights=self.edits))


def reliability(beams: Sequence[Beam], verdicts: Sequence[Sequence[Verdict]]) -> Reliability | None:
    rated = np.array([pair for each in zip(beams, verdicts, strict=True) for pair in _rated(*each)])
    if not len(rated):
        return None
    bins = np.minimum(rated[:, 0] * BINS, BINS - 1).astype(int)
    sizes = np.bincount(bins)
    means = [np.bincount(bins, column)[sizes > 0] / sizes[sizes > 0] for column in rated.T]
    return Reliability(sizes[sizes > 0], *means)


def _rated(beam: Beam, verdicts: Sequence[Verdict]) -> Iterator[tuple[float, bool]]:
    gold = correct_edits(beam)
    return ((p, edit.key in gold) for edit, p, _ in verdicts if p is not None)


def calibration(run: Run) -> list[Figure | Table]:
    figures: list[Figure] = []
    rows = []
    for split in run.scored():
        curves = {}
        for name, system in run.systems.items():
            if system.selector != "edits" or split not in system.tests:
                continue
            beams = run.files.beams(system.candidates, split)
            if curve := reliability(beams, run.files.verdicts(name, split)):
                curves[name] = curve
                mark = DEV_MARK if split in system.dev else ""
                error = Cell(f"{curve.error:.3f}", curve.error, mark=mark)
                rows.append(Row([Cell(split), Cell(name), count(int(curve.edits.sum())), error]))
        if curves and (not figures or not run.is_dev(split)):
            figures.append(_figure(split, dict(list(curves.items())[:PLOTTED_SYSTEMS])))
    if not rows:
        return []
    caption = (
        f"The gap between probability and accuracy in each of {BINS} equal bins, weighted by the"
        " bin's edits. An edit is right if any annotator made it."
    )
    columns = [*text_columns("Test set", "System"), Column("Edits"), Column("ECE")]
    title = "Expected calibration error"
    return [*figures, Table("calibration", title, caption, columns, rows, dev_notes(rows))]


def _figure(split: str, curves: dict[str, Reliability]) -> Figure:
    caption = "On the diagonal, probabilities are exact. Larger marks hold more edits."
    svg = draw(partial(_paint, curves), (4.6, 3.6), columns=2)
    return Figure(f"reliability-{split}", f"Reliability on {split}", caption, svg)


def _paint(curves: dict[str, Reliability], axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    for (name, curve), marker in zip(curves.items(), MARKERS, strict=False):
        label = f"{name} (ECE {curve.error:.3f})"
        (line,) = axes.plot(curve.probability, curve.accuracy, linewidth=1.2, label=label)
        areas = 4 + 250 * curve.edits / curve.edits.sum()
        colour = line.get_color()
        axes.scatter(*line.get_data(), areas, colour, marker=marker, alpha=0.8, clip_on=False)
    axes.set(xlabel="Probability given", ylabel="Share that is right", xlim=(0, 1), ylim=(0, 1))
