"""From the name of a built-in task to its scenes. A new task is added here."""

from pathlib import Path

from helpers.datasets.labelled import LabelledImages
from helpers.datasets.mnist import load_mnist
from helpers.datasets.scenes import digit_scenes, shape_scenes
from helpers.errors import require
from helpers.options import DatasetName, Split

SMALLEST_CANVAS = 32


def load_splits(
    dataset: DatasetName, sizes: dict[Split, int], image_size: int, root: Path | None = None
) -> dict[Split, LabelledImages]:
    """The first `sizes[split]` images of each split asked for."""
    require(image_size >= SMALLEST_CANVAS, f"Scenes need --image-size {SMALLEST_CANVAS} or more.")
    if dataset == "shapes":
        return {split: shape_scenes(count, split, image_size) for split, count in sizes.items()}
    mnist = load_mnist(root)
    return {split: digit_scenes(mnist, count, split, image_size) for split, count in sizes.items()}
