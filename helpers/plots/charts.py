"""Lines and bars."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from helpers.plots.style import GREY, INK, PALETTE, fixed_panels, panels, styled
from helpers.training.loop import Epoch

MARKERS = "osD^vP"  # so that no two lines differ by colour alone
DASHES = ("-", "--", "-.", ":")
HATCHES = ("", "//", "..", "xx")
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
    low, high = axes.dataLim.intervaly
    if log_y and high > 5 * low:  # a narrow range is clearer on a plain scale
        axes.set(yscale="log", ylabel=f"{ylabel} (log scale)")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,)))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    elif 0 <= low < high / 2:  # so near zero that it should be in view
        axes.set_ylim(bottom=-0.02 * high)
    axes.grid()
    if len(lines) > 1:
        axes.legend()


@styled
def curves(
    lines: Lines,
    xlabel: str,
    ylabel: str,
    title: str = "",
    log_y: bool = False,
    dots: Lines | None = None,
) -> Figure:
    """One line for each `label: (x values, y values)`, over any grey `dots` of the same form."""
    figure, (axes,) = panels(1, 6.8, 3.5)
    for label, (x, y) in (dots or {}).items():
        axes.plot(x, y, ".", color=GREY, markersize=3, label=label)
    draw_lines(axes, lines, xlabel, ylabel, log_y)
    axes.set_title(title)
    return figure


@styled
def descents(paths: Lines, loss: Callable[[Any, Any], Any], xlabel: str, ylabel: str) -> Figure:
    """Labelled paths, a dot for each step, over the contours of a loss that is least at (0, 0)."""
    figure, (axes,) = panels(1, 8, 3.6)
    for marker, (label, (x, y)) in zip(MARKERS, paths.items(), strict=False):
        axes.plot(x, y, label=label, marker=marker, markersize=3.5, linewidth=1)
    axes.plot(0, 0, "*", color=INK, markersize=13, label="the lowest loss")
    axes.margins(0.1)
    x, y = np.meshgrid(np.linspace(*axes.get_xlim(), 200), np.linspace(*axes.get_ylim(), 100))
    axes.contour(x, y, np.sqrt(loss(x, y)), 10, colors="#C8C8C8", linewidths=0.8, zorder=0)
    axes.set(xlabel=xlabel, ylabel=ylabel, title="a grey line joins points of equal loss")
    figure.legend(loc="outside lower center", ncols=len(paths) + 1)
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
        values = [float(heights[category]) for category in categories]
        hatch = HATCHES[index % 4]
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
    losses = losses or {"loss": (done, [row["loss"] for row in rows])}
    figure, (left, right) = panels(2, 9, 3.2)
    draw_lines(left, losses, "epoch", "training loss", log_y=True)
    merit = "mAP" if "map50" in rows[0] else ", ".join(merits)
    draw_lines(right, merits, "epoch", f"{split} {merit}")
    if len(merits) > 1:
        right.set_ylim(0, 1.03)
    for axes in (left, right):
        axes.set_xlim(0.7, (epochs or len(rows)) + 0.3)
    return figure


@styled
def rankings(names: Sequence[str], columns: Mapping[str, Sequence[float]]) -> Figure:
    """A row per name, and a panel of horizontal bars for each `label: values`."""
    figure, row = panels(len(columns), 3 + 3.2 * len(columns), 0.8 + 0.33 * len(names))
    for index, (axes, (label, values)) in enumerate(zip(row, columns.items(), strict=True)):
        drawn = axes.barh(range(len(names)), values, color=PALETTE[index])
        axes.bar_label(drawn, fmt="{:,.0f}" if max(values) > 500 else "{:.1f}", padding=3, size=9)
        axes.set_yticks(range(len(names)), [""] * len(names) if index else names)
        axes.set(xlabel=label, xlim=(0, 1.22 * max(values) or 1), ylim=(len(names) - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(4, prune="upper"))
    return figure


@styled
def histograms(samples: Mapping[str, np.ndarray], xlabel: str, span: tuple[float, float]) -> Figure:
    """How each titled sample is spread over the span."""
    places = [(0.7 + 3.9 * index, 0.55, 3.1, 2.1) for index in range(len(samples))]
    figure, row = fixed_panels(3.9 * len(samples), 3.05, *places)
    for axes, (title, values) in zip(row, samples.items(), strict=True):
        counts, edges = np.histogram(values, 40, span)
        axes.stairs(100 * counts / values.size, edges, fill=True)
        axes.set(xlabel=xlabel, ylabel="share of values (%)", xticks=np.linspace(*span, 3))
        axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.text(0.5, 1.06, title, ha="center", transform=axes.transAxes)
    return figure


@styled
def budget_bar(parts: Mapping[str, float], budget: float, unit: str) -> Figure:
    """Parts stacked end to end, against a limit."""
    figure, (axes,) = fixed_panels(8.4, 2.5, (0.25, 0.55, 7.9, 0.85))
    ends = np.cumsum(list(parts.values()))
    for index, (name, size) in enumerate(parts.items()):
        look: dict[str, Any] = {
            "left": ends[index] - size,
            "hatch": HATCHES[index % 4],
            "edgecolor": "white",
        }
        axes.barh(0, size, label=f"{name}: {size:,.1f} {unit}", **look)
    axes.axvline(budget, color=INK, linewidth=2.5)
    axes.text(budget, 0.55, "budget", ha="center")
    axes.set(xlim=(0, 1.08 * max(budget, ends[-1])), ylim=(-0.5, 0.5), yticks=[], xlabel=unit)
    verdict = "fits" if ends[-1] <= budget else f"{ends[-1] - budget:,.1f} {unit} over"
    figure.text(0.03, 0.9, f"{ends[-1]:,.1f} of {budget:,g} {unit}: {verdict}", weight="bold")
    figure.legend(loc="upper left", bbox_to_anchor=(0.015, 0.88), ncols=len(parts))
    return figure
