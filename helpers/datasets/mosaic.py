"""Mosaic augmentation: each training image is a window on a sheet of several."""

import math

import torch
from torch import Tensor

from helpers.boxes import Detections
from helpers.datasets.augment import as_windows, random_colours, warp_boxes, warp_images
from helpers.runtime.device import send

ZOOMS = (0.3, 1.5)


def tile(images: Tensor, truth: Detections, across: int) -> tuple[Tensor, Detections]:
    """Images (N, C, H, W) -> a sheet (C, across x H, across x W), which repeats them if need be."""
    count, _, height, width = images.shape
    sources = torch.arange(across**2) % count
    rows = images.permute(0, 2, 3, 1).index_select(0, send(sources, images.device))
    sheet = rows.unflatten(0, (across, across)).transpose(1, 2).flatten(0, 1).flatten(1, 2)
    places, objects = torch.where(sources[:, None] == truth.image_ids)
    corners = torch.stack([places % across * width, places // across * height], dim=1)
    return sheet.permute(2, 0, 1), truth[objects].replace(
        boxes=truth.boxes[objects] + corners.repeat(1, 2)
    )


def mosaic(images: Tensor, truth: Detections, flip: bool) -> tuple[Tensor, Detections]:
    """As `augment`, but all N windows look at one sheet of the images (N, C, H, W)."""
    count, size = len(images), (images.shape[3], images.shape[2])
    across = max(math.ceil(math.sqrt(count)), math.ceil(1 / ZOOMS[0]))
    sheet, on_sheet = tile(images, truth, across)
    sides = torch.tensor(size) / torch.empty(count, 1).uniform_(*map(math.log, ZOOMS)).exp()
    centres = sides / 2 + torch.rand(count, 2) * (across * torch.tensor(size) - sides)
    windows = as_windows(centres, sides, flip)
    views = random_colours(warp_images(sheet.expand(count, -1, -1, -1), windows, size))

    copies = on_sheet[torch.arange(len(on_sheet)).repeat(count)]  # every window may see any box
    copies = copies.replace(image_ids=torch.arange(count).repeat_interleave(len(on_sheet)))
    return views, warp_boxes(copies, windows, size)
