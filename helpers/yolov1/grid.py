"""Between boxes in pixels and numbers in grid cells.

A cell describes a box by four coordinates: x and y, its centre within the cell from 0 to 1,
and the square roots of its width and height as shares of the image.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from helpers.boxes import Detections, clip, from_cxcywh, places, to_cxcywh


@dataclass(frozen=True)
class Grid:
    """S x S cells over a square image. Each predicts C class probabilities and B boxes."""

    size: int = 7
    num_boxes: int = 2
    num_classes: int = 20
    image_size: int = 448

    @property
    def depth(self) -> int:
        """Numbers per cell: C + 5B."""
        return self.num_classes + 5 * self.num_boxes

    def split(self, output: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(..., C + 5B) -> classes (..., C), coordinates (..., B, 4), confidences (..., B)."""
        classes = output[..., : self.num_classes]
        predictors = output[..., self.num_classes :].unflatten(-1, (self.num_boxes, 5))
        return classes, predictors[..., :4], predictors[..., 4]

    def locate(self, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """Boxes (K, 4) in pixels -> their cells (K, 2) as column, row, and coordinates (K, 4)."""
        centres, sizes = (to_cxcywh(boxes) / self.image_size).split(2, dim=-1)
        in_cells = centres * self.size
        cells = in_cells.floor().clamp(0, self.size - 1)  # a centre at 1.0 is in the last cell
        return cells.long(), torch.cat([in_cells - cells, sizes.sqrt()], dim=-1)

    def slots(self, truth: Detections) -> Tensor:
        """(K,) each object's cell, counted row by row and image by image."""
        columns, rows = self.locate(truth.boxes)[0].T
        return (truth.image_ids * self.size + rows) * self.size + columns

    def to_pixels(self, coordinates: Tensor) -> Tensor:
        """Every cell's coordinates (N, S, S, B, 4) -> boxes in pixels, in the same shape."""
        steps = torch.arange(self.size, device=coordinates.device)
        cells = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)  # column, row
        centres = (cells[:, :, None] + coordinates[..., :2]) / self.size
        sizes = coordinates[..., 2:].clamp(min=0).square()
        return from_cxcywh(torch.cat([centres, sizes], dim=-1)) * self.image_size


class Targets(NamedTuple):
    """What each cell of N images should predict. Cells without an object hold zeros."""

    has_object: Tensor  # (N, S, S), 1 or 0
    coordinates: Tensor  # (N, S, S, 4)
    classes: Tensor  # (N, S, S, C), one-hot

    def as_output(self, grid: Grid) -> Tensor:
        """(N, S, S, C + 5B) the output of a perfect network, which uses its first predictor."""
        first = torch.cat([self.classes, self.coordinates, self.has_object[..., None]], dim=-1)
        return torch.nn.functional.pad(first, (0, 5 * (grid.num_boxes - 1)))


def encode(truth: Detections, grid: Grid, num_images: int = 1) -> Targets:
    """Give each object to the cell that holds its centre. A shared cell keeps its largest."""
    truth = truth[truth.areas.argsort(descending=True, stable=True)]
    slots = grid.slots(truth)
    is_first = places(slots) == 0  # in its cell
    slots, winners = slots[is_first], truth[is_first]
    _, coordinates = grid.locate(winners.boxes)

    table = coordinates.new_zeros(num_images * grid.size**2, 5 + grid.num_classes)
    table[slots, 0] = 1
    table[slots, 1:5] = coordinates
    table[slots, 5 + winners.class_ids] = 1
    table = table.unflatten(0, (num_images, grid.size, grid.size))
    return Targets(table[..., 0], table[..., 1:5], table[..., 5:])


def decode(output: Tensor, grid: Grid, conf_threshold: float = 0.0) -> Detections:
    """(N, S, S, C + 5B) -> all B boxes of every cell whose score reaches the threshold."""
    classes, coordinates, confidences = grid.split(output)
    probabilities, class_ids = classes.max(dim=-1)
    # The outputs are linear, so they stray a little outside 0..1.
    scores = confidences.clamp(0, 1) * probabilities.clamp(0, 1)[..., None]  # (N, S, S, B)
    boxes = clip(grid.to_pixels(coordinates), grid.image_size, grid.image_size)
    image, row, column, predictor = torch.where(scores >= conf_threshold)
    return Detections(
        boxes=boxes[image, row, column, predictor],
        class_ids=class_ids[image, row, column],
        scores=scores[image, row, column, predictor],
        image_ids=image,
    )
