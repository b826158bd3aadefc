"""Heads that add a branch to detection: masks, keypoints or an angle. They are not trained here."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from helpers.boxes import Detections, find_suppressors, from_cxcywh, to_cxcywh
from helpers.yolo11.blocks import Conv
from helpers.yolo11.body import Pyramid
from helpers.yolo11.head import (
    DetectHead,
    Maps,
    Raw,
    anchor_points,
    branch,
    by_anchor,
    run_branches,
)

PROTOTYPES = 32


class ExtendedHead(DetectHead):
    """Maps 6 to 8 hold `count` more numbers for each anchor point."""

    def __init__(self, channels: Sequence[int], num_classes: int, count: int) -> None:
        super().__init__(channels, num_classes)
        width = max(channels[0] // 4, count)
        self.extras = nn.ModuleList(branch(c, width, count) for c in channels)

    def forward(self, pyramid: Pyramid) -> Maps:
        return super().forward(pyramid) + run_branches(self.extras, pyramid)


class SegmentHead(ExtendedHead):
    """Draws 32 prototype masks for the whole image, and gives each box a recipe to mix them by."""

    def __init__(self, channels: Sequence[int], num_classes: int) -> None:
        super().__init__(channels, num_classes, PROTOTYPES)
        width = channels[0]
        self.prototypes = nn.Sequential(
            Conv(width, width, 3),
            nn.ConvTranspose2d(width, width, 2, stride=2),
            Conv(width, width, 3),
            Conv(width, PROTOTYPES),
        )

    def forward(self, pyramid: Pyramid) -> Maps:
        """The last map is the prototypes, (N, 32, H / 4, W / 4)."""
        return *super().forward(pyramid), self.prototypes(pyramid[0])

    def predictions(self, maps: Maps) -> Tensor:
        """(N, 4 + classes + 32, A)."""
        return torch.cat([super().predictions(maps), by_anchor(maps[6:9]).mT], dim=1)


class PoseHead(ExtendedHead):
    """Each keypoint is an offset from the anchor point and, with a depth of 3, a visibility."""

    def __init__(
        self, channels: Sequence[int], num_classes: int, shape: tuple[int, int] = (17, 3)
    ) -> None:
        super().__init__(channels, num_classes, math.prod(shape))
        self.shape = shape

    def predictions(self, maps: Maps) -> Tensor:
        """(N, 4 + classes + keypoints x depth, A), with each keypoint's x and y in pixels."""
        points, strides = (each[:, None] for each in anchor_points(maps))
        raw = by_anchor(maps[6:9]).unflatten(2, self.shape)
        places = points + (2 * raw[..., :2] - 0.5) * strides
        keypoints = torch.cat([places, raw[..., 2:].sigmoid()], dim=-1)
        return torch.cat([super().predictions(maps), keypoints.flatten(2).mT], dim=1)


class OrientedHead(ExtendedHead):
    """The four distances are measured along axes that are turned by an angle."""

    def __init__(self, channels: Sequence[int], num_classes: int) -> None:
        super().__init__(channels, num_classes, 1)

    def predictions(self, maps: Maps) -> Tensor:
        """(N, 4 + classes + 1, A). The angle comes last, from -π/4 to 3π/4."""
        raw, angles = Raw.of(maps), (by_anchor(maps[6:9]).sigmoid() - 0.25) * math.pi
        before, after = (self.dfl(raw.bins) * raw.strides).chunk(2, dim=-1)
        centres = raw.points + turned((after - before) / 2, angles)
        return torch.cat([centres, before + after, raw.logits.sigmoid(), angles], dim=-1).mT


def turned(offsets: Tensor, angles: Tensor) -> Tensor:
    """Offsets (..., 2) turned by angles (..., 1) in radians: clockwise, since y points down."""
    (x, y), cos, sin = offsets.chunk(2, dim=-1), angles.cos(), angles.sin()
    return torch.cat([x * cos - y * sin, x * sin + y * cos], dim=-1)


def oriented_corners(cxcywh: Tensor, angles: Tensor) -> Tensor:
    """Boxes (K, 4) and their angles (K, 1) -> their corners (K, 4, 2), in order round each."""
    signs = cxcywh.new_tensor([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    return cxcywh[:, None, :2] + turned(signs * cxcywh[:, None, 2:] / 2, angles[:, None])


def to_masks(coefficients: Tensor, prototypes: Tensor, boxes: Tensor) -> Tensor:
    """Coefficients (K, 32), one image's prototypes (32, h, w), boxes (K, 4) -> (K, 4h, 4w)."""
    mixed = torch.einsum("kp,phw->khw", coefficients, prototypes)
    mixed = functional.interpolate(mixed[:, None], scale_factor=4.0, mode="bilinear")[:, 0]
    ys, xs = (torch.arange(n, device=mixed.device) + 0.5 for n in mixed.shape[1:])
    x1, y1, x2, y2 = boxes[:, :, None, None].unbind(1)
    # The prototypes are shared, so a mix also lights up similar objects elsewhere.
    return (mixed > 0) & (xs >= x1) & (xs < x2) & (ys[:, None] >= y1) & (ys[:, None] < y2)


def pick(
    predictions: Tensor, num_classes: int, conf_threshold: float = 0.25, nms_iou: float = 0.7
) -> tuple[Detections, Tensor]:
    """One image's predictions (4 + classes + extras, A) -> K detections, and extras (K, extras)."""
    cxcywh, scores, extras = predictions.T.tensor_split([4, 4 + num_classes], dim=1)
    anchors, class_ids = torch.where(scores >= conf_threshold)
    found = Detections(from_cxcywh(cxcywh[anchors]), class_ids, scores[anchors, class_ids])
    is_kept = find_suppressors(found, nms_iou) == torch.arange(len(found), device=anchors.device)
    return found[is_kept], extras[anchors[is_kept]]


def gaussian_overlaps(cxcywh: Tensor, angles: Tensor) -> Tensor:
    """ProbIoU (K, K) of oriented boxes (K, 4) and (K, 1), each taken as a Gaussian."""
    axes = turned(torch.diag_embed(cxcywh[:, 2:]), angles[:, None])
    spreads = axes.mT @ axes / 12 + 1e-6 * torch.eye(2, device=axes.device)
    shared, apart = (spreads[:, None] + spreads) / 2, cxcywh[:, None, :2] - cxcywh[:, :2]
    distances = (apart * torch.linalg.solve(shared, apart[..., None])[..., 0]).sum(-1) / 8
    distances += (shared.logdet() - (spreads.logdet()[:, None] + spreads.logdet()) / 2) / 2
    return 1 - (1 - (-distances).exp()).clamp(min=0).sqrt()


def pick_oriented(
    predictions: Tensor, conf_threshold: float = 0.25, nms_iou: float = 0.7
) -> tuple[Detections, Tensor]:
    """As `pick`, with the boxes before they are turned, and their angles (K, 1).

    A box goes if any better one of its class overlaps it too much.
    """
    found, angles = pick(predictions, len(predictions) - 5, conf_threshold, nms_iou=1)
    is_rival = gaussian_overlaps(to_cxcywh(found.boxes), angles) > nms_iou
    is_rival &= found.class_ids[:, None] == found.class_ids
    order = found.scores.argsort(descending=True, stable=True)
    kept = order[~is_rival[order][:, order].triu(1).any(dim=0)]
    return found[kept], angles[kept]
