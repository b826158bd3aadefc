"""What every detector offers, so that training and prediction never ask which one they hold."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import Tensor, nn

from helpers.boxes import Detections
from helpers.options import Architecture, ConfidenceTarget


@dataclass(frozen=True)
class DetectorSpec:
    """All that it takes to build a detector again; a checkpoint stores it beside the weights."""

    class_names: tuple[str, ...]
    arch: Architecture = "fast"
    image_size: int = 112
    width: float = 1.0
    hidden: int = 512
    dropout: float = 0.0
    grid_size: int = 7
    num_boxes: int = 2
    confidence_target: ConfidenceTarget = "one"
    dilations: tuple[int, ...] = ()  # of the extra layers that widen what `fast` sees


class Detector(nn.Module, ABC):
    """A network, a loss and a decode step."""

    def __init__(self, spec: DetectorSpec) -> None:
        super().__init__()
        self.spec = spec

    @abstractmethod
    def forward(self, images: Tensor) -> Tensor:
        """Images (N, 3, image_size, image_size) from 0 to 1 -> the network's raw output."""

    @abstractmethod
    def loss(self, output: Tensor, truth: Detections) -> dict[str, Tensor]:
        """Named terms whose sum is the loss per image."""

    @abstractmethod
    def decode(self, output: Tensor, conf_threshold: float) -> Detections:
        """Every box that scores at least the threshold, in the input's pixels, before NMS."""
