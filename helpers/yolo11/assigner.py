"""Task-aligned assignment: which anchor points learn which object, and how surely."""

from typing import NamedTuple

import torch
from torch import Tensor

from helpers.boxes import Detections, complete_iou, from_cxcywh, ranks, to_cxcywh

ANCHORS_PER_OBJECT = 10
SCORE_POWER, OVERLAP_POWER = 0.5, 6
SMALLEST_REACH = 16  # pixels; a smaller box could lie between the anchor points, and get none

Candidates = tuple[Tensor, Tensor]  # rows of the truth, and anchors


class Assignment(NamedTuple):
    """P pairs of an object and an anchor point of its image. A target of 0 means not chosen."""

    objects: Tensor  # rows of the truth
    anchors: Tensor
    targets: Tensor  # the score that the anchor is to give the object's class


def candidates(boxes: Tensor, points: Tensor) -> Candidates:
    """Every pair of a box (K, 4) and an anchor point (A, 2) inside it, as two lists of rows."""
    centres, sizes = to_cxcywh(boxes).chunk(2, dim=-1)
    reach = from_cxcywh(torch.cat([centres, sizes.clamp(min=SMALLEST_REACH)], dim=-1))
    (x1, y1, x2, y2), (x, y) = reach[:, :, None].unbind(1), points.T.contiguous()
    objects, anchors = torch.where((x > x1) & (x < x2) & (y > y1) & (y < y2))
    return objects, anchors


def group_maxima(groups: Tensor, values: Tensor, count: int) -> Tensor:
    """(P,) twice -> (P,): the largest value in each one's group. None is negative."""
    return values.new_zeros(count).scatter_reduce(0, groups, values, "amax")[groups]


def is_group_best(groups: Tensor, values: Tensor, count: int) -> Tensor:
    """(P,) twice -> (P,): true for the first of the largest values in each group."""
    countdown = torch.arange(len(groups), 0, -1, dtype=values.dtype, device=groups.device)
    claims = countdown * (values == group_maxima(groups, values, count))
    return claims == group_maxima(groups, claims, count)


@torch.no_grad()
def assign(logits: Tensor, boxes: Tensor, truth: Detections, pairs: Candidates) -> Assignment:
    """From the predicted logits (N, A, classes) and boxes (N, A, 4), and the candidates."""
    (objects, anchors), num_slots = pairs, boxes.shape[:2].numel()
    images = truth.image_ids[objects]
    overlaps = complete_iou(truth.boxes[objects], boxes[images, anchors]).clamp(min=0)
    scores = logits[images, anchors, truth.class_ids[objects]].sigmoid()
    metrics = scores**SCORE_POWER * overlaps**OVERLAP_POWER
    is_chosen = (ranks(objects, metrics) < ANCHORS_PER_OBJECT) & (metrics > 0)

    # An anchor that several objects choose goes to the one, of all around it, that it fits best.
    slots = images * boxes.shape[1] + anchors
    is_contested = slots.new_zeros(num_slots).index_add(0, slots, is_chosen.long())[slots] > 1
    is_chosen = torch.where(is_contested, is_group_best(slots, overlaps, num_slots), is_chosen)

    # The chosen come first. Keeping just those would make a GPU stop to say how many they are.
    rows = is_chosen.byte().argsort(descending=True, stable=True)[: ANCHORS_PER_OBJECT * len(truth)]
    objects, is_chosen = objects[rows], is_chosen[rows]
    overlaps, metrics = overlaps[rows] * is_chosen, metrics[rows] * is_chosen

    # An object's best anchor is to score the best overlap, and the others less, in proportion.
    best_overlap, best_metric = (group_maxima(objects, x, len(truth)) for x in (overlaps, metrics))
    return Assignment(objects, anchors[rows], metrics * best_overlap / (best_metric + 1e-9))
