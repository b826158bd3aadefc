"""The loss of the paper's equation 3: four sums of squared errors."""

import torch
from torch import Tensor

from helpers.boxes import iou
from helpers.options import ConfidenceTarget
from helpers.yolov1.grid import Grid, Targets

COORDINATE_WEIGHT = 5.0  # λ_coord
NO_OBJECT_WEIGHT = 0.5  # λ_noobj


@torch.no_grad()
def assign(coordinates: Tensor, targets: Targets, grid: Grid) -> tuple[Tensor, Tensor]:
    """Who is responsible: 1 for the predictor with the best IoU in each object cell, else 0.

    Takes coordinates (N, S, S, B, 4). Returns that mask and the IoUs, both (N, S, S, B).
    """
    wanted = targets.coordinates[..., None, :]
    overlaps = iou(grid.to_pixels(coordinates), grid.to_pixels(wanted))
    best = torch.zeros_like(overlaps).scatter(-1, overlaps.argmax(-1, keepdim=True), 1)
    return best * targets.has_object[..., None], overlaps


def yolo_loss(
    output: Tensor, targets: Targets, grid: Grid, confidence_target: ConfidenceTarget = "one"
) -> dict[str, Tensor]:
    """The four weighted terms for an output (N, S, S, C + 5B), each a mean over the images."""
    classes, coordinates, confidences = grid.split(output)
    responsible, overlaps = assign(coordinates, targets, grid)
    wanted_confidence = overlaps if confidence_target == "iou" else 1.0

    box_errors = (coordinates - targets.coordinates[..., None, :]).square().sum(-1)
    class_errors = (classes - targets.classes).square().sum(-1)
    errors = {
        "box": COORDINATE_WEIGHT * responsible * box_errors,
        "object": responsible * (confidences - wanted_confidence).square(),
        "no_object": NO_OBJECT_WEIGHT * (1 - responsible) * confidences.square(),
        "class": targets.has_object * class_errors,
    }
    return {name: error.sum() / len(output) for name, error in errors.items()}
