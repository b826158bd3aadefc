"""Figures of what YOLO11 does at one cell or anchor point."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Polygon
from torch import Tensor

from helpers.plots.scenes import TRUTH_LINE, draw_box, draw_image, zoom
from helpers.plots.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    SKY,
    VERMILION,
    fixed_panels,
    panels,
    styled,
)

SIDE = 2.8  # inches


def _row(titles: list[str], below: float = 0.05) -> tuple[Figure, list]:
    places = [(0.05 + (SIDE + 0.1) * index, below, SIDE, SIDE) for index in range(len(titles))]
    figure, row = fixed_panels((SIDE + 0.1) * len(titles), SIDE + below + 0.3, *places)
    for axes, title in zip(row, titles, strict=True):
        axes.text(0.5, 1.03, title, ha="center", transform=axes.transAxes)
    return figure, row


def _draw_pale(axes: Axes, image: Tensor) -> None:
    """So that dark marks show on it."""
    draw_image(axes, 0.45 + 0.55 * image / 255)


@styled
def attention_map(image: Tensor, weights: Tensor, row: int, column: int) -> Figure:
    """One cell of an image (3, H, W), and how much it reads from every cell (h, w)."""
    figure, (left, right) = _row(["the cell that asks", "how much it reads from each cell"], 0.3)
    key = f"black: 0, white: a weight of {weights.max():.3f}"
    right.text(0.5, -0.08, key, ha="center", size=9, transform=right.transAxes)
    draw_image(left, image)
    step = image.shape[-1] / weights.shape[1]
    right.imshow(weights.numpy(), "gray", vmin=0, extent=(0, image.shape[-1], image.shape[-2], 0))
    right.set_axis_off()
    for axes in (left, right):
        draw_box(
            axes, np.array([column, row, column + 1, row + 1]) * step, color=VERMILION, linewidth=2
        )
    return figure


@styled
def bin_distribution(probabilities: Tensor, expectation: float) -> Figure:
    """One side's 16 bins, and the distance that they stand for."""
    figure, (axes,) = fixed_panels(6.6, 2.9, (0.7, 0.55, 5.7, 2))
    axes.bar(range(len(probabilities)), probabilities.numpy(), color=SKY)
    axes.axvline(expectation, color=VERMILION, linewidth=2)
    axes.text(expectation, 1.04, f"expectation {expectation:.2f}", ha="center")
    axes.set(ylim=(0, 1), xticks=range(0, 16, 3), yticks=[0, 0.5, 1])
    axes.set(xlabel="distance to the side, in strides", ylabel="probability")
    return figure


@styled
def head_extras(mask: Tensor, box: Tensor, keypoints: Tensor, corners: Tensor) -> Figure:
    """A mask (H, W) in its box, keypoints (K, 2), and an oriented box's corners (4, 2)."""
    figure, row = _row(["segment: a mask", "pose: keypoints", "OBB: an angle"])
    for axes, pixels in zip(
        row, (1 - 0.6 * mask.float(), *[mask.float() * 0 + 1] * 2), strict=True
    ):
        draw_image(axes, 0.95 * pixels)
        draw_box(axes, box, color=GREY, linestyle="--")
    anchor = ((box[:2] + box[2:]) / 2).tolist()
    for point in keypoints.tolist():
        row[1].plot(*zip(anchor, point, strict=True), "-o", color=BLUE, markevery=[1], linewidth=1)
    row[2].add_artist(Polygon(corners.numpy(), fill=False, color=BLUE, linewidth=2))
    for axes in row[1:]:
        axes.plot(*anchor, "X", color=VERMILION, markersize=9)
    return figure


@styled
def anchor_choice(
    image: Tensor, box: Tensor, levels: Mapping[str, tuple[Tensor, Tensor, Tensor]]
) -> Figure:
    """For each titled level: its points (A, 2), those in the box (A,), and their targets (A,)."""
    figure, row = _row(list(levels), below=0.4)
    for axes, (points, is_inside, targets) in zip(row, levels.values(), strict=True):
        _draw_pale(axes, image)
        draw_box(axes, box, **TRUTH_LINE)
        axes.scatter(*points[~is_inside].T, s=14, fc=GREY, ec="white", lw=0.6)
        axes.scatter(*points[is_inside].T, s=30, fc=INK, ec="white", lw=0.6)
        axes.scatter(*points[targets > 0].T, s=40 + 160 * targets[targets > 0], fc=ORANGE, ec=INK)
        zoom(axes, box.tolist(), room=4)
    keys = {"anchor point": axes.scatter([], [], s=14, fc=GREY)}
    if any((is_inside & (targets == 0)).any() for _, is_inside, targets in levels.values()):
        keys["candidate, not chosen"] = axes.scatter([], [], s=30, fc=INK)
    keys["chosen: the larger, the higher its target"] = axes.scatter([], [], 60, fc=ORANGE, ec=INK)
    figure.legend(keys.values(), keys, loc="lower center", ncols=len(keys))
    return figure


@styled
def anchor_levels(image: Tensor, points: Tensor, strides: Tensor) -> Figure:
    """An image (3, H, W) under each level's cells, from all points (A, 2) and strides (A, 1)."""
    steps, (height, width) = strides.unique().int().tolist(), image.shape[-2:]
    levels = [points[strides[:, 0] == step] for step in steps]
    figure, row = _row([f"stride {s}: {len(p)} points" for s, p in zip(steps, levels, strict=True)])
    for axes, step, level in zip(row, steps, levels, strict=True):
        _draw_pale(axes, image)
        axes.hlines(range(step, height, step), 0, width, color=GREY, linewidth=0.5)
        axes.vlines(range(step, width, step), 0, height, color=GREY, linewidth=0.5)
        axes.scatter(level[:, 0], level[:, 1], s=step, fc=INK, linewidths=0)
    return figure


@styled
def chosen_points(
    boxes: Tensor, points: Tensor, stages: Mapping[str, Sequence[Mapping[int, str]]]
) -> Figure:
    """Two objects (2, 4) over points (A, 2). A titled stage has, for each, `{point: its label}`."""
    figure, row = panels(len(stages), 4.9 * len(stages), 4.3)
    looks = [(SKY, "o", 380, "-"), (ORANGE, "s", 560, "--")]
    x, y = points.T.numpy()
    for axes, (title, choices) in zip(row, stages.items(), strict=True):
        axes.scatter(x, y, s=8, fc=GREY)
        for index, (colour, marker, size, dashes) in reversed(list(enumerate(looks))):
            draw_box(axes, boxes[index], color=colour, linewidth=2, linestyle=dashes)
            chosen = list(choices[index])
            axes.scatter(x[chosen], y[chosen], size, marker=MarkerStyle(marker), fc=colour)
            for point, label in choices[index].items():
                axes.text(x[point], y[point], label, ha="center", va="center", size=8)
        axes.set(aspect=1, title=title, xlabel="x (pixels)", ylabel="y (pixels)")
        axes.set(xlim=(x.min() - 6, x.max() + 6), ylim=(y.max() + 6, y.min() - 6))
    keys = [axes.scatter([], [], 80, marker=MarkerStyle(m), fc=colour) for colour, m, *_ in looks]
    figure.legend(keys, ["object 0's", "object 1's"], loc="outside lower center", ncols=2)
    return figure
