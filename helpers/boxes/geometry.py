"""Areas, overlaps and conversions. Every function broadcasts over leading dimensions."""

import math

import torch
from torch import Tensor

EPSILON = 1e-12


def area(boxes: Tensor) -> Tensor:
    """(..., 4) -> (...). A box whose corners have crossed is empty."""
    size = (boxes[..., 2:] - boxes[..., :2]).clamp(min=0)
    return size[..., 0] * size[..., 1]


def intersection(first: Tensor, second: Tensor) -> Tensor:
    """The area that two boxes share: (..., 4), (..., 4) -> (...)."""
    top_left = torch.maximum(first[..., :2], second[..., :2])
    bottom_right = torch.minimum(first[..., 2:], second[..., 2:])
    return area(torch.cat([top_left, bottom_right], dim=-1))


def iou(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union of each box with its partner: (..., 4), (..., 4) -> (...)."""
    shared = intersection(first, second)
    union = area(first) + area(second) - shared
    return shared / union.clamp(min=EPSILON)  # two empty boxes give 0, not NaN


def pairwise_iou(first: Tensor, second: Tensor) -> Tensor:
    """IoU of each of N boxes with each of M boxes: (N, 4), (M, 4) -> (N, M)."""
    return iou(first[:, None], second[None, :])


def complete_iou(first: Tensor, second: Tensor) -> Tensor:
    """CIoU (..., 4), (..., 4) -> (...): IoU, less for centres apart and for unlike proportions."""
    ours, theirs = to_cxcywh(first), to_cxcywh(second)
    hull = torch.maximum(first[..., 2:], second[..., 2:]) - torch.minimum(
        first[..., :2], second[..., :2]
    )
    apart = (ours[..., :2] - theirs[..., :2]).square().sum(-1) / hull.square().sum(-1).clamp(
        min=EPSILON
    )
    slopes = [torch.atan(box[..., 2] / box[..., 3].clamp(min=1e-7)) for box in (ours, theirs)]
    unlike, overlap = (2 / math.pi * (slopes[0] - slopes[1])) ** 2, iou(first, second)
    weight = (unlike / (1 - overlap + unlike).clamp(min=EPSILON)).detach()  # as in the CIoU paper
    return overlap - apart - weight * unlike


def share_inside(boxes: Tensor, regions: Tensor) -> Tensor:
    """How much of each box lies in its region, from 0 to 1: (..., 4), (..., 4) -> (...)."""
    return intersection(boxes, regions) / area(boxes).clamp(min=EPSILON)


def clip(boxes: Tensor, width: float, height: float) -> Tensor:
    """Cut boxes (..., 4) at the edges of an image."""
    return boxes.clamp(min=0).minimum(boxes.new_tensor([width, height, width, height]))


def to_cxcywh(boxes: Tensor) -> Tensor:
    """Corners (..., 4) -> centre x, centre y, width, height."""
    top_left, bottom_right = boxes[..., :2], boxes[..., 2:]
    return torch.cat([(top_left + bottom_right) / 2, bottom_right - top_left], dim=-1)


def from_cxcywh(cxcywh: Tensor) -> Tensor:
    """Centre x, centre y, width, height (..., 4) -> corners."""
    centre, size = cxcywh[..., :2], cxcywh[..., 2:]
    return torch.cat([centre - size / 2, centre + size / 2], dim=-1)


def to_xywh(boxes: Tensor) -> Tensor:
    """Corners (..., 4) -> left, top, width, height, as COCO files hold them."""
    return torch.cat([boxes[..., :2], boxes[..., 2:] - boxes[..., :2]], dim=-1)


def from_xywh(xywh: Tensor) -> Tensor:
    """Left, top, width, height (..., 4) -> corners."""
    return torch.cat([xywh[..., :2], xywh[..., :2] + xywh[..., 2:]], dim=-1)
