"""Opening any file that holds a detector: ours, an official YOLO11, or an export."""

from contextlib import suppress
from pathlib import Path

import torch

from helpers.detector import DetectorSpec
from helpers.errors import VisionError
from helpers.inference.architectures import empty_detector
from helpers.inference.checkpoint import Checkpoint, load_checkpoint, no_hashes
from helpers.inference.exported import load_exported
from helpers.yolo11 import YOLO11
from helpers.yolo11.official import copy_official, open_official


def open_detector(path: Path, device: torch.device) -> Checkpoint:
    if path.suffix.lower() == ".onnx":
        return load_exported(path)
    named_code = []
    # This reads the pickle's instructions and follows none. If it cannot, the file is no model.
    with suppress(Exception), path.open("rb") as file:
        named_code = torch.serialization.get_unsafe_globals_in_checkpoint(file)
    return _load_official(path, named_code, device) if named_code else load_checkpoint(path, device)


def _load_official(path: Path, named_code: list[str], device: torch.device) -> Checkpoint:
    official = open_official(path, named_code)
    spec = DetectorSpec(official.class_names, f"yolo11{official.scale}", official.image_size)  # type: ignore[arg-type]
    detector = empty_detector(spec, device)
    assert isinstance(detector, YOLO11)
    try:
        copy_official(official.model, detector.network)
    except (ValueError, AttributeError) as error:
        raise VisionError(f"{path} is not a standard YOLO11: {error}.") from error
    return Checkpoint(detector.eval(), {}, "real", no_hashes(), epoch=0)
