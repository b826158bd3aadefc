"""The backbone and the neck, at five scales."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from helpers.yolo11.attention import C2PSA
from helpers.yolo11.blocks import C3K2, SPPF, Conv

STRIDES = (8, 16, 32)
Pyramid = tuple[Tensor, Tensor, Tensor]  # P3, P4 and P5: maps 8, 16 and 32 times smaller


class Scale(NamedTuple):
    depth: float
    width: float
    most_channels: int
    is_deep: bool  # every unit is a C3K, and none a lone bottleneck

    def channels(self, *nominal: int) -> list[int]:
        return [round(min(count, self.most_channels) * self.width) for count in nominal]

    @property
    def units(self) -> int:
        return round(2 * self.depth)


SCALES = {
    "n": Scale(0.5, 0.25, 1024, is_deep=False),
    "s": Scale(0.5, 0.50, 1024, is_deep=False),
    "m": Scale(0.5, 1.00, 512, is_deep=True),
    "l": Scale(1.0, 1.00, 512, is_deep=True),
    "x": Scale(1.0, 1.50, 512, is_deep=True),
}


class DarkNet(nn.Module):
    """The backbone: five halvings of the image, of which the last three are handed on."""

    def __init__(self, scale: Scale, with_pooling: bool = True) -> None:
        super().__init__()
        c64, c128, c256, c512, c1024 = scale.channels(64, 128, 256, 512, 1024)
        units, deep = scale.units, scale.is_deep
        self.to_p3 = nn.Sequential(
            Conv(3, c64, 3, stride=2),
            Conv(c64, c128, 3, stride=2),
            C3K2(c128, c256, units, deep, share=0.25),
            Conv(c256, c256, 3, stride=2),
            C3K2(c256, c512, units, deep, share=0.25),
        )
        self.to_p4 = nn.Sequential(Conv(c512, c512, 3, stride=2), C3K2(c512, c512, units, True))
        self.to_p5 = nn.Sequential(
            Conv(c512, c1024, 3, stride=2),
            C3K2(c1024, c1024, units, True),
            *([SPPF(c1024)] if with_pooling else []),
            C2PSA(c1024, units),
        )

    def forward(self, images: Tensor) -> Pyramid:
        p3 = self.to_p3(images)
        p4 = self.to_p4(p3)
        return p3, p4, self.to_p5(p4)


def doubled(features: Tensor) -> Tensor:
    """Each cell repeated 2 x 2 times."""
    return functional.interpolate(features, scale_factor=2.0, mode="nearest")


class DarkFPN(nn.Module):
    """The neck: meaning flows from the coarse map to the fine one, and then detail flows back."""

    def __init__(self, scale: Scale) -> None:
        super().__init__()
        c256, c512, c1024 = self.channels = scale.channels(256, 512, 1024)
        units, deep = scale.units, scale.is_deep
        self.middle = C3K2(c1024 + c512, c512, units, deep)
        self.out_p3 = C3K2(c512 + c512, c256, units, deep)
        self.halve_p3 = Conv(c256, c256, 3, stride=2)
        self.out_p4 = C3K2(c256 + c512, c512, units, deep)
        self.halve_p4 = Conv(c512, c512, 3, stride=2)
        self.out_p5 = C3K2(c512 + c1024, c1024, units, True)

    def forward(self, pyramid: Pyramid) -> Pyramid:
        p3, p4, p5 = pyramid
        middle = self.middle(torch.cat([doubled(p5), p4], 1))
        p3 = self.out_p3(torch.cat([doubled(middle), p3], 1))
        p4 = self.out_p4(torch.cat([self.halve_p3(p3), middle], 1))
        p5 = self.out_p5(torch.cat([self.halve_p4(p4), p5], 1))
        return p3, p4, p5
