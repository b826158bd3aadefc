"""Fitting pictures of any size to a network's input, and boxes there and back."""

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from helpers.boxes import Detections, area
from helpers.datasets.photos import Size
from helpers.datasets.pixels import backdrop


def fitted_size(size: Size, side: int) -> Size:
    """The size with the same proportions whose longer side is `side`."""
    width, height = (max(1, round(length * side / max(size))) for length in size)
    return width, height


def scaled(image: Image.Image, size: Size) -> np.ndarray:
    """(height, width, 3) bytes."""
    if image.size != size:
        image = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=3)
    return np.array(image)


def _median_colour(picture: np.ndarray) -> np.ndarray:
    return backdrop(torch.from_numpy(picture).permute(2, 0, 1)[None]).flatten().numpy()


class Letterbox:
    """N pictures, each scaled to `side` pixels long and centred on a canvas of one size.

    The canvas is the smallest that holds them all and whose sides are multiples of `step`.
    By default it is square.
    """

    def __init__(self, sizes: Sequence[Size], side: int, step: int | None = None) -> None:
        step = step or side
        self.sizes = torch.tensor(sizes, dtype=torch.long).view(-1, 2)
        self.fitted = torch.tensor([fitted_size(size, side) for size in sizes]).view(-1, 2)
        largest = self.fitted.amax(0).tolist() if len(sizes) else (side, side)
        self.width, self.height = (math.ceil(n / step) * step for n in largest)

    def take(self, indices: Tensor) -> "Letterbox":
        """Some of the pictures, on the same canvas."""
        part = copy.copy(self)
        part.sizes, part.fitted = self.sizes[indices], self.fitted[indices]
        return part

    def paste(self, pictures: Sequence[np.ndarray]) -> Tensor:
        """Scaled pictures (h, w, 3) -> (N, 3, height, width) bytes, padded in their own colour."""
        canvases = torch.empty(len(pictures), self.height, self.width, 3, dtype=torch.uint8)
        for canvas, picture in zip(canvases.numpy(), pictures, strict=True):
            height, width, _ = picture.shape
            top, left = (self.height - height) // 2, (self.width - width) // 2
            if picture.shape != canvas.shape:
                canvas[0] = _median_colour(picture)
                canvas[1:] = canvas[0]  # whole rows copy far faster than single pixels
            canvas[top : top + height, left : left + width] = picture
        return canvases.permute(0, 3, 1, 2)

    def to_canvas(self, table: Detections) -> Detections:
        """Boxes in the originals' pixels -> on the canvas. Their `areas` stay as they are."""
        scale, corner = self._placement(table)
        return table.replace(boxes=(table.boxes * scale + corner).float(), areas=table.areas)

    def to_original(self, table: Detections) -> Detections:
        """Boxes on the canvas -> in the originals' pixels. Those on the padding are dropped."""
        scale, corner = self._placement(table)
        limits = self.sizes[table.image_ids].repeat(1, 2)
        boxes = ((table.boxes - corner) / scale).clamp(min=0).minimum(limits)
        return table.replace(boxes=boxes)[area(boxes) > 0]

    def clip(self, table: Detections) -> Detections:
        """Boxes on the canvas cut to their pictures, with the `areas` of the originals' pixels."""
        return self.to_canvas(self.to_original(table))

    def _placement(self, table: Detections) -> tuple[Tensor, Tensor]:
        fitted, sizes = self.fitted[table.image_ids], self.sizes[table.image_ids]
        corners = (torch.tensor([self.width, self.height]) - fitted) // 2
        return (fitted / sizes).repeat(1, 2), corners.repeat(1, 2)
