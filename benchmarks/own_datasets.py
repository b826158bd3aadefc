"""The audit's accuracy and speed, and training on more photos than fit in memory"""

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.planted_leaks import CHANGES, planted_leak_rates
from benchmarks.timing import header, row, vision
from helpers import api
from helpers.datasets.cifar10 import load_cifar10
from helpers.profiling import seconds
from helpers.runtime.paths import data_folder

PHOTOS = {"bccd": "JPEGImages/*", "voc100": "JPEGImages/*", "traffic-signs": "train/images/road*"}
LARGE_COUNT, LARGE_SIDE = 11_000, 896


def write_folder(root: Path, pictures: np.ndarray, side: int) -> Path:
    """CIFAR-10's pictures (N, 3, 32, 32), enlarged, as a YOLO folder with made-up boxes."""
    for index, picture in enumerate(pictures):
        path = root / ("train" if index % 50 else "val") / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture.transpose(1, 2, 0)).resize((side, side)).save(path)
        path.with_suffix(".txt").write_text("0 0.5 0.5 0.4 0.4\n1 0.2 0.2 0.1 0.1\n")
    return root


def planted(folder: Path) -> None:
    header("photos", *(change.__name__.replace("_", " ") for change in CHANGES), "false alarms")
    for name, pattern in PHOTOS.items():
        paths = sorted((data_folder() / name).glob(pattern))
        found, false_alarms = planted_leak_rates(paths, folder / name, seed=1)
        row(f"{name}, {len(paths)}", *(f"{share:.1%}" for share in [*found.values(), false_alarms]))


def audit_speed(folder: Path, pictures: np.ndarray) -> None:
    header("images of 160 × 160", "`audit()`", "per second", "whole command", "per second")
    for count in (2_000, 20_000):
        root, json = write_folder(folder / str(count), pictures[:count], 160), folder / "audit.json"
        call = seconds(partial(api.audit, root, json=json))
        command = vision("audit", root, "--json", json, check=False)
        rates = [f"{count / time:,.0f}" for time in (call, command.seconds)]
        row(f"{count:,}", f"{call:.1f} s", rates[0], command, rates[1])


def large_training(folder: Path, pictures: np.ndarray) -> None:
    root = write_folder(folder / "large", pictures[:LARGE_COUNT], LARGE_SIDE)
    os.environ["VISION_CACHE"] = str(folder / "cache")
    flags = ["--arch", "fast", "--width", 0.125, "--image-size", LARGE_SIDE, "--epochs", 1]
    cost = vision("train", "--root", root, *flags, "--no-augment", "--output-dir", folder / "run")
    cache = sum(path.stat().st_size for path in (folder / "cache").rglob("*"))
    header("photos", "decoded", "one epoch, with decoding", "peak memory")
    row(
        f"{LARGE_COUNT:,}",
        f"{cache / 1e9:.1f} GB",
        f"{cost.seconds:.0f} s",
        f"{cost.gigabytes:.2f} GB",
    )


def main() -> None:
    pictures = load_cifar10().train.images
    with TemporaryDirectory() as name:
        planted(Path(name))
        for table in (audit_speed, large_training):
            print()
            table(Path(name), pictures)
