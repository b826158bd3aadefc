"""Figures of what a dataset holds."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter
from torch import Tensor

from helpers.plots.charts import HATCHES
from helpers.plots.style import BLUE, fixed_panels, short, styled

MOST_CLASSES, MOST_POINTS = 30, 5_000


@styled
def class_balance(class_names: Sequence[str], counts: Mapping[str, Sequence[int]]) -> Figure:
    """Boxes of each class, stacked by split. Of many classes, the commonest and the rarest."""
    table = np.array(list(counts.values()))
    order = np.argsort(-table.sum(0), kind="stable")
    title = ""
    if len(order) > MOST_CLASSES:
        title = f"the {MOST_CLASSES // 2} commonest and rarest of {len(order)} classes"
        order = np.r_[order[: MOST_CLASSES // 2], order[-MOST_CLASSES // 2 :]]
    height = 0.25 * len(order) + 0.3
    figure, (axes,) = fixed_panels(8.4, height + 0.9, (2.1, 0.55, 5.2, height))
    rows, ends = np.arange(len(order)), table.cumsum(0)[:, order]
    for index, split in enumerate(counts):
        widths = table[index, order]
        look = {"left": ends[index] - widths, "hatch": HATCHES[index % 4], "edgecolor": "white"}
        drawn = axes.barh(rows, widths, label=split, **look)
    axes.bar_label(drawn, [f"{total:,}" for total in ends[-1]], padding=3, size=9)
    axes.set_yticks(rows, [short(class_names[index], 24) for index in order])
    axes.set(xlabel="boxes", title=title, xlim=(0, 1.12 * ends.max()), ylim=(len(rows) - 0.4, -0.6))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


@styled
def box_sizes(sizes: Tensor) -> Figure:
    """Widths against heights (K, 2), and their spread, as shares of the image's longer side."""
    figure, (left, right) = fixed_panels(8.4, 3.5, (0.8, 0.6, 2.7, 2.7), (4.5, 0.6, 3.6, 2.7))
    shares = sizes.numpy().clip(0.002, 1)
    lowest = min(0.01, shares.min())
    shown = shares[:: 1 + len(shares) // MOST_POINTS]
    left.plot(
        *shown.T, ".", color=BLUE, markersize=4, alpha=float(np.clip(200 / len(shown), 0.15, 1))
    )
    left.set(xscale="log", yscale="log", xlim=(lowest, 1.1), ylim=(lowest, 1.1))
    left.set(xlabel="width", ylabel="height")
    counts, edges = np.histogram(shares.min(1), np.geomspace(lowest, 1.001, 31))
    right.stairs(counts, edges, fill=True)
    right.set(xscale="log", xlabel="shorter side, as a share of the image", ylabel="boxes")
    for axis in (left.xaxis, left.yaxis, right.xaxis):
        axis.set_ticks([0.01, 0.03, 0.1, 0.3, 1])
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
        axis.set_minor_formatter(NullFormatter())
    return figure
