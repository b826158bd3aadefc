import itertools

import numpy as np
import pytest

from helpers.datasets.preparation import Standardiser, shift_and_flip

IMAGES = np.random.default_rng(0).integers(100, 200, (600, 3, 8, 10), dtype=np.uint8)


def test_other_images_are_standardised_by_the_training_statistics():
    standardise = Standardiser(IMAGES)
    values = standardise(IMAGES)
    assert values.dtype == np.float32 and np.abs(values.mean(axis=0)).max() < 1e-4
    assert values.std() == pytest.approx(1, abs=0.02)
    assert standardise(IMAGES + 29).mean() == pytest.approx(1, abs=0.03)


def test_each_image_gets_one_of_the_fifty_shifts_and_flips_and_the_original_is_untouched():
    original, seen = IMAGES.copy(), set()
    for before, after in zip(IMAGES, shift_and_flip(IMAGES, np.random.default_rng(0)), strict=True):
        (way,) = (
            (y, x, step)
            for y, x, step in itertools.product(range(5), range(5), (1, -1))
            if np.array_equal(after[:, :, ::step][:, 2:6, 2:8], before[:, y : y + 4, x : x + 6])
        )
        seen.add(way)
    assert len(seen) == 50 and np.array_equal(IMAGES, original)
