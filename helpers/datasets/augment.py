"""Augmentation, applied to a whole batch at once, boxes included."""

import torch
from torch import Tensor
from torch.nn import functional

from helpers.boxes import Detections, clip, share_inside
from helpers.datasets.pixels import backdrop
from helpers.runtime.device import send

MAX_ZOOM = 0.2
MAX_SHIFT = 0.2  # as a share of the image
MAX_COLOUR_FACTOR = 1.5
MIN_VISIBLE = 0.4  # an object with less of its box left in view loses its label


def augment(images: Tensor, truth: Detections, flip: bool) -> tuple[Tensor, Detections]:
    """Zoom, shift, recolour and perhaps mirror each of the images (N, C, H, W), from 0 to 1."""
    zoom, shift_x, shift_y, mirror, exposure, saturation = torch.rand(6, len(images)) * 2 - 1
    scale = (1 + MAX_ZOOM * zoom)[:, None].repeat(1, 2)
    if flip:
        scale[:, 0] = scale[:, 0].copysign(mirror)  # a mirror is a negative horizontal scale
    shift = MAX_SHIFT * torch.stack([shift_x, shift_y], dim=1)
    height, width = images.shape[2:]
    images = warp_images(images, scale, shift)
    images = recolour(images, MAX_COLOUR_FACTOR**exposure, MAX_COLOUR_FACTOR**saturation)
    return images, warp_boxes(truth, scale, shift, width, height)


def warp_images(
    images: Tensor, scale: Tensor, shift: Tensor, size: tuple[int, int] | None = None
) -> Tensor:
    """Scale each image about its centre, then shift it by a share of its size; both are (N, 2).

    One image (1, C, H, W) serves for all N. `size` is the result's width and height.
    """
    count, (width, height) = len(scale), size or (images.shape[3], images.shape[2])
    images = images.contiguous()  # grid_sample is twice as fast on whole planes
    scale, shift = send(scale, images.device), send(shift, images.device)
    # For each output pixel, where to look in the input, with the image spanning -1..1.
    lookup = images.new_empty(count, 2, height, width)
    for axis, side in enumerate((width, height)):
        centres = (torch.arange(side, device=images.device) * 2 + 1) / side - 1
        source = (centres - 2 * shift[:, axis, None]) / scale[:, axis, None]
        lookup[:, axis] = source.unsqueeze(1 + axis)
    fill = backdrop(images)  # grid_sample pads with zeros, so take the fill out and put it back
    sources = (images - fill).expand(count, -1, -1, -1)
    warped = functional.grid_sample(sources, lookup.permute(0, 2, 3, 1), align_corners=False)
    return warped.add_(fill)


def warp_boxes(
    truth: Detections, scale: Tensor, shift: Tensor, width: int, height: int
) -> Detections:
    """Move the boxes as `warp_images` moves the pixels, and drop those that leave the picture."""
    size = torch.tensor([width, height])
    scale, shift = scale[truth.image_ids, None], shift[truth.image_ids, None]
    corners = (truth.boxes.unflatten(1, (2, 2)) - size / 2) * scale + size * (0.5 + shift)
    boxes = torch.cat([corners.amin(dim=1), corners.amax(dim=1)], dim=1)  # a mirror swaps sides
    clipped = clip(boxes, width, height)
    return truth.replace(boxes=clipped)[share_inside(boxes, clipped) >= MIN_VISIBLE]


def recolour(images: Tensor, exposure: Tensor, saturation: Tensor) -> Tensor:
    """Multiply each image's brightness, and its distance from grey, by a factor; both are (N,)."""
    exposure, saturation = (
        send(f, images.device).view(-1, 1, 1, 1) for f in (exposure, saturation)
    )
    if images.shape[1] == 3:
        images = torch.lerp(images.mean(dim=1, keepdim=True), images, saturation)
    return (images * exposure).clamp_(0, 1)


def distort(images: Tensor, strength: float) -> Tensor:
    """Turn, stretch, slant and shift each of the images (N, C, H, W) a little, for a classifier.

    All four come from adding noise to the matrix of the transform that changes nothing.
    """
    transforms = torch.eye(2, 3) + strength * (torch.rand(len(images), 2, 3) * 2 - 1)
    lookup = functional.affine_grid(send(transforms, images.device), list(images.shape), False)
    return functional.grid_sample(images, lookup, align_corners=False)
