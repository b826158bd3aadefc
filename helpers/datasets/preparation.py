"""From a batch of bytes to what a NumPy network takes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray

from helpers.datasets.examples import Bytes

Floats = NDArray[np.float32]


def scale_pixels(images: Bytes) -> Floats:
    """(N, ...) -> (N, values), from 0 to 1."""
    return np.divide(images.reshape(len(images), -1), 255, dtype=np.float32)


class Standardiser:
    """Moves values to mean 0 and spread 1, going by the *training* images' statistics."""

    def __init__(self, training_images: Bytes) -> None:
        rows = training_images.reshape(len(training_images), -1)
        self.mean = rows.mean(axis=0, dtype=np.float32)
        self.spread = (rows[::20] - self.mean).std()  # a sample gives one number well enough

    def __call__(self, images: Bytes) -> Floats:
        values = images.reshape(len(images), -1).astype(np.float32)
        values -= self.mean
        values *= 1 / self.spread
        return values


def grey_channel(images: Bytes) -> Floats:
    """(N, H, W) -> (N, H, W, 1), from 0 to 1."""
    return np.divide(images[..., None], 255, dtype=np.float32)


def shift_and_flip(images: Bytes, random: Generator, most: int = 2) -> Bytes:
    """Move each of the images (N, C, H, W) by up to `most` pixels, and mirror half of them."""
    count, _, height, width = images.shape
    padded = np.pad(images, [(0, 0), (0, 0), (most, most), (most, most)], mode="edge")
    down, across = random.integers(2 * most + 1, size=(2, count))
    crops = sliding_window_view(padded, (height, width), axis=(2, 3))
    moved = crops[np.arange(count), :, down, across]
    mirrored = random.random(count) < 0.5
    moved[mirrored] = moved[mirrored, :, :, ::-1]
    return moved
