"""What every detector offers, so that training and prediction never ask which one they hold."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from helpers.boxes import Detections
from helpers.errors import require
from helpers.options import NMS_IOU, Architecture, ConfidenceTarget

Output = Any  # a tensor or a tuple of tensors, which only its own detector reads


@dataclass(frozen=True)
class DetectorSpec:
    """All that it takes to build a detector again; a checkpoint stores it beside the weights."""

    class_names: tuple[str, ...]
    arch: Architecture = "fast"
    image_size: int = 112
    # The rest shape a YOLOv1.
    width: float = 1.0
    hidden: int = 512
    dropout: float = 0.0
    grid_size: int = 7
    num_boxes: int = 2
    confidence_target: ConfidenceTarget = "one"
    dilations: tuple[int, ...] = ()  # of the extra layers that widen what `fast` sees

    def require_stride(self, stride: int) -> None:
        require(
            self.image_size >= 2 * stride and self.image_size % stride == 0,
            f"--arch {self.arch} shrinks the image {stride} times, so --image-size must be a "
            f"multiple of {stride}, from {2 * stride} up: try "
            f"{max(2, round(self.image_size / stride)) * stride} instead of {self.image_size}.",
        )


class Detector(nn.Module, ABC):
    """A network, a loss and a decode step."""

    nms_iou = NMS_IOU  # unless the user gives another
    most_boxes: int | None = None  # per image, after NMS
    is_exported = False  # then it runs outside torch, and cannot be trained

    def __init__(self, spec: DetectorSpec) -> None:
        super().__init__()
        self.spec = spec
        self.size_step = spec.image_size  # the input's sides are multiples of it: here, a square

    @abstractmethod
    def forward(self, images: Tensor) -> Output:
        """Images (N, 3, H, W) from 0 to 1, at most `image_size` long -> the raw output."""

    @abstractmethod
    def loss(self, output: Output, truth: Detections) -> dict[str, Tensor]:
        """Named terms whose sum is the loss. Processes that share a batch must all call it."""

    @abstractmethod
    def decode(self, output: Output, conf_threshold: float) -> Detections:
        """Every box that scores at least the threshold, in the input's pixels, before NMS."""

    def predictions(self, output: Output) -> Tensor:
        """For export: (N, 4 + classes, boxes), each box as its centre and size, then its scores."""
        raise NotImplementedError(f"{type(self).__name__} cannot be exported.")

    def working(self) -> AbstractContextManager[object]:
        """A context for prediction, with the steps before and after the network."""
        return nullcontext()

    def for_prediction(self) -> "Detector":
        """A detector that gives the same boxes, perhaps sooner, and need not be fit to train."""
        return self
