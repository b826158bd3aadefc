"""Image files: finding them, opening them upright, and fitting them to a network's square."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from helpers.boxes import clip
from helpers.datasets.pixels import backdrop
from helpers.errors import VisionError, require

SUFFIXES = {".avif", ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif"}
SUFFIXES |= {".heic", ".tiff", ".webp"}  # HEIC cannot be read, but is better named than skipped


def find_images(places: Sequence[Path]) -> list[Path]:
    """The named files, and every image under the named folders but hidden ones, each once."""
    found: dict[Path, Path] = {}
    for place in places:
        require(place.exists(), f"There is no file or folder at {place}.")
        paths = [place] if not place.is_dir() else _images_under(place)
        require(paths, f"{place} holds no images.")
        for path in paths:
            found.setdefault(path.resolve(), path)
    return list(found.values())


def _images_under(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def open_upright(path: Path) -> Image.Image:
    """The image in 8-bit RGB as a viewer shows it: turned by its EXIF tag, and over white."""
    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise VisionError(f"{path} cannot be read as an image: {error}") from error
    if image.mode.startswith("I"):  # convert() would clip 16-bit grey to white
        image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


class Letterbox:
    """Scales an image of any size to fit a square, keeping its proportions, and centres it."""

    def __init__(self, image_size: tuple[int, int], side: int) -> None:
        self.image_size, self.side = image_size, side
        self.width, self.height = (max(1, round(n * side / max(image_size))) for n in image_size)
        self.left, self.top = (side - self.width) // 2, (side - self.height) // 2

    def fit(self, image: Image.Image) -> Tensor:
        """(3, side, side) bytes."""
        scaled = image.resize((self.width, self.height), Image.Resampling.BILINEAR, reducing_gap=3)
        pixels = torch.from_numpy(np.array(scaled)).permute(2, 0, 1)
        square = backdrop(pixels[None])[0].repeat(1, self.side, self.side)
        square[:, self.top : self.top + self.height, self.left : self.left + self.width] = pixels
        return square

    def to_original(self, boxes: Tensor) -> Tensor:
        """Boxes (N, 4) in the square -> in the original image's pixels."""
        scale = torch.tensor(self.image_size) / torch.tensor([self.width, self.height])
        moved = (boxes - torch.tensor([self.left, self.top]).repeat(2)) * scale.repeat(2)
        return clip(moved, *self.image_size)
