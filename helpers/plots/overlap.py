"""Figures for boxes, IoU and NMS."""

from collections.abc import Sequence

import torch
from matplotlib.figure import Figure
from torch import Tensor

from helpers.boxes import Detections, area, intersection, iou, to_cxcywh, to_xywh
from helpers.plots.diagrams import draw_arrow
from helpers.plots.scenes import draw_box, draw_image
from helpers.plots.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PINK,
    SKY,
    VERMILION,
    fixed_panels,
    panels,
    styled,
)

LETTERS = "ABCDEFGHIJKL"
MOST_LISTED = len(LETTERS)
KEPT_COLOURS = [SKY, ORANGE, GREEN, PINK, VERMILION, "#5B8DEF", "#B08050", "#9C8CFF", GREY]
KEPT_COLOURS += ["#A8A000", "#3FB8B8", "#FF7F96"]  # all show on a pale ground, and carry black text


@styled
def conventions(box: Tensor, size: int) -> Figure:
    """One box (4,) in a square image, written in three ways."""
    x1, y1, x2, y2 = box.tolist()
    middle = (x1 + x2) / 2, (y1 + y2) / 2
    ways = {
        "xyxy: two corners": (box, [(x1, y1), (x2, y2)]),
        "xywh: corner and size": (to_xywh(box), [(x1, y1)]),
        "cxcywh: centre and size": (to_cxcywh(box), [middle]),
    }
    figure, row = panels(3, 9, 3.4)
    for axes, (name, (numbers, points)) in zip(row, ways.items(), strict=True):
        draw_box(axes, box, color=BLUE, linewidth=2)
        axes.plot(*zip(*points, strict=True), "o", color=ORANGE, markersize=9, markeredgecolor=INK)
        if len(points) == 1:
            draw_arrow(axes, (x1, y2 + 5), (x2, y2 + 5), "<->")
            draw_arrow(axes, (x2 + 5, y1), (x2 + 5, y2), "<->")
            axes.text(middle[0], y2 + 8, "w", ha="center", va="top")
            axes.text(x2 + 8, middle[1], "h", va="center")
        title = f"{name}\n({', '.join(f'{number:g}' for number in numbers.tolist())})"
        axes.set(xlim=(0, size), ylim=(size, 0), aspect=1, title=title)
        if points == [middle]:
            shares = ", ".join(f"{number / size:.2f}" for number in numbers.tolist())
            axes.text(size / 2, 0.96 * size, f"divided by {size}:\n({shares})", ha="center", size=9)
        axes.set(xlabel="x (pixels)", ylabel="y (pixels)")
        axes.spines[:].set_visible(True)
    return figure


@styled
def two_boxes(first: Tensor, second: Tensor, size: int = 112) -> Figure:
    """Two boxes (4,), the area that they share, and the sum that gives their IoU."""
    figure, (axes,) = fixed_panels(6.6, 3.6, (0.7, 0.5, 3, 3))
    for box, colour, name in ((first, BLUE, "A"), (second, ORANGE, "B")):
        draw_box(axes, box, color=colour, fill=True, alpha=0.2)
        draw_box(axes, box, color=colour, linewidth=2)
        corner = box[:2] + 2 if name == "A" else box[2:] - torch.tensor([6, 8])
        axes.text(float(corner[0]), float(corner[1]), name, va="top", weight="bold", clip_on=True)
    shared = float(intersection(first, second))
    if shared:
        corners = torch.cat([first[:2].maximum(second[:2]), first[2:].minimum(second[2:])])
        draw_box(axes, corners, color=GREEN, hatch="////")
    union = float(area(first) + area(second)) - shared
    sums = {"area of A": area(first), "area of B": area(second), "intersection": shared}
    lines = [f"{name:<13}{value:>7,.0f}" for name, value in (sums | {"union": union}).items()]
    figure.text(0.62, 0.55, "\n".join(lines), family="monospace", linespacing=1.6)
    figure.text(0.62, 0.4, f"IoU = {iou(first, second):.3f}", size=16, weight="bold")
    axes.set(xlim=(0, size), ylim=(size, 0), xlabel="x (pixels)", ylabel="y (pixels)")
    axes.spines[:].set_visible(True)
    return figure


@styled
def suppression(
    image: Tensor, found: Detections, suppressors: Tensor, class_names: Sequence[str]
) -> Figure:
    """Who suppressed whom, for one image's boxes sorted best first and their suppressors (N,)."""
    figure, (before, after) = fixed_panels(10.2, 3.4, (0.05, 0.05, 3, 3), (3.15, 0.05, 3, 3))
    kept = (suppressors == torch.arange(len(found))).nonzero().flatten().tolist()
    overlaps = iou(found.boxes, found.boxes[suppressors]).tolist()
    draw_image(before, image)
    draw_image(after, image)
    for rank, row in reversed(list(enumerate(kept))):
        colour, box = KEPT_COLOURS[rank % MOST_LISTED], found.boxes[row]
        losers = [
            other for other in (suppressors == row).nonzero().flatten().tolist() if other != row
        ]
        for other in losers:
            draw_box(before, found.boxes[other], color=colour, linewidth=1.1, linestyle="--")
        for axes in (before, after):
            draw_box(axes, box, color=colour, linewidth=2 if rank < MOST_LISTED else 0.6)
        if rank >= MOST_LISTED:
            continue
        for axes in (before, after):  # inside its corner, so that it lies on no neighbour
            frame = {"fc": colour, "ec": "none", "pad": 0.8}
            axes.text(float(box[0]), float(box[1]), LETTERS[rank], va="top", size=8, bbox=frame)
        name = f"{LETTERS[rank]}  {class_names[int(found.class_ids[row])]} {found.scores[row]:.2f}"
        y = 0.83 - 0.064 * rank
        figure.text(0.615, y, name, size=8.5, bbox={"fc": colour, "ec": INK, "lw": 0.3, "pad": 1.5})
        removed = [f"{found.scores[other]:.2f} (IoU {overlaps[other]:.2f})" for other in losers[:2]]
        removed += [f"{len(losers) - 2} more"] if len(losers) > 2 else []
        figure.text(0.73, y, ", ".join(removed), size=8.5)
    if len(kept) > MOST_LISTED:
        figure.text(0.615, 0.04, f"and {len(kept) - MOST_LISTED} more", size=8.5)
    figure.text(0.152, 0.93, f"{len(found)} boxes in (dashed: suppressed)", ha="center")
    figure.text(0.456, 0.93, f"{len(kept)} boxes out", ha="center")
    figure.text(0.615, 0.93, "kept box")
    figure.text(0.73, 0.93, "scores of the boxes it suppressed")
    return figure
