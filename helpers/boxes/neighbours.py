"""Finding the boxes that overlap, without comparing each with every other."""

import torch
from torch import Tensor

from helpers.boxes.geometry import EPSILON, iou
from helpers.boxes.ranking import spans

STEPS = 4096  # along each axis; whole numbers let one sort go by group, band and place


def overlapping_pairs(boxes: Tensor, groups: Tensor, iou_threshold: float) -> tuple[Tensor, Tensor]:
    """Rows of boxes (N, 4) of one group whose IoU is above the threshold, the lower row first.

    A pair may be listed more than once.
    """
    first, second = _near_pairs(_cores(boxes.detach(), iou_threshold), groups)
    overlaps = iou(boxes.index_select(0, first), boxes.index_select(0, second))
    (rivals,) = torch.where(overlaps > iou_threshold)
    first, second = first[rivals], second[rivals]
    return first.minimum(second), first.maximum(second)


def _cores(boxes: Tensor, iou_threshold: float) -> Tensor:
    """(N, 4) in whole steps. Boxes overlap by more than t only if their cores meet.

    A core is what is left when a box loses t / (1 + t) of its size on every side.
    """
    boxes = boxes.nan_to_num(0, 0, 0)
    if len(boxes):
        low, high = boxes.aminmax()
        boxes = (boxes - low) * ((STEPS - 1) / (high - low).clamp(min=EPSILON))
    starts, ends = boxes[:, :2], boxes[:, 2:].maximum(boxes[:, :2])
    margins = (ends - starts) * (0.99 * iou_threshold / (1 + iou_threshold))  # 0.99: for rounding
    return torch.cat([starts + margins, ends - margins], dim=1).long()


def _near_pairs(cores: Tensor, groups: Tensor) -> tuple[Tensor, Tensor]:
    """Cut each group into level bands, and sweep each band from left to right."""
    left, top, right, bottom = cores.T
    band_height = int((bottom - top).sum()) // max(1, len(cores)) + 1
    rows, bands = spans(top // band_height, bottom // band_height + 1)
    origins = (groups.unique(return_inverse=True)[1][rows] * STEPS + bands) * STEPS
    starts, order = (origins + left[rows]).sort()
    ends = torch.searchsorted(starts, (origins + right[rows])[order], right=True)
    first, second = spans(torch.arange(1, len(rows) + 1, device=rows.device), ends)
    return rows[order].index_select(0, first), rows[order].index_select(0, second)
