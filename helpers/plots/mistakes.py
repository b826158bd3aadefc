"""Figures of where a detector errs."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from helpers.boxes import Detections, places
from helpers.datasets.labelled import LabelledImages
from helpers.metrics.curve import average_precision
from helpers.metrics.mistakes import Mistakes
from helpers.plots.ranking import Curve, fill_envelope
from helpers.plots.scenes import TRUTH_LINE, draw_box, draw_image, zoom
from helpers.plots.style import BLUE, VERMILION, fixed_panels, panels, short, styled

MOST_CURVES, MOST_CONFUSED_CLASSES, CLOSE_UPS = 24, 20, 10
COLUMNS, PANEL = 5, 1.75  # inches


@styled
def curve_grid(curves: Mapping[int, Curve], class_names: Sequence[str]) -> Figure:
    """A small precision-recall curve for each class, the worst first."""
    aps = {class_id: average_precision(*curve) for class_id, curve in curves.items()}
    shown = sorted(aps, key=aps.__getitem__)[:MOST_CURVES]
    columns = min(len(shown), 6)
    rows, side = math.ceil(len(shown) / columns), 1.25 if columns > 3 else 2.1
    frames = [
        (
            0.65 + (side + 0.3) * (i % columns),
            0.55 + (side + 0.7) * (rows - 1 - i // columns),
            side,
            side,
        )
        for i in range(len(shown))
    ]
    heading = 0.3 * (len(aps) > len(shown))
    figure, grid = fixed_panels(
        0.6 + (side + 0.3) * columns, 0.35 + (side + 0.7) * rows + heading, *frames
    )
    for index, (axes, class_id) in enumerate(zip(grid, shown, strict=True)):
        precision, recall = curves[class_id]
        recall, precision = np.r_[0, recall], np.r_[precision[:1].sum(), precision]
        fill_envelope(axes, precision, recall)
        axes.plot(recall, precision, color=BLUE)
        axes.set(xlim=(0, 1.03), ylim=(0, 1.05), xticks=[0, 1], yticks=[0, 1])
        title = f"{short(class_names[class_id], 18)}\nAP {aps[class_id]:.3f}"
        axes.text(0.5, 1.04, title, ha="center", size=9, transform=axes.transAxes)
        axes.set_xlabel("recall" if index + columns >= len(shown) else "", labelpad=-6)
        axes.set_ylabel("" if index % columns else "precision")
    if heading:
        figure.suptitle(f"the {len(shown)} worst of {len(aps)} classes", y=0.995, size=10.5)
    return figure


@styled
def detection_confusion(mistakes: Mistakes, class_names: Sequence[str]) -> Figure:
    """Counts by true and detected class. Of many classes, those with the most mistakes."""
    counts, last = mistakes.confusion, len(class_names)
    wrong = counts.sum(0) + counts.sum(1) - 2 * counts.diagonal()
    shown = [*np.sort(np.argsort(-wrong[:last], kind="stable")[:MOST_CONFUSED_CLASSES]), last]
    shares = (counts / counts.sum(1, keepdims=True).clip(min=1))[np.ix_(shown, shown)]
    side = 3.2 + 0.28 * len(shown)
    figure, (axes,) = panels(1, side + 2, side)
    shading = axes.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto")
    figure.colorbar(shading, label="share of its row")
    for (row, column), count in np.ndenumerate(counts[np.ix_(shown, shown)]):
        if count:
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, f"{count}", ha="center", va="center", size=9, color=colour)
    names = [short(class_names[index], 20) for index in shown[:-1]]
    axes.set_xticks(range(len(shown)), [*names, "(missed)"], rotation=45, ha="right")
    axes.set_yticks(range(len(shown)), [*names, "(no object)"])
    title = f"boxes that score {mistakes.best_f1.threshold:.2f} or more"
    title += f"\nthe {len(names)} classes with the most mistakes" * (len(names) < last)
    axes.set(xlabel="detected as", ylabel="labelled as", title=title)
    return figure


def false_alarms(images: LabelledImages, mistakes: Mistakes) -> Figure:
    """Close-ups of the most confident detections that match no label."""
    return _close_ups(images, mistakes.false_alarms, "false alarm", with_scores=True)


def misses(images: LabelledImages, mistakes: Mistakes) -> Figure:
    """Close-ups of the largest labelled objects that were not found. The classes take turns."""
    turns = places(mistakes.misses.class_ids).argsort(stable=True)
    return _close_ups(images, mistakes.misses[turns], "missed object", with_scores=False)


@styled
def _close_ups(images: LabelledImages, table: Detections, kind: str, with_scores: bool) -> Figure:
    shown = table[:CLOSE_UPS]
    rows, step = math.ceil(len(shown) / COLUMNS), PANEL + 0.5
    frames = [
        (
            0.05 + (PANEL + 0.08) * (i % COLUMNS),
            0.4 + step * (rows - 1 - i // COLUMNS),
            PANEL,
            PANEL,
        )
        for i in range(len(shown))
    ]
    figure, grid = fixed_panels(COLUMNS * (PANEL + 0.08), 0.4 + step * rows, *frames)
    for axes, row in zip(grid, shown, strict=True):
        index = int(row.image_ids)
        draw_image(axes, images.images[index])
        for box in images.truth.in_image(index).boxes:
            draw_box(axes, box, **TRUTH_LINE)
        draw_box(axes, row.boxes[0], color=VERMILION, linewidth=2.2)
        zoom(axes, row.boxes[0].tolist(), room=2.2)
        title = short(images.class_names[int(row.class_ids)], 18)
        title += f": {float(row.scores):.2f}" * with_scores
        axes.text(0.5, 1.14, title, ha="center", size=9, transform=axes.transAxes)
        name = short(images.name_of(index), 26)
        axes.text(0.5, 1.04, name, ha="center", size=7.5, transform=axes.transAxes)
    keys = [Line2D([], [], color=VERMILION, linewidth=2.2), Line2D([], [], **TRUTH_LINE)]
    labels = [f"{kind}: {len(shown)} of {len(table):,}", "labelled box"]
    figure.legend(keys, labels, loc="lower center", ncols=2)
    return figure
