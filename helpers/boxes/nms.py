"""Non-maximum suppression: of several boxes on one object, keep the best."""

import torch
from torch import Tensor

from helpers.boxes.detections import Detections
from helpers.boxes.geometry import iou


def strips(boxes: Tensor, iou_threshold: float) -> Tensor:
    """(N, 4) -> (N,) numbers upright strips, such that boxes of different strips never compete.

    Two boxes can overlap by more than t only if they still meet once each has lost a share
    t / (1 + t) of its width on either side. A strip ends at each gap between such narrowed boxes.
    """
    left, right = boxes[:, 0], boxes[:, 2]
    margin = (right - left) * (0.99 * iou_threshold / (1 + iou_threshold))  # 0.99: for rounding
    starts, order = (left + margin).sort()
    is_after_gap = starts > (right - margin)[order].cummax(0).values.roll(1)
    return torch.empty_like(order).scatter(0, order, is_after_gap.cumsum(0))


def find_suppressors(detections: Detections, iou_threshold: float) -> Tensor:
    """(N,) for each row, the row that suppresses it. A row that is kept names itself.

    Boxes compete only within their group (one image, one class, one strip of the image), so each
    round can settle the best waiting box of every group at once.
    """
    boxes, groups = detections.boxes, detections.groups().unique(return_inverse=True)[1]
    groups = groups * len(boxes) + strips(boxes, iou_threshold)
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
