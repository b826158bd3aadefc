"""Image files: finding them, and opening them as a viewer shows them."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from helpers.datasets.tree import files_under
from helpers.errors import FileError, require

SUFFIXES = {".avif", ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif"}
SUFFIXES |= {".heic", ".mpo", ".tiff", ".webp"}  # HEIC cannot be read: better named than skipped
MOST_PIXELS = 250_000_000
QUARTER_TURNS = {5, 6, 7, 8}  # the EXIF orientations that exchange width and height

if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit is below what a phone's camera writes
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS)

Size = tuple[int, int]  # width, height


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def find_images(places: Sequence[Path]) -> list[Path]:
    """The named files, and every image under the named folders but hidden ones, each once."""
    found: dict[Path, Path] = {}
    for place in places:
        require(place.exists(), f"There is no file or folder at {place}.")
        paths = list(filter(is_image, files_under(place))) if place.is_dir() else [place]
        require(paths, f"{place} holds no images.")
        for path in paths:
            found.setdefault(path.resolve(), path)
    return list(found.values())


def open_upright(path: Path, side: int | None = None) -> tuple[Image.Image, Size]:
    """The image in 8-bit RGB, turned by its EXIF tag and over white, and its full size.

    If it is only wanted `side` pixels long, a large JPEG comes back smaller, and much sooner.
    """
    try:
        with Image.open(path) as image:
            width, height = image.size
            if width * height > MOST_PIXELS:
                raise Image.DecompressionBombError
            if side:
                scale = 1.5 * side / max(width, height)  # with some to spare, to stay sharp
                image.draft(None, (math.ceil(width * scale), math.ceil(height * scale)))
            image.load()
            if image.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS:
                width, height = height, width
            ImageOps.exif_transpose(image, in_place=True)
    except Image.DecompressionBombError as error:
        raise FileError(path, f"has more than {MOST_PIXELS:,} pixels. Scale it down.") from error
    except Image.UnidentifiedImageError as error:
        raise FileError(path, "cannot be read as an image. Save it as JPEG or PNG.") from error
    except MemoryError:
        raise
    except Exception as error:  # each of Pillow's decoders fails in ways of its own
        raise FileError(path, f"cannot be read as an image: {error}.") from error
    return in_rgb(image), (width, height)


def in_rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":  # convert() would clip 16-bit grey to white, and 0..1 to black
        levels = np.nan_to_num(np.asarray(image, np.float32))
        white = next(top for top in (1, 255, 4095, 65535, levels.max()) if levels.max() <= top)
        image = Image.fromarray((levels * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
