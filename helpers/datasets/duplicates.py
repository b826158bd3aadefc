"""Finding the same picture again after it was recompressed, resized, mirrored or brightened.

A cheap comparison of 8 x 8 sketches proposes a few rivals for each picture, and a careful one of
32 x 32 thumbnails decides. Both compare detail, because most photos agree on a bright sky.
"""

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

THUMBNAIL_SIDE, SKETCH_SIDE = 32, 8
RIVALS_PER_PICTURE, LEAST_SKETCH_LIKENESS = 4, 0.8
LEAST_LIKENESS = 0.92
MOST_LOCAL_DIFFERENCE = 1.2  # in units of the picture's own contrast
PICTURES_PER_BLOCK = 256


def thumbnail(image: Image.Image) -> np.ndarray:
    """(32, 32) grey bytes, whatever the image's proportions."""
    size = THUMBNAIL_SIDE, THUMBNAIL_SIDE
    return np.asarray(image.convert("L").resize(size, Image.Resampling.BILINEAR))


def detail(pictures: Tensor, reach: int) -> Tensor:
    """(N, H, W) -> (N, H, W): each pixel less the mean of the `reach` x `reach` around it."""
    around = functional.avg_pool2d(pictures, reach, 1, reach // 2, count_include_pad=False)
    return pictures - around


def sketch(thumbnails: Tensor) -> Tensor:
    """(N, 32, 32) -> (N, 64) unit vectors, whose dot product is near 1 for similar pictures."""
    coarse = functional.adaptive_avg_pool2d(thumbnails.float(), SKETCH_SIDE)
    return functional.normalize(detail(coarse, 3).flatten(1), eps=1)  # a blank matches nothing


def retoned(first: Tensor, second: Tensor) -> Tensor:
    """(P, H, W) twice -> the first in the second's levels, which undoes any tone curve."""
    ranks, levels = first.flatten(1).argsort(stable=True), second.flatten(1).sort().values
    return torch.empty_like(levels).scatter(1, ranks, levels).view_as(first)  # darkest to darkest


def becomes(first: Tensor, second: Tensor) -> Tensor:
    """(P, 32, 32) twice -> (P,): does a change of brightness turn the first into the second?"""
    ours, theirs = detail(retoned(first, second).float(), 5), detail(second.float(), 5)
    likeness = functional.cosine_similarity(ours.flatten(1), theirs.flatten(1))
    # One object that differs, before the same background, makes another picture.
    worst_patch = functional.avg_pool2d((ours - theirs) ** 2, 4, 2).amax((1, 2)).sqrt()
    contrast = theirs.std((1, 2)) + 1
    return (likeness >= LEAST_LIKENESS) & (worst_patch <= MOST_LOCAL_DIFFERENCE * contrast)


def find_copies(thumbnails: Tensor) -> list[tuple[int, int]]:
    """Pairs of an index and an earlier one that show the same picture, from (N, 32, 32) bytes.

    Each picture names only a few earlier ones, so a thousand copies make no million pairs.
    """
    sketches = sketch(thumbnails)
    both_ways = torch.stack([sketches, sketch(thumbnails.flip(2))], dim=1).flatten(0, 1)
    pairs: list[tuple[int, int]] = []
    for start in range(0, len(thumbnails), PICTURES_PER_BLOCK):
        rows = torch.arange(start, min(start + PICTURES_PER_BLOCK, len(thumbnails)))
        likeness = sketches[rows] @ both_ways[: 2 * (start + len(rows))].T
        likeness[:, 2 * start :].masked_fill_(rows.repeat_interleave(2) >= rows[:, None], 0)
        has_rival = likeness.amax(1) >= LEAST_SKETCH_LIKENESS
        best, columns = likeness[has_rival].topk(min(RIVALS_PER_PICTURE, likeness.shape[1]))
        is_rival = best >= LEAST_SKETCH_LIKENESS
        if is_rival.any():
            later, columns = rows[has_rival][is_rival.nonzero()[:, 0]], columns[is_rival]
            first, second = thumbnails[later], thumbnails[columns // 2]
            second = torch.where(columns[:, None, None] % 2 == 1, second.flip(2), second)
            is_copy = becomes(first, second) | becomes(second, first)  # clipped white is one-way
            pairs += zip(later[is_copy].tolist(), (columns[is_copy] // 2).tolist(), strict=True)
    return pairs
