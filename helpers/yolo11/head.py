"""The detection head, and the step from its raw maps to boxes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from helpers.boxes import to_cxcywh
from helpers.yolo11.blocks import Conv
from helpers.yolo11.body import STRIDES, Pyramid

BINS = 16
START_SLOPES = (0.8, 0.4, 0.2)  # of each level's bins: first boxes of 13, 64 and 245 pixels

# Maps (N, H, W, numbers): three of box bins, finest first, three of class logits, then any extras.
Maps = tuple[Tensor, ...]


def anchor_points(maps: Maps, device: torch.device | None = None) -> tuple[Tensor, Tensor]:
    """The centre of every cell of the three levels in pixels (A, 2), and its stride (A, 1)."""
    points, strides = [], []
    for level, stride in zip(maps, STRIDES, strict=False):
        rows, columns = (
            torch.arange(n, device=device or level.device) + 0.5 for n in level.shape[1:3]
        )
        centres = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=-1).flatten(0, 1)
        points.append(centres * stride)
        strides.append(torch.full_like(centres[:, :1], stride))
    return torch.cat(points), torch.cat(strides)


def by_anchor(levels: Maps) -> Tensor:
    """Three maps (N, H, W, numbers) -> (N, A, numbers), row by row and level by level."""
    return torch.cat([level.flatten(1, 2) for level in levels], dim=1)


class Raw(NamedTuple):
    """The head's output, with a row for each of A anchor points."""

    bins: Tensor  # (N, A, 4, 16): left, top, right, bottom
    logits: Tensor  # (N, A, classes)
    points: Tensor  # (A, 2)
    strides: Tensor  # (A, 1)

    @classmethod
    def of(cls, maps: Maps) -> "Raw":
        bins = by_anchor(maps[:3]).unflatten(2, (4, BINS))
        return cls(bins, by_anchor(maps[3:6]), *anchor_points(maps))


class DFL(nn.Module):
    """Logits over 16 bins (..., 16) -> the expected distance (...), in strides."""

    def __init__(self) -> None:
        super().__init__()
        self.distances = nn.Parameter(torch.arange(BINS, dtype=torch.float32), requires_grad=False)

    def forward(self, bins: Tensor) -> Tensor:
        return bins.softmax(dim=-1) @ self.distances


def to_boxes(distances: Tensor, points: Tensor, strides: Tensor) -> Tensor:
    """Distances (..., 4) from anchor points (..., 2) to the sides, in strides -> xyxy in pixels."""
    pixels = distances * strides
    return torch.cat([points - pixels[..., :2], points + pixels[..., 2:]], dim=-1)


def branch(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        Conv(inputs, width, 3), Conv(width, width, 3), nn.Conv2d(width, outputs, 1)
    )


def class_branch(inputs: int, width: int, outputs: int) -> nn.Sequential:
    """As `branch`, but each 3 x 3 is split into a depthwise 3 x 3 and a 1 x 1, which is cheaper."""
    return nn.Sequential(
        nn.Sequential(Conv(inputs, inputs, 3, groups=inputs), Conv(inputs, width)),
        nn.Sequential(Conv(width, width, 3, groups=width), Conv(width, width)),
        nn.Conv2d(width, outputs, 1),
    )


def run_branches(branches: nn.ModuleList, pyramid: Pyramid) -> Maps:
    return tuple(
        each(level).permute(0, 2, 3, 1) for each, level in zip(branches, pyramid, strict=True)
    )


class DetectHead(nn.Module):
    """On each level, one branch says where the box's sides are, and another what is in it."""

    def __init__(self, channels: Sequence[int], num_classes: int) -> None:
        super().__init__()
        box_width = max(4 * BINS, channels[0] // 4)
        class_width = max(channels[0], min(num_classes, 100))
        self.boxes = nn.ModuleList(branch(c, box_width, 4 * BINS) for c in channels)
        self.classes = nn.ModuleList(class_branch(c, class_width, num_classes) for c in channels)
        self.dfl = DFL()
        start_sensibly(self, num_classes)

    def forward(self, pyramid: Pyramid) -> Maps:
        return run_branches(self.boxes, pyramid) + run_branches(self.classes, pyramid)

    def predictions(self, maps: Maps) -> Tensor:
        """(N, 4 + classes, A): centre x, y, width and height in pixels, then the class scores."""
        raw = Raw.of(maps)
        boxes = to_boxes(self.dfl(raw.bins), raw.points, raw.strides)
        return torch.cat([to_cxcywh(boxes), raw.logits.sigmoid()], dim=-1).mT


def start_sensibly(head: DetectHead, num_classes: int) -> None:
    """Expect five objects per level in a 640-pixel image, and small ones on the finest level.

    With equal bins, every first box would be 15 cells wide. It would overlap no small object, and
    the assigner would give that object no target.
    """
    for level, stride in enumerate(STRIDES):
        box_bias, class_bias = (
            head.get_parameter(f"{name}.{level}.2.bias").detach() for name in ("boxes", "classes")
        )
        box_bias.copy_(-START_SLOPES[level] * torch.arange(BINS).repeat(4))
        class_bias.fill_(math.log(5 / num_classes / (640 / stride) ** 2))
