"""Lines and bars."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from helpers.plots.style import panels, styled
from helpers.training.loop import Epoch

MARKERS = "osD^vP"  # so that no two lines differ by colour alone
DASHES = ("-", "--", "-.", ":")
MOST_MARKED_POINTS = 30
METRIC_NAMES = {"map50": "mAP@0.5", "map50_95": "mAP@0.5:0.95"}

Lines = Mapping[str, tuple[ArrayLike, ArrayLike]]


def draw_lines(axes: Axes, lines: Lines, xlabel: str, ylabel: str, log_y: bool = False) -> None:
    for index, (label, (x, y)) in enumerate(lines.items()):
        x, y = np.asarray(x), np.asarray(y)
        if len(x) <= MOST_MARKED_POINTS:
            axes.plot(x, y, label=label, marker=MARKERS[index % len(MARKERS)], markersize=4)
        else:
            axes.plot(x, y, label=label, linestyle=DASHES[index % len(DASHES)])
        if x.dtype.kind == "i":
            axes.xaxis.set_major_locator(
                MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
            )
    axes.set(xlabel=xlabel, ylabel=ylabel)
    if log_y:
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,)))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    elif 0 <= axes.dataLim.y0 < axes.dataLim.y1 / 2:  # so near zero that it should be in view
        axes.set_ylim(bottom=0)
    axes.grid()
    if len(lines) > 1:
        axes.legend()


@styled
def curves(lines: Lines, xlabel: str, ylabel: str, title: str = "", log_y: bool = False) -> Figure:
    """One line for each `label: (x values, y values)`."""
    figure, (axes,) = panels(1, 6.8, 3.5)
    draw_lines(axes, lines, xlabel, ylabel, log_y)
    axes.set_title(title)
    return figure


@styled
def bars(
    groups: Mapping[str, Mapping[str, float]], xlabel: str, ylabel: str, title: str = ""
) -> Figure:
    """Bars side by side, from `{series: {category: height}}`, each with its value."""
    categories = list(next(iter(groups.values())))
    figure, (axes,) = panels(1, min(10, 4.5 + 0.3 * len(categories) * len(groups)), 3.5)
    width = 0.8 / len(groups)
    for index, (label, heights) in enumerate(groups.items()):
        places = np.arange(len(categories)) + (index - (len(groups) - 1) / 2) * width
        values = [heights[category] for category in categories]
        hatch = ("", "//", "..", "xx")[index % 4]
        drawn = axes.bar(places, values, width, label=label, hatch=hatch, edgecolor="white")
        axes.bar_label(drawn, fmt="%.2f", fontsize=8)
    axes.set_xticks(range(len(categories)), categories)
    axes.set(xlabel=xlabel, ylabel=ylabel, title=title)
    axes.margins(y=0.1)
    if len(groups) > 1:
        figure.legend(loc="outside lower center", ncols=len(groups))
    return figure


@styled
def history(rows: Sequence[Epoch], epochs: int | None = None, split: str = "validation") -> Figure:
    """Each loss term and each figure of merit, epoch by epoch."""
    done = [int(row["epoch"]) for row in rows]
    losses, merits = {}, {}
    for name in rows[0]:
        line = done, [row[name] for row in rows]
        if name.endswith("_loss"):
            losses[name.removesuffix("_loss").replace("_", " ")] = line
        elif name not in ("epoch", "step", "loss"):
            merits[METRIC_NAMES.get(name, name)] = line
    figure, (left, right) = panels(2, 9, 3.2)
    draw_lines(left, losses, "epoch", "training loss per image", log_y=True)
    draw_lines(
        right, merits, "epoch", f"{split} {'score' if len(merits) > 1 else next(iter(merits))}"
    )
    right.set_ylim(0, 1.03)
    for axes in (left, right):
        axes.set_xlim(0.7, (epochs or len(rows)) + 0.3)
    return figure
