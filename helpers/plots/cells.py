"""Figures for YOLOv1's grid."""

from collections.abc import Mapping, Sequence

import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor

from helpers.boxes import Detections, to_cxcywh
from helpers.plots.scenes import draw_box, draw_image, draw_table, draw_tag
from helpers.plots.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PINK,
    SKY,
    YELLOW,
    fixed_panels,
    panels,
    styled,
)
from helpers.yolov1 import Grid, Targets

PREDICTOR_COLOURS = ORANGE, PINK


def draw_grid(axes: Axes, grid: Grid, marked: Tensor) -> None:
    """The cells, numbered, with the marked ones (S, S) in yellow."""
    side, cell = grid.image_size, grid.image_size / grid.size
    edges = [index * cell for index in range(grid.size + 1)]
    axes.hlines(edges, 0, side, color=GREY, linewidth=0.6)
    axes.vlines(edges, 0, side, color=GREY, linewidth=0.6)
    for row, column in marked.nonzero().tolist():
        corners = edges[column], edges[row], edges[column + 1], edges[row + 1]
        draw_box(axes, corners, facecolor=YELLOW, edgecolor=INK, lw=0.6, fill=True, alpha=0.85)
    for index in range(0, grid.size, 1 + grid.size // 9):  # plain text draws faster than ticks
        axes.text((index + 0.5) * cell, side * 1.02, str(index), ha="center", va="top", size=8)
        axes.text(-side * 0.02, (index + 0.5) * cell, str(index), ha="right", va="center", size=8)
    axes.text(side / 2, side * 1.08, "column", ha="center", va="top")
    axes.text(-side * 0.08, side / 2, "row", ha="right", va="center", rotation=90)
    axes.set(xlim=(0, side), ylim=(side, 0))
    axes.set_axis_off()


def draw_centres(axes: Axes, boxes: Tensor) -> None:
    centres = to_cxcywh(boxes)[:, :2].T.tolist()
    axes.plot(*centres, "o", color="white", markeredgecolor=INK, markersize=6)


@styled
def on_grid(
    image: Tensor,
    tables: Mapping[str, Detections],
    marked: Tensor,
    grid: Grid,
    class_names: Sequence[str] = (),
) -> Figure:
    """An image under the grid, once for each titled table of boxes. `marked` (S, S) is yellow."""
    places = [(0.55 + 3.9 * index, 0.55, 3.2, 3.2) for index in range(len(tables))]
    figure, row = fixed_panels(3.9 * len(tables), 4.1, *places)
    for axes, (title, table) in zip(row, tables.items(), strict=True):
        draw_image(axes, image)
        draw_grid(axes, grid, marked)
        draw_table(axes, table, class_names, with_scores=bool((table.scores != 1).any()))
        draw_centres(axes, table.boxes)
        axes.text(0.5, 1.03, title, ha="center", transform=axes.transAxes)
    return figure


@styled
def cell_layout(values: Tensor, grid: Grid, class_names: Sequence[str]) -> Figure:
    """The C + 5B numbers of one cell, each under its name."""
    figure, (axes,) = panels(1, 0.72 * grid.depth, 1.35)
    parts = {"class probabilities": list(class_names)}
    parts |= {f"predictor {b}": ["x", "y", "√w", "√h", "conf."] for b in range(grid.num_boxes)}
    start = 0
    for index, (title, names) in enumerate(parts.items()):
        axes.text(start + len(names) / 2, 1.7, title, ha="center", weight="bold")
        for place, name in enumerate(names, start):
            look = {
                "facecolor": PREDICTOR_COLOURS[(index - 1) % 2] if index else SKY,
                "edgecolor": "white",
                "linewidth": 2,
            }
            draw_box(axes, (place, 0, place + 1, 1), fill=True, **look)
            axes.text(place + 0.5, 1.15, name, ha="center", size=9)
            axes.text(place + 0.5, 0.5, f"{values[place]:.2f}", ha="center", va="center")
        start += len(names)
    axes.set(xlim=(0, grid.depth), ylim=(0, 2.1))
    axes.set_axis_off()
    return figure


@styled
def loss_of_box(
    box: Tensor,
    predicted: Detections,
    responsible: Tensor,
    targets: Targets,
    terms: Mapping[str, Tensor],
    grid: Grid,
) -> Figure:
    """A true box (4,), its target, the boxes that its cell predicts, and the loss terms.

    `responsible` (B,) is 1 for the predictor that answers for the object.
    """
    figure, (scene, chart) = fixed_panels(8.6, 4.1, (0.55, 0.55, 3.4, 3.4), (5.2, 0.2, 3.2, 1.7))
    draw_grid(scene, grid, targets.has_object[0])
    draw_box(scene, box, color=BLUE, fill=True, alpha=0.2)
    draw_box(scene, box, color=BLUE, linewidth=2)
    draw_tag(scene, box, "true box", SKY)
    draw_centres(scene, box[None])
    row, column = targets.has_object[0].nonzero()[0].tolist()
    x, y, root_width, root_height = targets.coordinates[0, row, column].tolist()
    figure.text(0.5, 0.92, f"target of row {row}, column {column}", weight="bold")
    numbers = f"x {x:.2f}    y {y:.2f}    √w {root_width:.2f}    √h {root_height:.2f}"
    figure.text(0.5, 0.85, numbers)
    for index, is_responsible in enumerate(responsible.tolist()):
        colour = PREDICTOR_COLOURS[index % 2]
        look = {"linewidth": 2.2} if is_responsible else {"linewidth": 1.2, "linestyle": "--"}
        draw_box(scene, predicted.boxes[index], color=colour, **look)
        x, y = predicted.boxes[index, [0, 3]].clamp(0, 0.96 * grid.image_size).tolist()
        scene.text(x, y, str(index), size=8, va="bottom", backgroundcolor=colour)
        role = "responsible" if is_responsible else "should say 0"
        text = f"predictor {index}, confidence {predicted.scores[index]:.2f}: {role}"
        figure.text(0.5, 0.74 - 0.075 * index, text, bbox={"fc": colour, "ec": "none", "pad": 2})

    values = [float(term) for term in terms.values()]
    figure.text(0.5, 0.5, f"loss {sum(values):.2f}", weight="bold")
    for place, (name, value) in enumerate(zip(terms, values, strict=True)):
        draw_box(chart, (0, place - 0.3, value, place + 0.3), color=BLUE, fill=True)
        chart.text(0, place, name.replace("_", " ") + "  ", ha="right", va="center")
        chart.text(value, place, f" {value:.2f}", va="center")
    chart.set(xlim=(0, max(4, 1.2 * max(values))), ylim=(len(values) - 0.5, -0.5))
    chart.set_axis_off()
    return figure


@styled
def cell_maps(maps: Mapping[str, Tensor], label: str, divide_after: int | None = None) -> Figure:
    """Titled grids (S, S) of values from 0 to 1. A cell with NaN is left blank.

    `divide_after` is a column, to the right of which a line is drawn.
    """
    figure, row = panels(len(maps), 2.9 * len(maps) + 0.8, 3.3)
    for axes, (title, values) in zip(row, maps.items(), strict=True):
        shown = axes.imshow(values.numpy(), vmin=0, vmax=1, cmap="cividis")
        ticks = torch.arange(len(values)).tolist()
        axes.set(title=title, xlabel="column", ylabel="row", xticks=ticks, yticks=ticks)
        if divide_after is not None:
            axes.axvline(divide_after + 0.5, color="white", linewidth=3, linestyle="--")
    figure.colorbar(shown, ax=row, label=label)
    return figure
