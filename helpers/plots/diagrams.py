"""Diagrams of ideas rather than of data."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from helpers.plots.scenes import draw_box
from helpers.plots.style import BLUE, GREEN, GREY, INK, ORANGE, VERMILION, panels, styled


def draw_arrow(
    axes: Axes, start: tuple[float, float], end: tuple[float, float], style: str = "->"
) -> None:
    look = {"arrowstyle": style, "color": INK, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=look, annotation_clip=False)


@styled
def flow(steps: Mapping[str, str]) -> Figure:
    """Boxes joined by arrows, from `{name: description}`."""
    figure, (axes,) = panels(1, 2.1 * len(steps), 1.35)
    for index, (name, description) in enumerate(steps.items()):
        axes.add_artist(
            FancyBboxPatch((index + 0.1, 0.1), 0.8, 0.8, "round,pad=0.02", fc="#E3F1FA", ec=BLUE)
        )
        axes.text(index + 0.5, 0.76, name, ha="center", va="center", weight="bold")
        axes.text(index + 0.5, 0.38, description, ha="center", va="center", size=9)
        if index:
            draw_arrow(axes, (index - 0.08, 0.5), (index + 0.08, 0.5))
    axes.set(xlim=(0, len(steps)), ylim=(0, 1))
    axes.set_axis_off()
    return figure


@styled
def head_wiring(cells: int = 4) -> Figure:
    """Three ways to join a row of feature cells to a row of output cells."""
    figure, row = panels(3, 9.3, 2.5)
    titles = (
        "dense\nevery cell sees all, with its own weights",
        "local\neach cell sees itself, with its own weights",
        "convolutional\neach cell sees itself, with shared weights",
    )
    own = [(BLUE, "-"), (ORANGE, "--"), (GREEN, "-."), (VERMILION, ":")]
    for kind, (axes, title) in enumerate(zip(row, titles, strict=True)):
        for cell in range(cells):
            colour, dashes = own[0 if kind == 2 else cell % len(own)]
            for source in range(cells) if kind == 0 else [cell]:
                axes.plot([source, cell], [0.3, 1.3], color=colour, linestyle=dashes, linewidth=2)
            for y in (0, 1.3):
                draw_box(axes, (cell - 0.3, y, cell + 0.3, y + 0.3), color=GREY, fill=True)
        axes.text(-0.4, 0.15, "features", ha="right", va="center", size=9)
        axes.text(-0.4, 1.45, "outputs", ha="right", va="center", size=9)
        axes.set(xlim=(-1.4, cells - 0.4), ylim=(-0.1, 1.7), title=title)
        axes.set_axis_off()
    return figure


@styled
def neurons(layers: Mapping[str, int]) -> Figure:
    """Columns of named units, each wired to all of the next. One unit's wires are bold."""
    figure, (axes,) = panels(1, 2.1 * len(layers), 2.9)
    heights = [[unit - (count - 1) / 2 for unit in range(count)] for count in layers.values()]
    for column, (name, here) in enumerate(zip(layers, heights, strict=True)):
        for start, end in product(heights[column - 1] if column else [], here):
            is_bold = column == 1 and end == here[-1]
            look: dict[str, Any] = (
                {"color": BLUE, "lw": 2} if is_bold else {"color": "#C8C8C8", "lw": 0.8}
            )
            axes.plot([column - 1, column], [start, end], zorder=1 + is_bold, **look)
        axes.scatter([column] * len(here), here, s=230, fc="#E3F1FA", ec=BLUE, zorder=3)
        axes.text(column, -max(layers.values()) / 2, name, ha="center", va="top")
    axes.margins(0.12)
    axes.set_axis_off()
    return figure


@styled
def measured_boxes(
    boxes: Mapping[str, Sequence[float]], lengths: Mapping[str, Sequence[float]]
) -> Figure:
    """Named boxes, and named arrows between two points; both are x1, y1, x2, y2."""
    figure, (axes,) = panels(1, 5.2, 3.1)
    looks = [(BLUE, "-"), (ORANGE, "-"), (GREY, "--")]
    for (name, box), (colour, dashes) in zip(boxes.items(), looks, strict=False):
        draw_box(axes, box, color=colour, linestyle=dashes, linewidth=2, label=name)
        axes.update_datalim([box[:2], box[2:]])
    for name, (x1, y1, x2, y2) in lengths.items():
        draw_arrow(axes, (x1, y1), (x2, y2))
        axes.plot(x1, y1, "o", color=INK, markersize=5)
        place = x1 + 0.4 * (x2 - x1), y1 + 0.4 * (y2 - y1)
        axes.text(*place, name, ha="center", va="center", bbox={"fc": "w", "ec": "none", "pad": 1})
        axes.update_datalim([(x1, y1), (x2, y2)])
    axes.autoscale_view()
    axes.set(aspect=1)
    axes.invert_yaxis()
    axes.set_axis_off()
    figure.legend(loc="outside lower center", ncols=len(boxes))
    return figure


@styled
def receptive_field(layers: Sequence[tuple[int, int]]) -> Figure:
    """In one dimension, all that one cell reads through layers of (kernel, stride), first first."""
    figure, (axes,) = panels(1, 6.4, 0.9 + 0.75 * len(layers))
    counts = [1]  # of the cells that matter, from the input up
    for kernel, stride in reversed(layers):
        counts.insert(0, (counts[0] - 1) * stride + kernel)
    places = [float(index) for index in range(counts[0])]
    axes.scatter(places, [0] * len(places), s=200, marker="s", fc="#E3F1FA", ec=BLUE, zorder=3)
    labels = [f"{counts[0]} pixels"]
    for height, ((kernel, stride), count) in enumerate(zip(layers, counts[1:], strict=True), 1):
        windows = [places[index * stride : index * stride + kernel] for index in range(count)]
        places = [sum(window) / kernel for window in windows]
        for place, window in zip(places, windows, strict=True):
            for source in window:
                axes.plot([source, place], [height - 1, height], color=GREY, linewidth=1)
        axes.scatter(places, [height] * count, s=200, fc="#E3F1FA", ec=BLUE, zorder=3)
        labels.append(f"kernel {kernel}, stride {stride}")
    axes.set(xticks=[], ylim=(-0.3, len(layers) + 0.3))
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
