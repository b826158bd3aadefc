"""The convolutional blocks. Each maps (N, inputs, H, W) to (N, outputs, H / stride, W / stride)."""

import torch
from torch import Tensor, nn


def same_padding(kernel: int, dilation: int = 1) -> int:
    """The border with which a convolution of stride 1 keeps the map's size."""
    return dilation * (kernel - 1) // 2


class Conv(nn.Module):
    """Convolution, batch norm, SiLU. With `groups` equal to the channels, it is depthwise."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        groups: int = 1,
        dilation: int = 1,
        activate: bool = True,
    ) -> None:
        super().__init__()
        padding = same_padding(kernel, dilation)
        # No bias: batch norm would subtract it again.
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs, eps=1e-3, momentum=0.03)
        self.activation: nn.Module = nn.SiLU() if activate else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return self.activation(self.norm(self.conv(features)))


class Bottleneck(nn.Module):
    """Two 3 x 3 Convs, whose result is added to the input."""

    def __init__(self, channels: int, middle: int) -> None:
        super().__init__()
        self.narrow, self.widen = Conv(channels, middle, 3), Conv(middle, channels, 3)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.widen(self.narrow(features))


class C3K(nn.Module):
    """Half of the channels go through two bottlenecks, and half go round them."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = channels // 2
        self.enter, self.bypass = Conv(channels, half), Conv(channels, half)
        self.units = nn.Sequential(Bottleneck(half, half), Bottleneck(half, half))
        self.mix = Conv(2 * half, channels)

    def forward(self, features: Tensor) -> Tensor:
        return self.mix(torch.cat([self.units(self.enter(features)), self.bypass(features)], 1))


class C3K2(nn.Module):
    """Split in two, send one part down a chain of units, and mix all that was on the way."""

    def __init__(
        self, inputs: int, outputs: int, count: int = 1, deep: bool = False, share: float = 0.5
    ) -> None:
        super().__init__()
        part = int(outputs * share)
        self.enter = Conv(inputs, 2 * part)
        self.units = nn.ModuleList(
            C3K(part) if deep else Bottleneck(part, part // 2) for _ in range(count)
        )
        self.mix = Conv((2 + count) * part, outputs)

    def forward(self, features: Tensor) -> Tensor:
        parts = list(self.enter(features).chunk(2, dim=1))
        for unit in self.units:
            parts.append(unit(parts[-1]))
        return self.mix(torch.cat(parts, 1))


class SPPF(nn.Module):
    """Each cell, beside the largest values within 5, 9 and 13 cells across."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.enter = Conv(channels, channels // 2)
        self.pool = nn.MaxPool2d(5, stride=1, padding=2)
        self.mix = Conv(2 * channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        parts = [self.enter(features)]
        for _ in range(3):
            parts.append(self.pool(parts[-1]))
        return self.mix(torch.cat(parts, 1))
