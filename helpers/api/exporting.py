"""`vision export`: write a detector as ONNX, but only if the file computes the same."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from helpers.datasets.pixels import to_unit_range
from helpers.datasets.scenes import shape_scenes
from helpers.detector import Detector
from helpers.errors import require
from helpers.inference.exported import CPU, compile_graph, import_extra
from helpers.inference.onnx_graph import to_onnx
from helpers.inference.opening import open_detector
from helpers.options import ExportOptions
from helpers.runtime.files import replacing

MOST_BOX_ERROR, MOST_SCORE_ERROR = 0.1, 1e-3  # in pixels, and as a share of the highest score


@dataclass(frozen=True)
class Export:
    path: Path
    box_error: float  # the largest difference from PyTorch, in pixels
    score_error: float

    def __str__(self) -> str:
        return (
            f"Wrote {self.path}. It differs from PyTorch by at most {self.box_error:.1e} pixels "
            f"in a box, and {self.score_error:.1e} of the highest score."
        )


def export(**flags: Any) -> Export:
    """Export a checkpoint. The keywords are the fields of `ExportOptions`."""
    options = ExportOptions(**flags)
    require(
        options.checkpoint.suffix.lower() != ".onnx", f"{options.checkpoint} is exported already."
    )
    checkpoint = open_detector(options.checkpoint, CPU)
    path = options.output or options.checkpoint.with_suffix(".onnx")
    require(path.suffix.lower() == ".onnx", f"--output {path} must end in .onnx.")
    require(
        options.overwrite or not path.exists(), f"{path} exists. Add --overwrite to replace it."
    )
    import_extra("openvino")  # before the slow part
    content = to_onnx(checkpoint)
    result = Export(path, *largest_differences(checkpoint.detector, content))
    require(
        result.box_error <= MOST_BOX_ERROR and result.score_error <= MOST_SCORE_ERROR,
        f"The export differs from PyTorch by {result.box_error:.2g} pixels in a box and "
        f"{result.score_error:.2g} of the highest score, so it was not written.",
    )
    with replacing(path) as file:
        file.write(content)
    return result


@torch.no_grad()
def largest_differences(detector: Detector, content: bytes) -> tuple[float, float]:
    """In boxes and in scores, both in float32, on a batch of another shape than was traced."""
    side, step = detector.spec.image_size, detector.size_step
    images = to_unit_range(shape_scenes(3, "val", side, crowded=True).images[:])
    images = images[:, :, : max(step, side - step)].contiguous()
    network = compile_graph(
        import_extra("openvino").Core().read_model(content), torch.float32, torch.get_num_threads()
    )
    expected = detector.predictions(detector(images))
    errors = (torch.from_numpy(network(images.numpy())[0]) - expected).abs()
    highest = expected[:, 4:].max().clamp(min=1e-9)  # a model of cells scores low on shapes
    return float(errors[:, :4].max()), float(errors[:, 4:].max() / highest)
