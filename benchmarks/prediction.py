"""Prediction from files to drawn files"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from benchmarks.timing import header, row, vision
from helpers import api
from helpers.datasets.scenes import shape_scenes
from helpers.profiling import seconds
from helpers.training.loop import Watcher


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        run = api.train(Watcher(), output_dir=folder / "run")
        scenes = shape_scenes(1_000, "test", crowded=True)
        header("JPEG files", "`predict()`", "whole command")
        for count, size in ((1, (640, 480)), (500, (640, 480)), (20, (4000, 3000))):
            photos = folder / f"{count} photos"
            photos.mkdir()
            for index, image in enumerate(scenes.images[:count]):
                photo = Image.fromarray(image.permute(1, 2, 0).numpy()).resize(size)
                photo.save(photos / f"{index}.jpg")
            flags = {"checkpoint": run.best, "images": photos, "output_dir": folder / f"{count} a"}
            call = seconds(partial(api.predict, **flags))
            places = ["--images", photos, "--output-dir", folder / f"{count} b"]
            command = vision("predict", "--checkpoint", run.best, *places)
            row(f"{count} of {size[0]} × {size[1]}", f"{call:.2f} s", command)
