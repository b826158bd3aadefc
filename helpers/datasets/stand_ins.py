"""Generated files in a real dataset's format, for notebooks that can reach no host."""

from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from helpers.datasets import mnist
from helpers.datasets.idx import write_idx
from helpers.runtime.paths import data_folder


def mnist_stand_in() -> Path:
    """Write printed, distorted digits as MNIST's four files, once. Returns their `root`."""
    root = data_folder() / "stand-in"  # apart from the real files, so never taken for them
    folder = root / mnist.SUBFOLDER
    paths = [folder / f"{name}.gz" for name in mnist.SHA256]
    if not all(path.exists() for path in paths):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / mnist.STAND_IN_NOTE).write_text("Generated digits. These files are not MNIST.\n")
        arrays = *_printed_digits(12_000, Random(1)), *_printed_digits(2_000, Random(2))
        for path, values in zip(paths, arrays, strict=True):
            write_idx(path, values)
    return root


def _printed_digits(count: int, random: Random) -> tuple[mnist.Bytes, mnist.Bytes]:
    """Images (count, 28, 28) and labels (count,)."""
    glyphs = [[_glyph(digit, stroke) for stroke in range(3)] for digit in range(10)]
    labels = [random.randrange(10) for _ in range(count)]
    corners = np.array([0, 0, 0, 56, 56, 56, 56, 0])
    images = []
    for label in labels:
        pulled = (corners + [random.uniform(-8, 8) for _ in corners]).tolist()
        glyph = random.choice(glyphs[label])
        bent = glyph.transform((56, 56), Image.Transform.QUAD, pulled, Image.Resampling.BILINEAR)
        images.append(np.asarray(bent.reduce(2)))
    return np.stack(images), np.array(labels, np.uint8)


def _glyph(digit: int, stroke: int) -> Image.Image:
    glyph = Image.new("L", (56, 56))
    font = ImageFont.load_default(50)
    ImageDraw.Draw(glyph).text((28, 28), str(digit), 255, font, anchor="mm", stroke_width=stroke)
    return glyph
