"""Arrays shown as what they are: small images, tables of numbers and runs of memory."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from helpers.plots.scenes import draw_box
from helpers.plots.style import GREEN, GREY, INK, ORANGE, SKY, YELLOW, fixed_panels, panels, styled

SIGNED = "RdBu_r"  # red above zero, blue below
STRIP_COLOURS = {"R": "#F0997A", "G": "#6CCBB0", "B": SKY, "a": YELLOW, "b": SKY, "c": "#6CCBB0"}

Region = tuple[int, int, int, int]  # left, top, right, bottom, in cells


def draw_pixels(axes: Axes, image: ArrayLike, signed: bool = False) -> None:
    """(3, H, W) as colour, or (H, W) as grey. `signed` stretches it, with zero in the middle."""
    pixels = np.asarray(image)
    height, width = pixels.shape[-2:]
    top = 255 if pixels.dtype == np.uint8 else max(float(np.abs(pixels).max()), 1e-9)
    extent = (0, width, height, 0)
    if pixels.ndim == 3:
        shares = pixels.transpose(1, 2, 0) / top
        axes.imshow(0.5 + shares / 2 if signed else shares, extent=extent)
    else:
        colours, low = (SIGNED, -top) if signed else ("gray", 0)
        axes.imshow(pixels, colours, vmin=low, vmax=top, extent=extent)
    axes.set_axis_off()


def draw_numbers(axes: Axes, values: ArrayLike, marked: Sequence[Region] = ()) -> None:
    table = np.asarray(values)
    for left, top, right, bottom in marked:
        draw_box(axes, (left, top, right, bottom), color=YELLOW, fill=True, alpha=0.6)
        draw_box(axes, (left, top, right, bottom), color=INK, linewidth=2, zorder=2, clip_on=False)
    for (row, column), value in np.ndenumerate(table):
        draw_box(axes, (column, row, column + 1, row + 1), color=GREY, clip_on=False)
        axes.text(
            column + 0.5, row + 0.5, f"{round(float(value), 2) + 0:g}", ha="center", va="center"
        )
    axes.set(xlim=(0, table.shape[1]), ylim=(table.shape[0], 0))
    axes.set_axis_off()


def _title(axes: Axes, text: str) -> None:
    axes.text(0.5, 1.04, text, ha="center", size=9.5, transform=axes.transAxes)


@styled
def image_grid(
    images: Sequence[ArrayLike] | np.ndarray,
    titles: Sequence[str] = (),
    columns: int = 10,
    signed: bool = False,
) -> Figure:
    """Images (3, H, W) or (H, W), each stretched on its own unless it is bytes."""
    side = min(2.0, 9.2 / columns)
    pitch = side + 0.18 * max((title.count("\n") + 1 for title in titles), default=0)
    rows = math.ceil(len(images) / columns)
    spots = [divmod(index, columns) for index in range(len(images))]
    places = [
        (x * side + 0.04, (rows - 1 - y) * pitch + 0.04, side - 0.08, side - 0.08) for y, x in spots
    ]
    is_keyed = signed and np.ndim(images[0]) == 2
    figure, grid = fixed_panels(side * columns, pitch * rows + 0.06 + 0.22 * is_keyed, *places)
    if is_keyed:
        figure.text(0.5, 0.99, "red: above 0, blue: below 0", ha="center", va="top", size=9)
    for axes, image in zip(grid, images, strict=True):
        draw_pixels(axes, image, signed)
        draw_box(axes, (0, 0, *np.shape(image)[:-3:-1]), color=GREY, linewidth=0.8, clip_on=False)
    for axes, title in zip(grid, titles, strict=False):
        _title(axes, title)
    return figure


@styled
def image_rows(rows: Mapping[str, np.ndarray]) -> Figure:
    """Labelled rows of small images (N, 3, H, W) or (N, H, W), each row on one scale."""
    width = 0.85 * max(map(len, rows.values()))
    places = [(1.3, 0.9 * index + 0.03, width, 0.85) for index in reversed(range(len(rows)))]
    figure, strips = fixed_panels(1.35 + width, 0.9 * len(rows), *places)
    for axes, (label, images) in zip(strips, rows.items(), strict=True):
        draw_pixels(axes, np.concatenate(list(images), axis=-1))
        side = images.shape[-1]
        axes.vlines(range(side, side * len(images), side), 0, images.shape[-2], color="white")
        axes.text(-0.01, 0.5, label, ha="right", va="center", transform=axes.transAxes)
    return figure


@styled
def number_grids(
    tables: Mapping[str, ArrayLike], marked: Mapping[str, Sequence[Region]] | None = None
) -> Figure:
    """Small 2-D arrays side by side. `marked` gives, by title, regions to show in yellow."""
    cell, left, places = 0.36, 0.0, []
    shapes = [np.shape(table) for table in tables.values()]
    height = cell * max(rows for rows, _ in shapes)
    for title, (rows, columns) in zip(tables, shapes, strict=True):
        room = max(cell * columns, 0.08 * len(title)) + 0.4
        places.append(
            (
                left + (room - cell * columns) / 2,
                0.1 + height - cell * rows,
                cell * columns,
                cell * rows,
            )
        )
        left += room
    figure, row = fixed_panels(left, height + 0.45, *places)
    for axes, (title, table) in zip(row, tables.items(), strict=True):
        draw_numbers(axes, table, (marked or {}).get(title, ()))
        axes.annotate(title, (0.5, 1), (0, 7), "axes fraction", "offset points", ha="center")
    return figure


@styled
def memory_strips(strips: Mapping[str, Sequence[str]]) -> Figure:
    """Titled runs of memory, a cell per name. Its first letter gives a name its colour."""
    length = max(map(len, strips.values()))
    figure, (axes,) = panels(1, 0.52 * length + 0.2, 0.85 * len(strips) + 0.25)
    for index, (title, names) in enumerate(strips.items()):
        axes.text(0, 2 * index + 0.8, title)
        for place, name in enumerate(names):
            colour = STRIP_COLOURS.get(name[0], "#DDDDDD")
            corners = place, 2 * index + 1, place + 1, 2 * index + 2
            draw_box(axes, corners, fill=True, facecolor=colour, edgecolor="white", linewidth=2)
            axes.text(place + 0.5, 2 * index + 1.5, name, ha="center", va="center", size=9)
    for place in range(length):
        axes.text(place + 0.5, 2 * len(strips) + 0.5, str(place), ha="center", size=8, color=GREY)
    axes.text(0, 2 * len(strips) + 0.5, "offset", ha="right", size=8, color=GREY)
    axes.set(xlim=(0, length), ylim=(2 * len(strips) + 0.6, 0.2))
    axes.set_axis_off()
    return figure


@styled
def kernel_walk(
    image: np.ndarray, kernel: np.ndarray, output: np.ndarray, row: int, column: int
) -> Figure:
    """A kernel at one place of an image (H, W), and the output so far, in reading order."""
    size = len(kernel)
    places = [
        (0.1, 0.1, 2.6, 2.6),
        (3, 0.85, 1.4, 1.4),
        (4.75, 0.85, 1.4, 1.4),
        (6.5, 0.18, 2.6, 2.52),
    ]
    figure, (source, window, weights, result) = fixed_panels(9.2, 3.05, *places)
    draw_pixels(source, image)
    draw_box(source, (column, row, column + size, row + size), color=ORANGE, linewidth=2)
    draw_numbers(window, image[row : row + size, column : column + size])
    draw_numbers(weights, kernel)
    draw_pixels(result, output, signed=True)
    rows, columns = output.shape
    for unvisited in ((column + 1, row, columns, row + 1), (0, row + 1, columns, rows)):
        draw_box(result, unvisited, fill=True, facecolor="#BBBBBB", alpha=0.85)
    draw_box(result, (column, row, column + 1, row + 1), color=GREEN, linewidth=2)
    titles = "image", "window", "kernel", "output (red above 0, blue below)"
    for axes, title in zip((source, window, weights, result), titles, strict=True):
        _title(axes, title)
    figure.text(0.848, 0.005, "grey: not reached yet", ha="center", size=8)
    figure.text(0.497, 0.5, "×", ha="center", va="center", size=14)
    figure.text(0.497, 0.12, f"sum of the products: {output[row, column]:.2f}", ha="center")
    return figure


@styled
def confusion(counts: np.ndarray, class_names: Sequence[str]) -> Figure:
    """counts[true class, predicted class], as percentages of each true class."""
    shares = 100 * counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    figure, (axes,) = panels(1, 5.8, 5.4)
    axes.imshow(shares, "Blues", vmin=0, vmax=100, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 55 else "black"
        axes.text(column, row, f"{share:.0f}", ha="center", va="center", size=9, color=colour)
    axes.set_xticks(range(len(counts)), class_names, rotation=45, ha="right")
    axes.set_yticks(range(len(counts)), class_names)
    axes.set(xlabel="predicted class", ylabel="true class", title="% of each true class")
    return figure
