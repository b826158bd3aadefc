"""Attention, through which each cell of the coarsest map can read any other."""

import torch
from torch import Tensor, nn

from helpers.yolo11.blocks import Conv

VALUE_WIDTH, KEY_WIDTH = 64, 32  # channels per head


class Attention(nn.Module):
    """(N, C, H, W) -> (N, C, H, W), with a head for every 64 channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.heads = channels // VALUE_WIDTH
        self.project = Conv(channels, self.heads * (2 * KEY_WIDTH + VALUE_WIDTH), activate=False)
        self.position = Conv(channels, channels, 3, groups=channels, activate=False)
        self.mix = Conv(channels, channels, activate=False)

    def look(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """How much each cell reads from each (N, heads, HW, HW), and what (N, heads, 64, HW)."""
        per_head = self.project(features).flatten(2).unflatten(1, (self.heads, -1))
        queries, keys, values = per_head.split([KEY_WIDTH, KEY_WIDTH, VALUE_WIDTH], dim=2)
        return ((queries * KEY_WIDTH**-0.5).mT @ keys).softmax(dim=-1), values

    def forward(self, features: Tensor) -> Tensor:
        weights, values = self.look(features)
        read = (values @ weights.mT).reshape(features.shape)
        # Attention alone does not know where a cell lies. A small convolution tells it.
        return self.mix(read + self.position(values.reshape(features.shape)))


class PSABlock(nn.Module):
    """Attention between cells, then a small network within each. Both add to their input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.attention = Attention(channels)
        self.per_cell = nn.Sequential(
            Conv(channels, 2 * channels), Conv(2 * channels, channels, activate=False)
        )

    def forward(self, features: Tensor) -> Tensor:
        features = features + self.attention(features)
        return features + self.per_cell(features)


class C2PSA(nn.Module):
    """Half of the channels go through PSA blocks, and half go round them."""

    def __init__(self, channels: int, count: int = 1) -> None:
        super().__init__()
        self.enter = Conv(channels, channels)
        self.units = nn.Sequential(*(PSABlock(channels // 2) for _ in range(count)))
        self.mix = Conv(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        kept, attended = self.enter(features).chunk(2, dim=1)
        return self.mix(torch.cat([kept, self.units(attended)], 1))
