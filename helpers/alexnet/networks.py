"""One table of layers, and the same network built from it twice."""

import itertools

import torch
from numpy.random import Generator
from torch import Tensor, nn

from helpers.scratch import Conv2d, Dense, Flatten, Layer, MaxPool, ReLU, Sequential
from helpers.scratch.layers import Array

IMAGE_SIDE = 28
CHANNELS = (32, 64, 128, 256, 256)  # of the five 3 x 3 convolutions
POOLS = ((2, 2), (2, 2), None, None, (3, 2))  # after each: kernel and stride
LAST_MAP_SIDE = 3
HIDDEN = (1024, 512)
CLASSES = 10

Pool = tuple[int, int] | None


def layer_sizes(width: float) -> tuple[list[tuple[int, int, Pool]], list[tuple[int, int]]]:
    """Inputs, outputs and pool of each convolution; then inputs and outputs of each dense layer."""
    channels, hidden = ([max(1, round(n * width)) for n in sizes] for sizes in (CHANNELS, HIDDEN))
    dense = itertools.pairwise([channels[-1] * LAST_MAP_SIDE**2, *hidden, CLASSES])
    return list(zip([1, *channels], channels, POOLS, strict=False)), list(dense)


def numpy_alexnet(random: Generator, width: float = 1.0) -> Sequential:
    """Images (N, 28, 28, 1) -> logits (N, 10)."""
    convolutions, dense = layer_sizes(width)
    layers: list[Layer] = []
    for inputs, outputs, pool in convolutions:
        layers.append(Conv2d(inputs, outputs, 3, random, padding=1))
        layers += [MaxPool(*pool), ReLU()] if pool else [ReLU()]  # either order gives the same
    layers.append(Flatten())
    for inputs, outputs in dense:
        layers += [Dense(inputs, outputs, random), ReLU()]
    return Sequential(layers[:-1])  # the logits get no ReLU


def torch_alexnet(
    width: float = 1.0, batch_norm: bool = False, dropout: float = 0
) -> nn.Sequential:
    """Images (N, 1, 28, 28) -> logits (N, 10). Neither option adds a parameter."""
    convolutions, dense = layer_sizes(width)
    layers: list[nn.Module] = []
    for inputs, outputs, pool in convolutions:
        layers.append(nn.Conv2d(inputs, outputs, 3, padding=1))
        layers += [nn.MaxPool2d(*pool)] if pool else []
        layers += [nn.BatchNorm2d(outputs, affine=False)] if batch_norm else []
        layers.append(nn.ReLU(inplace=True))
    layers.append(nn.Flatten())
    for inputs, outputs in dense:
        layers += [nn.Dropout(dropout)] if dropout else []
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


def to_torch_layout(values: Array) -> Tensor:
    """Our images and filters have their channels last, and PyTorch's have them second."""
    tensor = torch.from_numpy(values)
    return tensor.permute(0, 3, 1, 2) if tensor.ndim == 4 else tensor


@torch.no_grad()
def copy_weights(source: Sequential, target: nn.Module) -> None:
    for ours, theirs in zip(source.parameters, target.parameters(), strict=True):
        theirs.copy_(to_torch_layout(ours.value))
