"""Non-maximum suppression: of several boxes on one object, keep the best."""

import torch
from torch import Tensor

from helpers.boxes.detections import Detections
from helpers.boxes.neighbours import overlapping_pairs


def find_suppressors(detections: Detections, iou_threshold: float) -> Tensor:
    """(N,) for each row, the row that suppresses it. A row that is kept names itself.

    Each round judges all boxes at once, by which were kept in the round before.
    """
    order = detections.scores.argsort(descending=True, stable=True)
    boxes, groups = detections.boxes[order], detections.groups()[order]
    better, worse = overlapping_pairs(boxes, groups, iou_threshold)
    rows = torch.arange(len(order), device=order.device)
    is_kept = torch.ones_like(rows, dtype=torch.bool)
    while True:
        claims = torch.where(is_kept[better], better, worse)  # a suppressed box suppresses nothing
        suppressors = rows.scatter_reduce(0, worse, claims, "amin")  # the best claim on each box
        if is_kept.equal(suppressors == rows):
            return order[suppressors][order.argsort()]  # back in the table's own order
        is_kept = suppressors == rows


def nms(detections: Detections, iou_threshold: float) -> Detections:
    """The rows that no better box of their image and class suppresses, best first."""
    rows = torch.arange(len(detections), device=detections.boxes.device)
    return detections[find_suppressors(detections, iou_threshold) == rows].best_first()
