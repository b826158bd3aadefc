"""From an architecture's name to its detector. A new detector is added here."""

import torch

from helpers.detector import Detector, DetectorSpec
from helpers.errors import VisionError
from helpers.runtime.device import place
from helpers.yolo11 import YOLO11
from helpers.yolov1 import YOLOv1


def build_detector(spec: DetectorSpec, device: torch.device) -> Detector:
    """A detector with fresh weights, on the device."""
    try:
        detector = YOLO11(spec) if spec.arch.startswith("yolo11") else YOLOv1(spec)
        place(detector, device)
    except RuntimeError as error:  # torch has no narrower error for a failed allocation on the CPU
        raise VisionError(f"The network cannot be built: {error}") from error
    return detector


def copy_weights(source: Detector, target: Detector) -> None:
    """Start from all of `source` that fits. What depends on the number of classes starts anew."""
    fresh = target.state_dict()
    fitting = {
        name: tensor
        for name, tensor in source.state_dict().items()
        if name in fresh and tensor.shape == fresh[name].shape
    }
    target.load_state_dict(fresh | fitting)
