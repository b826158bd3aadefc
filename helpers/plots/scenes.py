"""Images with boxes on them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from torch import Tensor

from helpers.boxes import Detections
from helpers.datasets.labelled import LabelledImages
from helpers.plots.style import INK, class_colour, panels, styled

TRUTH_LINE: dict[str, Any] = {
    "linestyle": (0, (3, 2)),
    "linewidth": 1,
    "color": "white",
    "path_effects": [withStroke(linewidth=2.2, foreground=INK)],  # shows on any background
}


def draw_image(axes: Axes, image: Tensor) -> None:
    """An image (C, H, W) of bytes or of values from 0 to 1. Pixel i spans i to i + 1."""
    _, height, width = image.shape
    axes.imshow(image.expand(3, -1, -1).permute(1, 2, 0).numpy(), extent=(0, width, height, 0))
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()


def draw_box(axes: Axes, box: Tensor | Sequence[float], **style: Any) -> None:
    x1, y1, x2, y2 = map(float, box)
    style.setdefault("fill", False)
    axes.add_artist(Rectangle((x1, y1), x2 - x1, y2 - y1, **style))


def draw_tag(axes: Axes, box: Tensor | Sequence[float], text: str, colour: str) -> None:
    """A label on the box's top edge, kept inside the picture."""
    (_, width), (height, _) = axes.get_xlim(), axes.get_ylim()
    x1, y1, x2, _ = map(float, box)
    is_right, is_high = x1 > 0.62 * width, y1 < 0.08 * height
    axes.text(
        min(x2, width) if is_right else max(x1, 0),
        max(y1, 0),
        text,
        ha="right" if is_right else "left",
        va="top" if is_high else "bottom",
        size=8,
        bbox={"facecolor": colour, "edgecolor": "none", "pad": 0.8},
        in_layout=False,
    )


def draw_table(
    axes: Axes, table: Detections, class_names: Sequence[str], with_scores: bool = True
) -> None:
    """Each box in its class's colour, with its name. The best are drawn last, on top."""
    for row in reversed(list(table.best_first())):
        class_id = int(row.class_ids)
        score = f" {float(row.scores):.2f}" if with_scores else ""
        draw_box(axes, row.boxes[0], color=class_colour(class_id), linewidth=1.8)
        draw_tag(axes, row.boxes[0], class_names[class_id] + score, class_colour(class_id))


@styled
def gallery(scenes: LabelledImages, found: Detections | None = None, columns: int = 4) -> Figure:
    """The scenes with their labels or, given detections, with those over the true boxes."""
    rows = math.ceil(len(scenes) / columns)
    figure, grid = panels(columns, 2.2 * columns, 2.2 * rows + (0 if found is None else 0.3), rows)
    for axes in grid[len(scenes) :]:
        axes.set_axis_off()
    for index, axes in enumerate(grid[: len(scenes)]):
        draw_image(axes, scenes.images[index])
        truth = scenes.truth.in_image(index)
        if found is None:
            draw_table(axes, truth, scenes.class_names, with_scores=False)
            continue
        for box in truth.boxes:
            draw_box(axes, box, **TRUTH_LINE)
        draw_table(axes, found.in_image(index), scenes.class_names)
    if found is not None:
        keys = [Line2D([], [], **TRUTH_LINE), Line2D([], [], color=class_colour(0), linewidth=1.8)]
        labels = ["true box", "detection, with its class and score"]
        figure.legend(keys, labels, loc="outside lower center", ncols=2)
    return figure


@styled
def side_by_side(
    image: Tensor, tables: Mapping[str, Detections], class_names: Sequence[str] = ()
) -> Figure:
    """One image (C, H, W) under each titled table of boxes. Without class names, no labels."""
    figure, row = panels(len(tables), 2.9 * len(tables), 3.1)
    for axes, (title, table) in zip(row, tables.items(), strict=True):
        draw_image(axes, image)
        axes.set_title(title)
        if class_names:
            draw_table(axes, table, class_names, with_scores=bool((table.scores != 1).any()))
            continue
        for box, class_id in zip(table.boxes, table.class_ids.tolist(), strict=True):
            draw_box(axes, box, color=class_colour(class_id), linewidth=1)
    return figure
