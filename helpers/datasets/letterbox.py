"""Fitting pictures of any size to a network's input, and boxes there and back."""

import copy
import math
from collections.abc import Iterable, Sequence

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


def _pad_around(canvas: np.ndarray, x1: int, y1: int, x2: int, y2: int) -> None:
    """Fill what lies around a picture on a canvas (H, W, 3) with the picture's median colour."""
    picture = canvas[y1:y2, x1:x2]
    if picture.shape != canvas.shape:
        colour = backdrop(torch.from_numpy(picture).permute(2, 0, 1)[None]).flatten().numpy()
        row = np.tile(colour, (canvas.shape[1], 1))  # rows copy far faster than single pixels
        canvas[:y1] = canvas[y2:] = row
        canvas[y1:y2, :x1], canvas[y1:y2, x2:] = row[:x1], row[x2:]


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

    def take(self, indices: Tensor | slice) -> "Letterbox":
        """Some of the pictures, on the same canvas."""
        part = copy.copy(self)
        part.sizes, part.fitted = self.sizes[indices], self.fitted[indices]
        return part

    def paste(self, pictures: Iterable[np.ndarray]) -> Tensor:
        """Its N scaled pictures (h, w, 3) -> (N, 3, H, W) bytes, padded in their own colour."""
        canvases = torch.empty(len(self.sizes), self.height, self.width, 3, dtype=torch.uint8)
        corners = self._corners(self.fitted)
        places = torch.cat([corners, corners + self.fitted], dim=1).tolist()
        for canvas, (x1, y1, x2, y2), picture in zip(
            canvases.numpy(), places, pictures, strict=True
        ):
            canvas[y1:y2, x1:x2] = picture
        # A pass of its own: between the reads of files, the same work is slower.
        for canvas, place in zip(canvases.numpy(), places, strict=True):
            _pad_around(canvas, *place)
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
        return (fitted / sizes).repeat(1, 2), self._corners(fitted).repeat(1, 2)

    def _corners(self, fitted: Tensor) -> Tensor:
        return (torch.tensor([self.width, self.height]) - fitted) // 2
