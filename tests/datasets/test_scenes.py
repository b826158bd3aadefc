import math

import numpy as np
import pytest
import torch
from torchvision.ops import box_iou, masks_to_boxes

from helpers.datasets.mnist import Mnist, load_mnist
from helpers.datasets.scenes import digit_scenes, shape_scenes


def assert_as_specified(scenes, ink):
    """One to three boxes that do not overlap, each tight, with no ink outside them."""
    assert scenes.truth.image_ids.bincount().unique().tolist() == [1, 2, 3]
    for index, mask in enumerate(ink):
        boxes = scenes.truth.in_image(index).boxes
        assert box_iou(boxes, boxes).equal(torch.eye(len(boxes)))
        for x1, y1, x2, y2 in boxes.int().tolist():
            inked = masks_to_boxes(mask[None, y1:y2, x1:x2])
            assert inked.tolist() == [[0, 0, x2 - x1 - 1, y2 - y1 - 1]]
            mask[y1:y2, x1:x2] = False
        assert not mask.any()


def test_shapes_are_as_hard_as_published():
    scenes = shape_scenes(300)
    ink = scenes.images[:, 0] <= 120
    assert ((scenes.images >= 150).all(dim=1) | (scenes.images <= 120).all(dim=1)).all()
    for row in scenes.truth:
        x1, y1, x2, y2 = row.boxes[0].int().tolist()
        filled = ink[row.image_ids, y1:y2, x1:x2].float().mean()
        assert filled == pytest.approx([math.pi / 4, 1, 0.5][row.class_ids], abs=0.06)
        assert (y2 - y1) == pytest.approx((x2 - x1) * [1, 1, 0.866][row.class_ids], abs=0.51)
    widths = scenes.truth.boxes[:, 2] - scenes.truth.boxes[:, 0]
    assert (widths.min(), widths.max()) == (round(0.16 * 112), round(0.4 * 112))
    assert len(scenes.truth) / len(scenes) == pytest.approx(2, abs=0.15)
    assert_as_specified(scenes, ink)


def test_real_digits_have_tight_boxes(real_data):
    scenes = digit_scenes(load_mnist(real_data("MNIST")), 300)
    assert not scenes.can_mirror and scenes.origin == "real"
    assert_as_specified(scenes, scenes.images[:, 0] > 50)


def test_held_out_scenes_use_held_out_digits_at_the_published_sizes():
    images = np.full((12, 28, 28), 255, np.uint8)
    mnist = Mnist(images, np.array([0] * 11 + [1]), images, np.full(12, 2), "generated")
    for label, split in enumerate(("train", "val", "test")):
        truth = digit_scenes(mnist, 200, split).truth
        assert truth.class_ids.unique().tolist() == [label]
        assert (truth.areas.min().sqrt(), truth.areas.max().sqrt()) == (28, 50)


def test_scenes_are_fixed_and_splits_share_none():
    train = shape_scenes(50)
    assert shape_scenes(20).hashes.equal(train.hashes[:20])
    others = [shape_scenes(50, split).hashes for split in ("val", "test")]
    assert len(torch.cat([train.hashes, *others]).unique()) == 150


def test_picked_images_bring_their_own_boxes():
    scenes, picks = shape_scenes(9, crowded=True), [7, 0, 7, 3]
    picked = scenes[picks]
    assert picked.images.equal(scenes.images[picks])
    for new, old in enumerate(picks):
        assert picked.truth.in_image(new).boxes.equal(scenes.truth.in_image(old).boxes)
    assert len(scenes[:0].truth) == 0
