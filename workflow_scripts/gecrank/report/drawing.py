"""Matplotlib figures as SVG, in one style, and with the same bytes for the same data."""

import io
import warnings
from collections.abc import Callable

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, ORANGE, GREEN, RED, SKY, PINK = COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7"),
)
GREY, INK = "#9aa3ad", "#27303a"
MARKERS = "osD^vP"
SIZE = (4.6, 3.0)  # inches: one column of a paper, or a phone's width

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "gecrank",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e9ed",
    "legend.frameon": False,
    "lines.markersize": 4.5,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
}


def draw(paint: Callable[[Axes], None], size: tuple[float, float] = SIZE, columns: int = 3) -> str:
    """Call `paint` on new axes. Whatever it labels goes into a legend of `columns`, above."""
    stream = io.StringIO()
    with rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The viewer's fonts draw the text, so the glyphs that matplotlib's own lack don't matter.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(size, layout="constrained")
        paint(figure.subplots())
        if any(axes.get_legend_handles_labels()[0] for axes in figure.axes):
            figure.legend(loc="outside upper left", ncols=columns, columnspacing=1.2)
        figure.savefig(stream, format="svg", metadata=dict.fromkeys(("Date", "Creator")))
    return stream.getvalue()
