"""Three networks from an image (N, 3, H, H) to a grid (N, S, S, C + 5B)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from helpers.detector import DetectorSpec
from helpers.yolov1.grid import Grid

LEAK = 0.1
CLASS_START = 0.6
FAST_RECEPTIVE_FIELD = 108


class Conv(NamedTuple):
    channels: int
    kernel: int
    stride: int = 1


POOL = Conv(0, 2, 2)  # stands for a 2 x 2 max-pool

# fmt: off
LAYERS = {
    "yolov1": [
        Conv(64, 7, 2), POOL,
        Conv(192, 3), POOL,
        Conv(128, 1), Conv(256, 3), Conv(256, 1), Conv(512, 3), POOL,
        *4 * [Conv(256, 1), Conv(512, 3)], Conv(512, 1), Conv(1024, 3), POOL,
        *2 * [Conv(512, 1), Conv(1024, 3)], Conv(1024, 3), Conv(1024, 3, 2),
        Conv(1024, 3), Conv(1024, 3),
    ],
    "small": [
        Conv(32, 3), POOL, Conv(64, 3), POOL, Conv(128, 3), POOL, Conv(256, 3), POOL,
        Conv(256, 3), Conv(256, 3),
    ],
    "fast": [
        Conv(32, 4, 4),  # shrink at once: work on the full-size image costs the most
        Conv(64, 3, 2), Conv(64, 3),
        Conv(128, 3, 2), Conv(128, 3), Conv(128, 3),
    ],
}
# fmt: on


def conv_block(in_channels: int, out_channels: int, kernel: int, stride: int) -> nn.Sequential:
    """Convolution, batch norm, leaky ReLU. The output is `stride` times smaller than the input."""
    padding = 0 if kernel == stride else kernel // 2  # tiles that do not overlap need none
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(out_channels),
        nn.LeakyReLU(LEAK, inplace=True),
    )


def start_sensibly(layer: nn.Linear | nn.Conv2d, grid: Grid) -> nn.Module:
    """Start an output layer near "no object", with a centred box of its own size per predictor.

    The sizes run from a quarter of the image to all of it. Predictors that start alike tend to
    take turns at being responsible, and then neither becomes confident.
    """
    assert layer.bias is not None
    weights = layer.weight.detach().view(-1, grid.depth, layer.weight[0].numel())  # by cell
    weights[:, grid.num_classes :] *= 0.1
    # Cells that start out agreeing on the classes all teach the backbone the same thing.
    weights[:, : grid.num_classes] = CLASS_START * weights[0, : grid.num_classes]
    _, coordinates, _ = grid.split(layer.bias.detach().zero_().view(-1, grid.depth))
    coordinates[..., :2] = 0.5
    coordinates[..., 2:] = torch.linspace(0.5, 1, grid.num_boxes)[:, None]
    return layer


class DenseHead(nn.Sequential):
    """The paper's head: every output has its own weights, and sees the whole feature map."""

    def __init__(self, inputs: int, hidden: int, dropout: float, grid: Grid) -> None:
        super().__init__(
            nn.Flatten(),
            nn.Linear(inputs, hidden),
            nn.LeakyReLU(LEAK),
            nn.Dropout(dropout),
            start_sensibly(nn.Linear(hidden, grid.size * grid.size * grid.depth), grid),
            nn.Unflatten(1, (grid.size, grid.size, grid.depth)),
        )


class ConvHead(nn.Module):
    """One small set of weights, used at every cell: (N, channels, S, S) -> (N, S, S, C + 5B)."""

    def __init__(self, channels: int, dropout: float, grid: Grid) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.predict = start_sensibly(nn.Conv2d(channels, grid.depth, kernel_size=1), grid)

    def forward(self, features: Tensor) -> Tensor:
        return self.predict(self.dropout(features)).permute(0, 2, 3, 1)


class Widen(nn.Sequential):
    """Adds what a 3 x 3 kernel sees when its taps lie `dilation` cells apart."""

    def __init__(self, channels: int, dilation: int) -> None:
        spread = nn.Conv2d(channels, channels, 3, padding=dilation, dilation=dilation, bias=False)
        super().__init__(spread, nn.BatchNorm2d(channels), nn.LeakyReLU(LEAK, inplace=True))

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class Resample(nn.AdaptiveAvgPool2d):
    def forward(self, input: Tensor) -> Tensor:
        if input.is_mps:  # Apple's GPUs pool only to sizes that divide
            return super().forward(input.cpu()).to(input.device)
        return super().forward(input)


def dilations_to_see(pixels: int) -> tuple[int, ...]:
    """The `Widen` layers with which a cell of `fast` sees that far across."""
    dilations: list[int] = []
    while FAST_RECEPTIVE_FIELD + 2 * total_stride("fast") * sum(dilations) < pixels:
        dilations.append(2 ** (len(dilations) + 1))
    return tuple(dilations)


def total_stride(arch: str) -> int:
    """How many pixels of the image lie between two neighbours in the last feature map."""
    return math.prod(layer.stride for layer in LAYERS[arch])


def build_backbone(spec: DetectorSpec) -> tuple[nn.Sequential, int]:
    """The convolutional layers, and the number of channels that they end with."""
    spec.require_stride(total_stride(spec.arch))
    backbone, channels = nn.Sequential(), 3
    for layer in LAYERS[spec.arch]:
        if layer == POOL:
            backbone.append(nn.MaxPool2d(2))
        else:
            scaled = max(1, round(layer.channels * spec.width))
            backbone.append(conv_block(channels, scaled, layer.kernel, layer.stride))
            channels = scaled
    return backbone, channels


def build_network(spec: DetectorSpec, grid: Grid) -> tuple[nn.Sequential, nn.Module]:
    """The backbone and the head."""
    backbone, channels = build_backbone(spec)
    map_size = spec.image_size // total_stride(spec.arch)
    if spec.arch != "fast":
        return backbone, DenseHead(channels * map_size**2, spec.hidden, spec.dropout, grid)
    if map_size != grid.size:  # resample ahead of the last halving, so that it ends on the grid
        last_halving = max(i for i, layer in enumerate(LAYERS["fast"]) if layer.stride == 2)
        backbone.insert(last_halving, Resample(2 * grid.size))
    backbone.extend(Widen(channels, dilation) for dilation in spec.dilations)
    return backbone, ConvHead(channels, spec.dropout, grid)
