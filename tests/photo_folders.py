"""Small YOLO folders of pictures that are all different."""

import numpy as np
from PIL import Image

ROW = "0 0.5 0.5 0.5 0.5\n"


def picture(seed, size=(64, 48)):
    blotches = np.random.default_rng(seed).integers(30, 200, (9, 12, 3), dtype=np.uint8)
    return Image.fromarray(blotches).resize(size, Image.Resampling.BICUBIC)


def write_photos(root, seeds, row=ROW):
    """From {path below images/: the picture's seed}."""
    for name, seed in seeds.items():
        image, label = root / "images" / name, (root / "labels" / name).with_suffix(".txt")
        for path in (image, label):
            path.parent.mkdir(parents=True, exist_ok=True)
        picture(seed).save(image)
        label.write_text(row)
    return root


def numbered(folder, seeds, name="photo{}.png"):
    return {f"{folder}/{name.format(seed)}": seed for seed in seeds}


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
