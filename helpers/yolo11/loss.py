"""YOLO11's three losses."""

import torch
from torch import Tensor
from torch.nn import functional

from helpers.boxes import Detections, complete_iou
from helpers.yolo11.assigner import assign
from helpers.yolo11.head import BINS, DFL, Raw, to_boxes

GAINS = {"box": 7.5, "class": 0.5, "dfl": 1.5}


def distribution_loss(bins: Tensor, distances: Tensor) -> Tensor:
    """Bins (..., 16), true distances (...) -> (...): cross-entropy with the two nearest bins."""
    distances = distances.clamp(0, BINS - 1.01)
    wanted = (1 - (distances[..., None] - torch.arange(BINS, device=bins.device)).abs()).clamp(
        min=0
    )
    return -(wanted * bins.log_softmax(dim=-1)).sum(dim=-1)


def yolo11_loss(raw: Raw, truth: Detections, dfl: DFL) -> dict[str, Tensor]:
    """The three weighted terms, each divided by the sum of the batch's targets."""
    everywhere = to_boxes(dfl(raw.bins.detach()), raw.points, raw.strides)
    objects, anchors, targets = assign(raw.logits, everywhere, raw.points, truth)
    images, wanted = truth.image_ids[objects], truth.boxes[objects]

    class_targets = torch.zeros_like(raw.logits)  # every other anchor and class is to say 0
    class_targets[images, anchors, truth.class_ids[objects]] = targets
    bins, points, strides = raw.bins[images, anchors], raw.points[anchors], raw.strides[anchors]
    distances = torch.cat([points - wanted[:, :2], wanted[:, 2:] - points], dim=1) / strides
    sums = {
        "box": targets @ (1 - complete_iou(to_boxes(dfl(bins), points, strides), wanted)),
        "class": functional.binary_cross_entropy_with_logits(
            raw.logits, class_targets, reduction="sum"
        ),
        "dfl": targets @ distribution_loss(bins, distances).mean(dim=1),
    }
    return {name: GAINS[name] * total / targets.sum().clamp(min=1) for name, total in sums.items()}
