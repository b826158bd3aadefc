"""From an architecture's name to its detector. A new detector is added here."""

import torch

from helpers.detector import Detector, DetectorSpec
from helpers.errors import VisionError
from helpers.runtime.device import place
from helpers.yolov1 import YOLOv1


def build_detector(spec: DetectorSpec, device: torch.device) -> Detector:
    """A detector with fresh weights, on the device."""
    try:
        detector = YOLOv1(spec)
        place(detector, device)
    except RuntimeError as error:  # torch has no narrower error for a failed allocation on the CPU
        raise VisionError(f"The network cannot be built: {error}") from error
    return detector
