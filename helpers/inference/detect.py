"""From images to boxes."""

import torch
from torch import Tensor

from helpers.boxes import Detections, area, nms, ranks
from helpers.datasets.labelled import Images, LabelledImages
from helpers.datasets.pixels import as_colour, to_unit_range
from helpers.detector import Detector, Output
from helpers.options import DRAWING_CONFIDENCE
from helpers.runtime.device import device_of, network_dtype, run_network

PIXELS_PER_BATCH = 64 * 112 * 112


def batch_size_for(detector: Detector) -> int:
    return max(1, PIXELS_PER_BATCH // detector.spec.image_size**2)


@torch.no_grad()
def raw_output(detector: Detector, images: Tensor) -> Output:
    """The network's output for images (N, 1 or 3, H, W) of bytes."""
    if detector.training:
        detector.eval()
    device = device_of(detector)
    return run_network(detector, as_colour(to_unit_range(images.to(device), network_dtype(device))))


def candidates(detector: Detector, images: Images, conf_threshold: float = 0.0) -> Detections:
    """The decoded boxes of any number of images, before NMS, on the CPU."""
    size, tables = batch_size_for(detector), []
    for start in range(0, len(images), size):
        output = raw_output(detector, images[start : start + size])
        found = detector.decode(output, conf_threshold).to("cpu")
        tables.append(found.replace(image_ids=found.image_ids + start))
    return Detections.join(tables)


def detect(
    detector: Detector,
    images: Images,
    conf_threshold: float = DRAWING_CONFIDENCE,
    nms_iou: float | None = None,
) -> Detections:
    """Network, decoding and NMS, for images (N, 1 or 3, H, W) of bytes."""
    found = candidates(detector, images, conf_threshold)
    found = nms(found[area(found.boxes) > 0], detector.nms_iou if nms_iou is None else nms_iou)
    if detector.most_boxes and len(found) > detector.most_boxes:
        found = found[ranks(found.image_ids, found.scores) < detector.most_boxes]
    return found


def detect_in(
    detector: Detector, images: LabelledImages, conf_threshold: float, nms_iou: float | None = None
) -> Detections:
    """Detections to score against `images.truth`."""
    with detector.working():
        return images.within_pictures(detect(detector, images.images, conf_threshold, nms_iou))
