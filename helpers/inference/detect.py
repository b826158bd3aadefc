"""From images to boxes."""

from collections.abc import Iterator

import torch
from torch import Tensor

from helpers.boxes import Detections, area, nms, places
from helpers.datasets.labelled import Images, LabelledImages
from helpers.datasets.pixels import as_colour, to_unit_range
from helpers.detector import Detector, Output
from helpers.options import DRAWING_CONFIDENCE
from helpers.runtime.device import device_of, network_dtype, run_network

PIXELS_PER_BATCH = 64 * 112 * 112  # on a CPU, what fits its cache
MORE_ON_A_GPU = 16


def batch_size_for(detector: Detector) -> int:
    factor = 1 if device_of(detector).type == "cpu" else MORE_ON_A_GPU
    return max(1, factor * PIXELS_PER_BATCH // detector.spec.image_size**2)


@torch.no_grad()
def raw_output(detector: Detector, images: Tensor) -> Output:
    """The network's output for images (N, 1 or 3, H, W) of bytes."""
    if detector.training:
        detector.eval()
    device = device_of(detector)
    return run_network(detector, as_colour(to_unit_range(images.to(device), network_dtype(device))))


def candidates(detector: Detector, images: Images, conf_threshold: float = 0.0) -> Detections:
    """The decoded boxes of any number of images, before NMS, on the CPU."""
    return Detections.join(list(candidates_by_batch(detector, images, conf_threshold)))


def candidates_by_batch(
    detector: Detector, images: Images, conf_threshold: float
) -> Iterator[Detections]:
    size = batch_size_for(detector)
    for start in range(0, len(images), size):
        output = raw_output(detector, images[start : start + size])
        found = detector.decode(output, conf_threshold).to("cpu")
        yield found.replace(image_ids=found.image_ids + start)


def detect(
    detector: Detector,
    images: Images,
    conf_threshold: float = DRAWING_CONFIDENCE,
    nms_iou: float | None = None,
) -> Detections:
    """Network, decoding and NMS, for images (N, 1 or 3, H, W) of bytes."""
    tables = []
    for found in candidates_by_batch(detector, images, conf_threshold):
        found = nms(found[area(found.boxes) > 0], detector.nms_iou if nms_iou is None else nms_iou)
        if detector.most_boxes and len(found) > detector.most_boxes:
            found = found[places(found.image_ids) < detector.most_boxes]
        tables.append(found)
    return Detections.join(tables).best_first()


def detect_in(
    detector: Detector, images: LabelledImages, conf_threshold: float, nms_iou: float | None = None
) -> Detections:
    """Detections to score against `images.truth`."""
    with detector.working():
        return images.within_pictures(detect(detector, images.images, conf_threshold, nms_iou))
