"""Task-aligned assignment: which anchor points learn which object, and how surely."""

from typing import NamedTuple

import torch
from torch import Tensor

from helpers.boxes import Detections, complete_iou, from_cxcywh, ranks, to_cxcywh

ANCHORS_PER_OBJECT = 10
SCORE_POWER, OVERLAP_POWER = 0.5, 6
SMALLEST_REACH = 16  # pixels; a smaller box could lie between the anchor points, and get none


class Assignment(NamedTuple):
    """P pairs of an object and an anchor point of its image."""

    objects: Tensor  # rows of the truth
    anchors: Tensor
    targets: Tensor  # the score that the anchor is to give the object's class


def candidates(boxes: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """Every pair of a box (K, 4) and an anchor point (A, 2) inside it, as two lists of rows."""
    centres, sizes = to_cxcywh(boxes).chunk(2, dim=-1)
    reach = from_cxcywh(torch.cat([centres, sizes.clamp(min=SMALLEST_REACH)], dim=-1))
    (x1, y1, x2, y2), (x, y) = reach[:, :, None].unbind(1), points.T.contiguous()
    objects, anchors = torch.where((x > x1) & (x < x2) & (y > y1) & (y < y2))
    return objects, anchors


def group_maxima(groups: Tensor, values: Tensor, count: int) -> Tensor:
    """(P,) twice -> (P,): the largest value in each one's group. None is negative."""
    return values.new_zeros(count).scatter_reduce(0, groups, values, "amax")[groups]


@torch.no_grad()
def assign(logits: Tensor, boxes: Tensor, points: Tensor, truth: Detections) -> Assignment:
    """From the predicted logits (N, A, classes) and boxes (N, A, 4), and the points (A, 2)."""
    objects, anchors = candidates(truth.boxes, points)
    images, num_slots = truth.image_ids[objects], boxes.shape[:2].numel()
    overlaps = complete_iou(truth.boxes[objects], boxes[images, anchors]).clamp(min=0)
    scores = logits[images, anchors, truth.class_ids[objects]].sigmoid()
    metrics = scores**SCORE_POWER * overlaps**OVERLAP_POWER
    is_chosen = (ranks(objects, metrics) < ANCHORS_PER_OBJECT) & (metrics > 0)

    # An anchor that several objects choose goes to the object that its box fits best.
    slots = images * len(points) + anchors
    is_contested = slots[is_chosen].bincount(minlength=num_slots)[slots] > 1
    is_chosen[is_contested] = ranks(slots[is_contested], overlaps[is_contested]) == 0
    objects, anchors, overlaps, metrics = (
        x[is_chosen] for x in (objects, anchors, overlaps, metrics)
    )

    # An object's best anchor is to score the best overlap, and the others less, in proportion.
    best_overlaps, best_metrics = (
        group_maxima(objects, x, len(truth)) for x in (overlaps, metrics)
    )
    return Assignment(objects, anchors, metrics * best_overlaps / (best_metrics + 1e-9))
