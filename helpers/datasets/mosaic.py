"""Mosaic augmentation: each training image is a window on a sheet of several."""

import math

import torch
from torch import Tensor

from helpers.boxes import Detections
from helpers.datasets.augment import MAX_COLOUR_FACTOR, recolour, warp_boxes, warp_images
from helpers.runtime.device import send

ZOOMS = (0.3, 1.5)


def tile(images: Tensor, truth: Detections, across: int) -> tuple[Tensor, Detections]:
    """Images (N, C, H, W) -> a sheet (C, across x H, across x W), which repeats them if need be."""
    count, _, height, width = images.shape
    sources = torch.arange(across**2) % count
    rows = images[send(sources, images.device)].unflatten(0, (across, across))
    sheet = rows.permute(2, 0, 3, 1, 4).flatten(3, 4).flatten(1, 2)
    places, objects = torch.where(sources[:, None] == truth.image_ids)
    corners = torch.stack([places % across * width, places // across * height], dim=1)
    return sheet, truth[objects].replace(boxes=truth.boxes[objects] + corners.repeat(1, 2))


def mosaic(images: Tensor, truth: Detections, flip: bool) -> tuple[Tensor, Detections]:
    """As many windows as there are images (N, C, H, W), each with its own zoom and colours."""
    count, _, height, width = images.shape
    across = max(math.ceil(math.sqrt(count)), math.ceil(1 / ZOOMS[0]))
    sheet, on_sheet = tile(images, truth, across)

    shift_x, shift_y, mirror, exposure, saturation = torch.rand(5, count) * 2 - 1
    zoom = torch.empty(count).uniform_(*map(math.log, ZOOMS)).exp()
    scale = across * zoom[:, None].repeat(1, 2)  # the sheet's size, in windows
    shift = torch.stack([shift_x, shift_y], dim=1) * (scale - 1) / 2  # never off its edge
    if flip:
        scale[:, 0] = scale[:, 0].copysign(mirror)
    windows = warp_images(sheet[None], scale, shift, (width, height))
    windows = recolour(windows, MAX_COLOUR_FACTOR**exposure, MAX_COLOUR_FACTOR**saturation)

    copies = on_sheet[torch.arange(len(on_sheet)).repeat(count)]  # every window may see any box
    image_ids = torch.arange(count).repeat_interleave(len(on_sheet))
    copies = copies.replace(boxes=copies.boxes / across, image_ids=image_ids)
    return windows, warp_boxes(copies, scale, shift, width, height)
