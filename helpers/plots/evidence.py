"""Figures that take a score apart, and say how sure each part is."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from helpers.metrics.bootstrap import Estimate
from helpers.metrics.curve import Floats
from helpers.plots.style import BLUE, INK, ORANGE, SKY, fixed_panels, panels, styled

MAP_LABEL = "mAP, with its 95% bootstrap interval"
FALL: dict[str, Any] = {"facecolor": ORANGE, "hatch": "//", "edgecolor": "white"}
RISE: dict[str, Any] = {"facecolor": SKY, "hatch": "..", "edgecolor": "white"}


@styled
def waterfall(levels: Mapping[str, Estimate]) -> Figure:
    """The first score, a bar for the change that each step makes, and the last score."""
    names, scores = list(levels), list(levels.values())
    figure, (axes,) = panels(1, 9.2, 1.2 + 0.42 * (len(names) + 1))
    for row, (before, after) in enumerate(zip([None, *scores], [*scores, scores[-1]], strict=True)):
        if before is None or row == len(scores):
            axes.barh(row, after.value, 0.62, color=BLUE)
            text = str(after)
        else:
            change = after - before
            axes.barh(row, change.value, 0.62, before.value, **FALL if change.value < 0 else RISE)
            text = f"{change:+}"
        axes.hlines(row + 0.42, *after.interval, color=INK, linewidth=1.5)
        axes.vlines(
            after.value, row - 0.31, row + (0.69 if row < len(scores) else 0.31), INK, lw=0.8
        )
        axes.text(1.02, row, text, va="center", size=9, transform=axes.get_yaxis_transform())
    axes.set_yticks(range(len(names) + 1), [*names, "honest"])
    axes.set(xlim=(0, 1.01), ylim=(len(names) + 0.6, -0.5), xlabel=MAP_LABEL)
    axes.grid(axis="x")
    labels = "the fault had raised the score", "the fault had lowered it"
    figure.legend([Patch(**FALL), Patch(**RISE)], labels, loc="outside lower center", ncols=2)
    return figure


@styled
def estimates(rows: Mapping[str, Estimate], runs: Mapping[str, Sequence[float]]) -> Figure:
    """A mean with its interval in each row, over the single runs that it is the mean of."""
    figure, (axes,) = panels(1, 8.4, 1.3 + 0.5 * len(rows))
    for row, (name, score) in enumerate(rows.items()):
        axes.hlines(row, *score.interval, color=BLUE, linewidth=2.5)
        (mean,) = axes.plot(score.value, row, "o", color=BLUE, markersize=8)
        (single,) = axes.plot(runs[name], [row + 0.25] * len(runs[name]), "x", color=INK)
        axes.text(1.02, row, str(score), va="center", size=9, transform=axes.get_yaxis_transform())
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(ylim=(len(rows) - 0.4, -0.5), xlabel=MAP_LABEL)
    axes.grid(axis="x")
    figure.legend([mean, single], ["mean", "one seed"], loc="outside lower center", ncols=2)
    return figure


@styled
def per_class(values: Floats, ylabel: str, title: str, top: float | None = None) -> Figure:
    """A bar for each class. Those whose value is NaN are shaded."""
    figure, (axes,) = fixed_panels(8.8, 3.1, (0.7, 0.55, 7.9, 2.15))
    edges, top = np.arange(len(values) + 1) - 0.5, top or 1.05 * float(np.nanmax(values))
    axes.stairs(np.nan_to_num(values), edges, fill=True, color=BLUE)
    if np.isnan(values).any():
        axes.stairs(top * np.isnan(values), edges, fill=True, color="#E2E2E2", label="not counted")
        figure.legend(loc="upper right")
    axes.set(xlim=edges[[0, -1]], ylim=(0, top), xlabel="class id", ylabel=ylabel)
    axes.text(0, 1.06, title, weight="bold", transform=axes.transAxes)
    return figure


@styled
def list_ranges(lists: Mapping[str, Sequence[int]], total: int) -> Figure:
    """Which of `total` rows each list holds."""
    figure, (axes,) = panels(1, 7.6, 0.8 + 0.38 * len(lists))
    for index, rows in enumerate(lists.values()):
        axes.barh(index, total, 0.6, color="#E2E2E2")
        is_held = np.isin(np.arange(total), rows)
        axes.fill_between(range(total), index - 0.3, index + 0.3, is_held, color=BLUE)
    axes.set_yticks(range(len(lists)), list(lists))
    axes.set(
        xlim=(0, total), ylim=(len(lists) - 0.5, -0.5), xlabel="place in the list of all images"
    )
    return figure
