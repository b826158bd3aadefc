"""Detection tasks that train in seconds: one to three shapes, or digits, on a plain canvas.

Scene i of a split is always the same, whatever the count and whatever seed training uses.
"""

import math
from collections.abc import Callable
from random import Random

import numpy as np
import torch
from PIL import Image, ImageChops, ImageDraw

from helpers.boxes import Detections
from helpers.datasets.labelled import LabelledImages
from helpers.datasets.mnist import Mnist
from helpers.options import Split

SHAPE_NAMES = ("circle", "square", "triangle")
DIGIT_NAMES = tuple("0123456789")
INK_LEVEL = 50  # a digit's box is tight around the pixels above this
PLACEMENT_TRIES = 100

Box = tuple[int, int, int, int]
Scene = tuple[Image.Image, list[Box], list[int]]


def shape_scenes(
    count: int, split: Split = "train", size: int = 112, crowded: bool = False
) -> LabelledImages:
    """Dark circles, squares and triangles on a light ground, 16 to 40% of the canvas wide.

    A crowded scene has four to seven, which may cover each other in part.
    """
    fewest, most, gap = (4, 7, 0.35) if crowded else (1, 3, 1.0)

    def draw(random: Random) -> Scene:
        canvas = Image.new("RGB", (size, size), _colour(random, 150, 255))
        boxes: list[Box] = []
        class_ids = []
        radii = [random.uniform(0.08, 0.20) * size for _ in range(random.randint(fewest, most))]
        for radius in sorted(radii, reverse=True):  # so that none is hidden behind a larger one
            class_id = random.randrange(len(SHAPE_NAMES))
            mask = _shape_mask(SHAPE_NAMES[class_id], radius)
            if box := _free_place(random, mask.size, boxes, size, gap):
                canvas.paste(_colour(random, 0, 120), box, mask)
                boxes.append(box)
                class_ids.append(class_id)
        return canvas, boxes, class_ids

    images, truth = _draw_scenes(draw, Random(f"shapes {split}"), (count, size, size, 3))
    return LabelledImages(images, truth, SHAPE_NAMES, "generated", can_mirror=True)


def swarm_scenes(count: int, split: Split = "train", size: int = 128) -> LabelledImages:
    """Ten to thirty shapes, 6 to 12% of the canvas wide, packed into one part of it."""

    def draw(random: Random) -> Scene:
        canvas = Image.new("RGB", (size, size), _colour(random, 150, 255))
        room = round(random.uniform(0.5, 0.8) * size)
        corner = [random.randint(0, size - room) for _ in range(2)] * 2
        placed: list[Box] = []
        boxes: list[Box] = []
        class_ids = []
        for _ in range(random.randint(10, 30)):
            class_id = random.randrange(len(SHAPE_NAMES))
            mask = _shape_mask(SHAPE_NAMES[class_id], random.uniform(0.03, 0.06) * size)
            if box := _free_place(random, mask.size, placed, room):
                x1, y1, x2, y2 = (side + shift for side, shift in zip(box, corner, strict=True))
                canvas.paste(_colour(random, 0, 120), (x1, y1), mask)
                placed.append(box)
                boxes.append((x1, y1, x2, y2))
                class_ids.append(class_id)
        return canvas, boxes, class_ids

    images, truth = _draw_scenes(draw, Random(f"swarms {split}"), (count, size, size, 3))
    return LabelledImages(images, truth, SHAPE_NAMES, "generated", can_mirror=True)


def digit_scenes(
    mnist: Mnist, count: int, split: Split = "train", size: int = 112
) -> LabelledImages:
    """MNIST digits resized to 25 to 45% of a black canvas. No two splits share a digit."""
    digits, labels = mnist.split(split)
    ink = [255 * (level > INK_LEVEL) for level in range(256)]

    def draw(random: Random) -> Scene:
        canvas = Image.new("L", (size, size))
        boxes: list[Box] = []
        class_ids = []
        for _ in range(random.randint(1, 3)):
            index, side = random.randrange(len(digits)), round(random.uniform(0.25, 0.45) * size)
            tile = Image.fromarray(digits[index]).resize((side, side), Image.Resampling.BILINEAR)
            if not (inked := tile.point(ink).getbbox()):
                continue
            left, top, right, bottom = inked
            if box := _free_place(random, (right - left, bottom - top), boxes, size):
                x, y = box[0] - left, box[1] - top
                region = (x, y, x + side, y + side)
                canvas.paste(ImageChops.lighter(canvas.crop(region), tile), region)
                boxes.append(box)
                class_ids.append(int(labels[index]))
        return canvas, boxes, class_ids

    images, truth = _draw_scenes(draw, Random(f"digits {split}"), (count, size, size, 1))
    return LabelledImages(images, truth, DIGIT_NAMES, mnist.origin, can_mirror=False)


def _draw_scenes(
    draw: Callable[[Random], Scene], random: Random, shape: tuple[int, int, int, int]
) -> tuple[torch.Tensor, Detections]:
    pixels = np.empty(shape, np.uint8)
    boxes, class_ids, image_ids = [], [], []
    for index in range(len(pixels)):
        canvas, scene_boxes, scene_class_ids = draw(random)
        pixels[index] = np.asarray(canvas).reshape(shape[1:])
        boxes += scene_boxes
        class_ids += scene_class_ids
        image_ids += [index] * len(scene_boxes)
    images = torch.from_numpy(pixels).permute(0, 3, 1, 2)
    return images, Detections(boxes, class_ids, image_ids=image_ids)


def _colour(random: Random, low: int, high: int) -> tuple[int, ...]:
    return tuple(random.randint(low, high) for _ in range(3))


def _shape_mask(name: str, half_side: float) -> Image.Image:
    """The shape in a mask that it touches on all four sides, so the mask is its tight box."""
    side = round(2 * half_side)
    height = round(side * math.sqrt(3) / 2) if name == "triangle" else side
    mask = Image.new("1", (side, height), name == "square")
    right, bottom = side - 1, height - 1
    if name == "circle":
        ImageDraw.Draw(mask).ellipse((0, 0, right, bottom), fill=1)
    elif name == "triangle":
        apex = [(right // 2, 0), (side // 2, 0)]  # two pixels wide when the side is even
        ImageDraw.Draw(mask).polygon([(0, bottom), *apex, (right, bottom)], fill=1)
    return mask


def _free_place(
    random: Random, extent: tuple[int, int], taken: list[Box], size: int, gap: float = 1.0
) -> Box | None:
    """A box of this width and height clear of those taken, if one is found.

    `gap` is the least distance between centres, along x or y, where 1 means just touching.
    """
    width, height = extent
    for _ in range(PLACEMENT_TRIES):
        x, y = random.randint(0, size - width), random.randint(0, size - height)
        if all(
            abs(2 * x + width - x1 - x2) >= gap * (width + x2 - x1)
            or abs(2 * y + height - y1 - y2) >= gap * (height + y2 - y1)
            for x1, y1, x2, y2 in taken
        ):
            return x, y, x + width, y + height
    return None
