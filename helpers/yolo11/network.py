"""Backbone, neck and head, put together."""

from collections.abc import Callable, Sequence

from torch import Tensor, nn

from helpers.yolo11.blocks import Conv
from helpers.yolo11.body import SCALES, DarkFPN, DarkNet
from helpers.yolo11.head import DetectHead, Maps

CLASSIFIER_WIDTH = 1280
HeadMaker = Callable[[Sequence[int], int], DetectHead]


class Network(nn.Module):
    """Images (N, 3, H, W) from 0 to 1, with sides that are multiples of 32 -> the head's maps."""

    def __init__(
        self, scale: str = "n", num_classes: int = 80, head: HeadMaker = DetectHead
    ) -> None:
        super().__init__()
        self.backbone, self.neck = DarkNet(SCALES[scale]), DarkFPN(SCALES[scale])
        self.head = head(self.neck.channels, num_classes)

    def forward(self, images: Tensor) -> Maps:
        return self.head(self.neck(self.backbone(images)))

    def predictions(self, images: Tensor) -> Tensor:
        """(N, 4 + classes + extras, A), as the official model gives in evaluation."""
        return self.head.predictions(self(images))


class Classifier(nn.Module):
    """Images (N, 3, H, W) -> logits (N, classes). It needs no neck, and no SPPF."""

    def __init__(self, scale: str = "n", num_classes: int = 1000) -> None:
        super().__init__()
        self.backbone = DarkNet(SCALES[scale], with_pooling=False)
        self.widen = Conv(SCALES[scale].channels(1024)[0], CLASSIFIER_WIDTH)
        self.linear = nn.Linear(CLASSIFIER_WIDTH, num_classes)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):  # the official classifier keeps torch's own
                module.eps, module.momentum = 1e-5, 0.1

    def forward(self, images: Tensor) -> Tensor:
        return self.linear(self.widen(self.backbone(images)[-1]).mean(dim=(2, 3)))

    def predictions(self, images: Tensor) -> Tensor:
        return self(images).softmax(dim=-1)
