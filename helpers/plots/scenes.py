"""Images with boxes on them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from torch import Tensor

from helpers.boxes import Detections
from helpers.datasets.labelled import LabelledImages
from helpers.plots.style import BOX_COLOURS, INK, class_colour, fixed_panels, panels, short, styled

MANY_BOXES = 25
MOST_NAMED = 7  # in a gallery, more tags than this would hide the picture
CLASS_LINES = ("-", (0, (5, 1)), (0, (1, 0.7)), (0, (4, 1, 1, 1)))
TRUTH_LINE: dict[str, Any] = {
    "linestyle": (0, (3, 2)),
    "linewidth": 1,
    "color": "white",
    "path_effects": [withStroke(linewidth=2.2, foreground=INK)],  # shows on any background
}


def draw_image(axes: Axes, image: Tensor) -> None:
    """An image (C, H, W) or (H, W), of bytes or from 0 to 1. Pixel i spans i to i + 1."""
    height, width = image.shape[-2:]
    axes.imshow(image.expand(3, -1, -1).permute(1, 2, 0).numpy(), extent=(0, width, height, 0))
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()


def draw_box(axes: Axes, box: Tensor | Sequence[float], **style: Any) -> None:
    x1, y1, x2, y2 = map(float, box)
    style.setdefault("fill", False)
    axes.add_artist(Rectangle((x1, y1), x2 - x1, y2 - y1, **style))


def zoom(axes: Axes, box: Sequence[float], room: float) -> None:
    """To a square around the box, `room` times as large, to see what else is there."""
    (_, width), (height, _), (x1, y1, x2, y2) = axes.get_xlim(), axes.get_ylim(), box
    side = max(min(room * max(x2 - x1, y2 - y1, 16), width, height), x2 - x1, y2 - y1)
    left = min(max((x1 + x2 - side) / 2, 0), width - side)
    top = min(max((y1 + y2 - side) / 2, 0), height - side)
    axes.set(xlim=(left, left + side), ylim=(top + side, top))


def draw_tag(axes: Axes, box: Tensor | Sequence[float], text: str, colour: str) -> None:
    """A label above the box, or below it where that keeps it in the picture and clear of others."""
    (_, width), (height, _) = axes.get_xlim(), axes.get_ylim()
    x1, y1, x2, y2 = map(float, box)
    is_right, is_high = x1 > 0.62 * width, y1 < 0.08 * height
    x = min(x2, width) if is_right else max(x1, 0)
    is_taken = any(
        abs(tag.get_position()[1] - y1) < 0.07 * height
        and abs(tag.get_position()[0] - x) < 0.45 * width
        for tag in axes.texts
        if tag.get_bbox_patch()
    )
    is_below = is_high or is_taken
    axes.text(
        x,
        min(y2, 0.92 * height) if is_below else y1,
        text,
        ha="right" if is_right else "left",
        va="top" if is_below else "bottom",
        size=8,
        bbox={"facecolor": colour, "edgecolor": "none", "pad": 0.8},
        in_layout=False,
    )


def _look(class_id: int) -> dict[str, Any]:
    """Where no tag names a class, its line does, and not by colour alone."""
    return {"color": class_colour(class_id), "linestyle": CLASS_LINES[class_id % len(CLASS_LINES)]}


def _class_keys(class_ids: Tensor, names: Sequence[str]) -> dict[str, Line2D]:
    return {short(names[i], 16): Line2D([], [], **_look(i)) for i in class_ids.unique().tolist()}


def draw_table(
    axes: Axes, table: Detections, class_names: Sequence[str], with_scores: bool = True
) -> None:
    """Each box in its class's colour, and named if there are names. The best lie on top."""
    table = table.best_first()
    rows = zip(table.boxes.tolist(), table.class_ids.tolist(), table.scores.tolist(), strict=True)
    for box, class_id, score in reversed(list(rows)):
        colour, width = class_colour(class_id), 1.8 if len(table) < MANY_BOXES else 1
        draw_box(
            axes, box, linewidth=width, **{"color": colour} if class_names else _look(class_id)
        )
        if class_names:
            suffix = f": {score:.2f}" if with_scores else ""
            draw_tag(axes, box, class_names[class_id] + suffix, colour)


