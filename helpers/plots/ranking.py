"""Figures for precision, recall and AP."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from helpers.boxes import Detections
from helpers.metrics.curve import Flags, Floats, average_precision, envelope
from helpers.plots.charts import DASHES
from helpers.plots.scenes import draw_box, draw_tag
from helpers.plots.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    SKY,
    VERMILION,
    YELLOW,
    fixed_panels,
    panels,
    styled,
)

Curve = tuple[Floats, Floats]  # precision, recall


def _frame(axes: Axes) -> None:
    axes.set(xlim=(0, 1.03), ylim=(0, 1.05), xlabel="recall", ylabel="precision")
    axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])


def fill_envelope(axes: Axes, precision: Floats, recall: Floats) -> None:
    heights = envelope(precision)
    edges, heights = np.r_[0, recall], np.r_[heights[:1], heights]
    axes.fill_between(edges, heights, step="pre", color=SKY, alpha=0.3, linewidth=0)


@styled
def judged_boxes(found: Detections, truth: Detections, is_hit: Flags, size: int) -> Figure:
    """Each image's objects in grey, under detections (best first) marked as hits or not."""
    count = int(truth.image_ids.max()) + 1
    figure, row = panels(count, 3.4 * count, 4.1)
    looks = {True: {"color": BLUE}, False: {"color": VERMILION, "linestyle": "--"}}
    for image_id, axes in enumerate(row):
        axes.set(xlim=(0, size), ylim=(size, 0), aspect=1, title=f"image {image_id}")
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
        for box in truth.in_image(image_id).boxes:
            draw_box(axes, box, color="#CFCFCF", fill=True)
        for rank in np.flatnonzero(found.image_ids == image_id):
            box, hit = found.boxes[rank], bool(is_hit[rank])
            draw_box(axes, box, linewidth=1.8, **looks[hit])
            draw_tag(axes, box, f"#{rank + 1}  {found.scores[rank]:.2f}", SKY if hit else ORANGE)
    keys = [Line2D([], [], color="#CFCFCF", linewidth=9)]
    keys += [Line2D([], [], **looks[hit]) for hit in (True, False)]  # type: ignore[arg-type]
    figure.legend(keys, ["object", "hit", "false alarm"], loc="outside lower center", ncols=3)
    return figure


@styled
def curve_by_rows(scores: Sequence[float], is_hit: Flags, curve: Curve, rows: int) -> Figure:
    """The first rows of a ranked table, and the part of the curve that they give."""
    precision, recall = (values[:rows] for values in curve)
    figure, (axes,) = fixed_panels(8.8, 3.6, (5.2, 0.55, 3.4, 2.7))
    lines = [f"{'rank':>4} {'score':>5}  {'verdict':<11} {'precision':>9} {'recall':>6}"]
    for rank, score in enumerate(scores):
        verdict = "hit" if is_hit[rank] else "false alarm"
        sums = f"  {verdict:<11} {precision[rank]:9.2f} {recall[rank]:6.2f}" if rank < rows else ""
        lines.append(f"{rank + 1:4} {score:5.2f}{sums}")
    for index, line in enumerate(lines):
        look = {"color": GREY if index > rows else INK, "weight": "normal" if index else "bold"}
        marker = {"fc": YELLOW, "ec": "none", "pad": 2} if index == rows else None
        y = 0.9 - 0.85 * index / len(lines)
        figure.text(0.02, y, line, look, family="monospace", bbox=marker)
    fill_envelope(axes, precision, recall)
    hit = is_hit[:rows]
    axes.plot(recall, precision, color=GREY, linewidth=1)
    axes.plot(recall[hit], precision[hit], "o", color=BLUE, label="hit")
    axes.plot(recall[~hit], precision[~hit], "X", color=VERMILION, ms=7, label="false alarm")
    axes.legend(loc="lower left")
    axes.plot(recall[-1], precision[-1], "o", color=YELLOW, markersize=16, zorder=1)
    figure.text(
        0.785, 0.93, f"shaded area: {average_precision(precision, recall):.3f}", ha="center"
    )
    _frame(axes)
    return figure


@styled
def sampled_curves(curve: Curve, ways: Mapping[str, Floats | None]) -> Figure:
    """One curve's AP by each titled set of recall points; None is the exact area."""
    precision, recall = curve
    figure, row = panels(len(ways), 3.1 * len(ways), 3)
    for axes, (title, points) in zip(row, ways.items(), strict=True):
        fill_envelope(axes, precision, recall)
        axes.plot(recall, precision, ".-", color=GREY, linewidth=1)
        if points is not None:
            heights = [average_precision(precision, recall, np.array([at])) for at in points]
            size = 6 if len(points) < 20 else 2
            axes.plot(points, heights, "o", color=BLUE, markersize=size, clip_on=False)
        axes.set_title(f"{title}\nAP = {average_precision(precision, recall, points):.4f}")
        _frame(axes)
    return figure


@styled
def class_curves(curves: Mapping[int, Curve], class_names: Sequence[str], title: str) -> Figure:
    """Each class's precision-recall curve, with its AP."""
    figure, (axes,) = fixed_panels(7, 3.6, (0.65, 0.55, 4.2, 2.7))
    for index, (class_id, (precision, recall)) in enumerate(curves.items()):
        label = f"{class_names[class_id]}: AP {average_precision(precision, recall):.3f}"
        axes.plot(recall, precision, label=label, linestyle=DASHES[index % len(DASHES)])
    axes.legend(loc="center left", bbox_to_anchor=(1.02, 0.5))
    figure.text(0.39, 0.93, title, ha="center")
    _frame(axes)
    return figure
