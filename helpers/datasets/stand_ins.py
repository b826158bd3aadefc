"""Generated files in a real dataset's format, for notebooks that can reach no host."""

from itertools import product
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from helpers.datasets import cifar10, mnist
from helpers.datasets.cifar_format import RECORDS_PER_BATCH
from helpers.datasets.examples import Bytes
from helpers.datasets.idx import write_idx
from helpers.datasets.labelled import STAND_IN_NOTE
from helpers.datasets.road_signs import SIGN_NAMES, approach
from helpers.datasets.scenes import SHAPE_NAMES, shape_scenes
from helpers.datasets.writing import voc_text, write, yolo_text
from helpers.options import Split
from helpers.runtime.files import replacing
from helpers.runtime.paths import data_folder


def mnist_stand_in() -> Path:
    """Write printed, distorted digits as MNIST's four files, once. Returns their `root`."""
    folder = _noted_folder(mnist.SUBFOLDER, "MNIST")
    paths = [folder / f"{name}.gz" for name in mnist.SHA256]
    if not all(path.exists() for path in paths):
        arrays = *_printed_digits(12_000, Random(1)), *_printed_digits(2_000, Random(2))
        for path, values in zip(paths, arrays, strict=True):
            write_idx(path, values)
    return _root()


def cifar10_stand_in() -> Path:
    """Write blotches of colour as CIFAR-10's six files, once. Returns their `root`."""
    folder = _noted_folder(Path(cifar10.SUBFOLDER), "CIFAR-10")
    for seed, name in enumerate(cifar10.FILES, start=1):
        if not (folder / name).exists():
            with replacing(folder / name) as file:
                file.write(_blotch_records(np.random.default_rng(seed)).tobytes())
    return _root()


def bccd_stand_in() -> Path:
    """Write crowded shapes as a VOC folder, once. Returns it."""
    folder = _noted_folder(Path("bccd"), "BCCD")
    counts: dict[Split, int] = {"test": 40, "val": 40, "train": 200}
    for split, count in counts.items():
        if (listing := folder / f"ImageSets/Main/{split}.txt").exists():
            continue
        scenes = shape_scenes(count, split, 224, crowded=True)
        for index in range(count):
            image = Image.fromarray(scenes.images[index].permute(1, 2, 0).numpy())
            labels = voc_text(scenes.truth.in_image(index), SHAPE_NAMES)
            write(folder / f"JPEGImages/{split}{index}.jpg", image)
            write(folder / f"Annotations/{split}{index}.xml", labels)
        write(listing, "".join(f"{split}{index}\n" for index in range(count)))
    return folder


def traffic_signs_stand_in() -> Path:
    """Write tracks of drawn signs as a Roboflow export whose splits leak, once. Returns it."""
    folder, random = _noted_folder(Path("traffic-signs"), "GTSRB"), Random("tracks")
    if (folder / "data.yaml").exists():
        return folder
    names = SIGN_NAMES[:4]
    for class_id, track in product(range(len(names)), range(20)):
        for frame, (image, truth) in enumerate(approach(random, class_id, frames=6)):
            name = f"{class_id:05}_{track:05}_{frame:05}_png.rf.0"
            splits = random.choices(["train", "valid", "test"], [7, 2, 1], k=1 + (frame == 0))
            for split in splits:
                write(folder / split / f"images/{name}.jpg", image)
                write(folder / split / f"labels/{name}.txt", yolo_text(truth, image.size))
    places = "train: train/images\nval: valid/images\ntest: test/images\n"
    write(folder / "data.yaml", f"{places}names: [{', '.join(names)}]\n")
    return folder


def _root() -> Path:
    return data_folder() / "stand-in"  # apart from the real files, so never taken for them


def _noted_folder(subfolder: Path, dataset: str) -> Path:
    folder = _root() / subfolder
    folder.mkdir(parents=True, exist_ok=True)
    (folder / STAND_IN_NOTE).write_text(f"These files were generated. They are not {dataset}.\n")
    return folder


def _blotch_records(random: np.random.Generator) -> Bytes:
    """(records, 3073): 8 x 8 blotches of noise, over a faint pattern that depends on the class."""
    patterns = np.random.default_rng(0).normal(0, 7, (10, 3, 8, 8))
    labels = random.integers(10, size=RECORDS_PER_BATCH)
    blotches = random.normal(120, 45, (len(labels), 3, 8, 8)) + patterns[labels]
    images = blotches.clip(0, 255).astype(np.uint8).repeat(4, axis=2).repeat(4, axis=3)
    return np.column_stack([labels.astype(np.uint8), images.reshape(len(labels), -1)])


def _printed_digits(count: int, random: Random) -> tuple[Bytes, Bytes]:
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
