"""Non-maximum suppression: of several boxes on one object, keep the best."""

import torch
from torch import Tensor

from helpers.boxes.detections import Detections
from helpers.boxes.geometry import iou


def find_suppressors(detections: Detections, iou_threshold: float) -> Tensor:
    """(N,) for each row, the row that suppresses it. A row that is kept names itself.

    Boxes compete only within their group (one image, one class), so each round can settle
    the best waiting box of every group at once.
    """
    boxes, groups = detections.boxes, detections.groups()
    waiting = detections.scores.argsort(descending=True, stable=True)
    waiting = waiting[groups[waiting].argsort(stable=True)]  # group by group, each best first
    suppressors = torch.empty_like(waiting)
    while len(waiting):
        queue = groups[waiting]
        best = waiting[torch.searchsorted(queue, queue)]  # the head of each box's own group
        settled = (waiting == best) | (iou(boxes[waiting], boxes[best]) > iou_threshold)
        suppressors[waiting] = best  # final for the settled, overwritten later for the rest
        waiting = waiting[~settled]
    return suppressors


def nms(detections: Detections, iou_threshold: float) -> Detections:
    """The rows that no better box of their image and class suppresses, best first."""
    rows = torch.arange(len(detections), device=detections.boxes.device)
    return detections[find_suppressors(detections, iou_threshold) == rows].best_first()
