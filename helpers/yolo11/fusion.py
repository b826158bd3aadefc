"""Folding batch norm into the convolution before it, once training is over."""

import copy
from typing import TypeVar

import torch
from torch import nn

from helpers.yolo11.blocks import Conv

Model = TypeVar("Model", bound=nn.Module)


@torch.no_grad()
def fold(conv: nn.Conv2d, norm: nn.BatchNorm2d) -> None:
    """Change a convolution without a bias so that it alone gives norm(conv(x))."""
    assert norm.running_mean is not None and norm.running_var is not None
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    conv.weight *= gain[:, None, None, None]
    conv.bias = nn.Parameter(norm.bias - gain * norm.running_mean)


def fused(model: Model) -> Model:
    """A copy for prediction, with no batch norm left in it."""
    model = copy.deepcopy(model).eval()
    for block in model.modules():
        if isinstance(block, Conv) and isinstance(block.norm, nn.BatchNorm2d):
            fold(block.conv, block.norm)
            block.norm = nn.Identity()
    return model
