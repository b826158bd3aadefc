"""From an architecture's name to its detector. A new detector is added here."""

from dataclasses import replace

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


def empty_detector(spec: DetectorSpec, device: torch.device) -> Detector:
    """One to load weights into. Opening a file must not disturb a seeded run."""
    with torch.random.fork_rng(devices=[]):
        return build_detector(spec, device)


def outline_of(spec: DetectorSpec) -> Detector:
    """A detector whose tensors have shapes and no contents, which costs nothing."""
    with torch.device("meta") as meta:
        return build_detector(spec, meta)


def copy_weights(source: Detector, target: Detector) -> None:
    """Start from all of `source` that fits. What depends on other classes starts anew."""
    fresh, names = target.state_dict(), target.spec.class_names
    if names != source.spec.class_names:
        # One more class shows which tensors those are.
        larger = outline_of(replace(target.spec, class_names=(*names, ""))).state_dict()
        fresh = {
            name: tensor for name, tensor in fresh.items() if tensor.shape == larger[name].shape
        }
    fitting = {
        name: tensor
        for name, tensor in source.state_dict().items()
        if name in fresh and tensor.shape == fresh[name].shape
    }
    target.load_state_dict(fitting, strict=False)
