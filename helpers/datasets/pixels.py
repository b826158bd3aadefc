"""From stored bytes to what a network takes."""

import torch
from torch import Tensor


def to_unit_range(images: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """Bytes -> from 0 to 1."""
    return images.to(dtype).div_(255)


def as_colour(images: Tensor) -> Tensor:
    """(N, 1 or 3, H, W) -> (N, 3, H, W), without a copy."""
    return images.expand(-1, 3, -1, -1)


def backdrop(images: Tensor) -> Tensor:
    """(N, C, H, W) -> (N, C, 1, 1), each image's median colour: padding that is no object."""
    step = max(1, min(images.shape[2:]) // 8)
    samples = images[:, :, ::step, ::step].flatten(2)
    return samples.sort().values[:, :, samples.shape[2] // 2, None, None]
