"""Augmentation: each training image is seen through a random window, in random colours."""

import torch
from torch import Tensor
from torch.nn import functional

from helpers.boxes import Detections, clip, from_cxcywh, share_inside
from helpers.datasets.photos import Size
from helpers.datasets.pixels import backdrop
from helpers.runtime.device import network_dtype, send

MAX_ZOOM = 0.2
MAX_SHIFT = 0.2  # as a share of the image
MAX_COLOUR_FACTOR = 1.5
MIN_VISIBLE = 0.4  # an object with less of its box left in view loses its label


def augment(images: Tensor, truth: Detections, flip: bool) -> tuple[Tensor, Detections]:
    """Zoom, shift, recolour and perhaps mirror images (N, C, H, W): bytes in, 0 to 1 out."""
    size = images.shape[3], images.shape[2]
    zoom, shift = (torch.rand(len(images), 3) * 2 - 1).split([1, 2], dim=1)
    sides = torch.tensor(size) / (1 + MAX_ZOOM * zoom)
    centres = torch.tensor(size) / 2 + MAX_SHIFT * shift * sides
    windows = as_windows(centres, sides, flip)
    return random_colours(warp_images(images, windows, size)), warp_boxes(truth, windows, size)


def as_windows(centres: Tensor, sides: Tensor, flip: bool) -> Tensor:
    """(N, 2) twice -> (N, 4) in whole pixels. With `flip`, half have left and right exchanged."""
    windows = from_cxcywh(torch.cat([centres, sides], dim=1)).round().long()
    is_mirrored = flip & (torch.rand(len(windows), 1) < 0.5)
    return torch.where(is_mirrored, windows[:, [2, 1, 0, 3]], windows)


def warp_images(images: Tensor, windows: Tensor, size: Size) -> Tensor:
    """What each window (N, 4) shows of its image (N, C, H, W) of bytes, scaled to `size`."""
    views, fills = [], backdrop(images).flatten(1)
    for index, (x1, y1, x2, y2) in enumerate(windows.tolist()):
        view = _cut_out(images[index : index + 1], fills[index], min(x1, x2), y1, max(x1, x2), y2)
        # A CPU scales bytes several times faster than floats. A GPU scales only floats.
        view = view if view.is_cpu else view.float()
        skips_pixels = y2 - y1 > 1.5 * size[1]
        view = functional.interpolate(view, size[::-1], mode="bilinear", antialias=skips_pixels)
        views.append(view.flip(3) if x1 > x2 else view)
    return torch.cat(views)


def _cut_out(image: Tensor, fill: Tensor, x1: int, y1: int, x2: int, y2: int) -> Tensor:
    """A part of an image (1, C, H, W), in the colour `fill` (C,) where it sticks out."""
    inside = image[..., max(y1, 0) : max(y2, 0), max(x1, 0) : max(x2, 0)]
    (height, width), top, left = inside.shape[2:], max(-y1, 0), max(-x1, 0)
    if (height, width) == (y2 - y1, x2 - x1):
        return inside
    row = fill.expand(x2 - x1, -1).contiguous()  # rows copy far faster than pixels
    padded = row.expand(1, y2 - y1, -1, -1).contiguous().permute(0, 3, 1, 2)
    padded[..., top : top + height, left : left + width] = inside
    return padded


def warp_boxes(truth: Detections, windows: Tensor, size: Size) -> Detections:
    """Move the boxes as `warp_images` moves the pixels, and drop those that leave the picture."""
    start, end = windows[truth.image_ids, None].chunk(2, dim=-1)
    corners = (truth.boxes.unflatten(1, (2, 2)) - start) * torch.tensor(size) / (end - start)
    boxes = torch.cat([corners.amin(dim=1), corners.amax(dim=1)], dim=1)  # a mirror swaps sides
    clipped = clip(boxes, *size)
    return truth.replace(boxes=clipped)[share_inside(boxes, clipped) >= MIN_VISIBLE]


def random_colours(images: Tensor) -> Tensor:
    """Images (N, C, H, W) from 0 to 255 -> from 0 to 1, in the precision of the network."""
    exposure, saturation = MAX_COLOUR_FACTOR ** (torch.rand(2, len(images)) * 2 - 1)
    return recolour(images.to(network_dtype(images.device)), exposure / 255, saturation)


def recolour(images: Tensor, exposure: Tensor, saturation: Tensor) -> Tensor:
    """Multiply each image's brightness, and its distance from grey, by a factor; both are (N,)."""
    same = torch.eye(images.shape[1])
    to_grey = torch.full_like(same, 1 / len(same))
    mixes = exposure[:, None, None] * torch.lerp(to_grey, same, saturation[:, None, None])
    mixes = mixes.to(images.dtype).expand(-1, -1, 3).contiguous()  # grey comes out in 3 channels
    pixels = images.flatten(2).mT @ send(mixes, images.device)
    return pixels.clamp_(0, 1).mT.unflatten(2, images.shape[2:])


def distort(images: Tensor, strength: float) -> Tensor:
    """Turn, stretch, slant and shift each of the images (N, C, H, W) a little, for a classifier.

    All four come from adding noise to the matrix of the transform that changes nothing.
    """
    transforms = torch.eye(2, 3) + strength * (torch.rand(len(images), 2, 3) * 2 - 1)
    lookup = functional.affine_grid(send(transforms, images.device), list(images.shape), False)
    return functional.grid_sample(images, lookup, align_corners=False)
