"""NMS beside torchvision, and prediction from files to drawn files"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from torchvision.ops import batched_nms

from benchmarks.timing import header, row, vision
from helpers import api
from helpers.boxes import Detections, nms
from helpers.datasets.scenes import shape_scenes
from helpers.inference.detect import candidates
from helpers.options import NMS_IOU, SCORING_CONFIDENCE
from helpers.profiling import interleaved_medians, seconds
from helpers.training.loop import Watcher


def torchvision_nms(tables: list[Detections]) -> None:
    for found in tables:  # it has no notion of images
        batched_nms(found.boxes, found.scores, found.class_ids, NMS_IOU)


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        run = api.train(Watcher(), output_dir=folder / "run")
        scenes = shape_scenes(1_000, "test", crowded=True)
        header("images, boxes", "`nms`", "`batched_nms`, image by image")
        for count in (1, 1_000):
            found = candidates(run.detector, scenes.images[:count], SCORING_CONFIDENCE)
            theirs = partial(torchvision_nms, [found.in_image(index) for index in range(count)])
            times = interleaved_medians(
                {"ours": partial(nms, found, NMS_IOU), "theirs": theirs}, 15
            )
            row(f"{count:,}, {len(found):,}", *(f"{1000 * t:.2f} ms" for t in times.values()))

        print()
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
            row(f"{count} of {size[0]} × {size[1]}", f"{call:.2f} s", f"{command:.2f} s")
