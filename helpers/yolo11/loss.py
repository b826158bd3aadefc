"""YOLO11's three losses."""

import torch
from torch import Tensor
from torch.nn import functional

from helpers.boxes import Detections, complete_iou
from helpers.runtime.distributed import summed
from helpers.yolo11.assigner import Candidates, assign
from helpers.yolo11.head import BINS, DFL, Raw, to_boxes

GAINS = {"box": 7.5, "class": 0.5, "dfl": 1.5}


def distribution_loss(bins: Tensor, distances: Tensor) -> Tensor:
    """Bins (..., 16), true distances (...) -> (...): cross-entropy with the two nearest bins."""
    distances = distances.clamp(0, BINS - 1.01)
    wanted = (1 - (distances[..., None] - torch.arange(BINS, device=bins.device)).abs()).clamp(
        min=0
    )
    return -(wanted * bins.log_softmax(dim=-1)).sum(dim=-1)


def my_share_of_targets(targets: Tensor, num_images: int) -> Tensor:
    """Their sum, at least 1. Processes that share a batch share that sum by their images."""
    total, all_images = summed(torch.stack([targets.sum(), targets.new_full((), num_images)]))
    return total.clamp(min=1) * (num_images / all_images)


def yolo11_loss(raw: Raw, truth: Detections, pairs: Candidates, dfl: DFL) -> dict[str, Tensor]:
    """The three weighted terms, each divided by the sum of the batch's targets."""
    everywhere = to_boxes(dfl(raw.bins.detach()), raw.points, raw.strides)
    objects, anchors, targets = assign(raw.logits, everywhere, truth, pairs)
    images, wanted = truth.image_ids[objects], truth.boxes[objects]

    _, num_anchors, num_classes = raw.logits.shape
    places = (images * num_anchors + anchors) * num_classes + truth.class_ids[objects]
    logits = raw.logits.flatten()
    class_targets = torch.zeros_like(logits).index_add_(0, places, targets)  # the rest are to say 0
    bins, points, strides = raw.bins[images, anchors], raw.points[anchors], raw.strides[anchors]
    distances = torch.cat([points - wanted[:, :2], wanted[:, 2:] - points], dim=1) / strides
    sums = {
        "box": targets @ (1 - complete_iou(to_boxes(dfl(bins), points, strides), wanted)),
        "class": functional.binary_cross_entropy_with_logits(
            logits, class_targets, reduction="sum"
        ),
        "dfl": targets @ distribution_loss(bins, distances).mean(dim=1),
    }
    divisor = my_share_of_targets(targets, len(raw.logits))
    return {name: GAINS[name] * total / divisor for name, total in sums.items()}