@styled
def gallery(
    scenes: LabelledImages,
    found: Detections | None = None,
    columns: int = 4,
    titles: Sequence[str] = (),
) -> Figure:
    """The scenes with their labels or, given detections, with those over the true boxes."""
    rows = math.ceil(len(scenes) / columns)
    is_crowded = int(scenes.truth.image_ids.bincount(minlength=1).max()) > MOST_NAMED
    is_crowded = is_crowded and len(scenes.class_names) <= len(BOX_COLOURS)  # colours can tell
    names = () if is_crowded else scenes.class_names
    tall, wide = scenes.images[0].shape[1:]
    height = rows * (8.8 / columns * tall / wide + (0.4 if titles else 0)) + (
        0.3 if is_crowded or found is not None else 0
    )
    figure, grid = panels(columns, 8.8, height, rows)
    for axes, title in zip(grid, titles, strict=False):
        axes.set_title(title)
    for axes in grid[len(scenes) :]:
        axes.set_axis_off()
    for index, axes in enumerate(grid[: len(scenes)]):
        draw_image(axes, scenes.images[index])
        truth = scenes.truth.in_image(index)
        if found is None:
            draw_table(axes, truth, names, with_scores=False)
            continue
        for box in truth.boxes:
            draw_box(axes, box, **TRUTH_LINE | {"linewidth": 0.8, "zorder": 2.5})
        draw_table(axes, found.in_image(index), names)
    keys = {} if found is None else {"true box": Line2D([], [], **TRUTH_LINE)}
    if is_crowded:
        keys |= _class_keys(scenes.truth.class_ids, scenes.class_names)
    elif found is not None:
        keys["detection, with its class and score"] = Line2D([], [], color=class_colour(0))
    if keys:
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=len(keys))
    return figure


@styled
def side_by_side(
    image: Tensor | Sequence[Tensor],
    tables: Mapping[str, Detections],
    class_names: Sequence[str] = (),
    legend: Sequence[str] = (),
) -> Figure:
    """Each titled table of boxes over one image (C, H, W), or over an image of its own.

    `class_names` go on the boxes. Where those are too many, give the names as `legend`.
    """
    images = [image] * len(tables) if isinstance(image, Tensor) else image
    tall, wide = images[0].shape[-2:]
    width, below = min(2.8 * max(1, wide / tall), 9 / len(tables)), 0.35 if legend else 0.05
    height = min(2.8, width * tall / wide)
    places = [(0.05 + (width + 0.1) * i, below, width, height) for i in range(len(tables))]
    figure, row = fixed_panels((width + 0.1) * len(tables), below + height + 0.3, *places)
    if legend:
        common = torch.cat([table.class_ids for table in tables.values()]).unique()[:MOST_NAMED]
        keys = _class_keys(common, legend)
        figure.legend(keys.values(), keys, loc="lower center", ncols=max(1, len(keys)))
    for axes, pixels, (title, table) in zip(row, images, tables.items(), strict=True):
        draw_image(axes, pixels)
        draw_table(axes, table, class_names, with_scores=bool((table.scores != 1).any()))
        axes.text(0.5, 1.03, title, ha="center", transform=axes.transAxes)
    return figure


@styled
def through_window(
    images: Sequence[Tensor], tables: Sequence[Detections], window: Tensor, names: Sequence[str]
) -> Figure:
    """An image (C, H, W) and its boxes under a window (4,), and what that window shows."""
    figure, (before, after) = fixed_panels(8, 3.6, (0.1, 0.1, 4.6, 3.15), (4.9, 0.1, 3, 3.15))
    for axes, image, table in zip((before, after), images, tables, strict=True):
        draw_image(axes, image)
        draw_table(axes, table, names, with_scores=False)
    x1, y1, x2, y2 = window.tolist()
    draw_box(before, window, color=INK, linewidth=2, clip_on=False)
    for name, x in (("x₁", x1), ("x₂", x2)):
        before.text(x, y2 + 3, f"{name} = {x}", ha="center", va="top")
    height, width = images[0].shape[-2:]
    before.set(xlim=(min(0, x1, x2) - 15, max(width, x1, x2) + 15))
    before.set(ylim=(max(height, y2) + 15, min(0, y1) - 3))
    figure.text(0.3, 0.94, "the image, and the window", ha="center")
    figure.text(0.8, 0.94, "what the network is given", ha="center")
    return figure
