"""YOLO11n from a file to boxes at 640 pixels, beside Ultralytics, with the same weights"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import torch
from PIL import Image

from benchmarks.timing import header, row
from benchmarks.ultralytics_peer import import_ultralytics
from helpers import api
from helpers.inference.opening import open_detector
from helpers.profiling import interleaved_medians
from helpers.runtime.device import network_dtype
from helpers.runtime.paths import data_folder
from helpers.training.loop import Watcher
from helpers.yolo11.official import matching_tensors

SIDE, PHOTOS = 640, 12
HAS_BFLOAT16 = network_dtype(torch.device("cpu")) == torch.bfloat16
PRECISIONS = ({"bfloat16": "auto"} if HAS_BFLOAT16 else {}) | {"float32": "float32"}


def as_official(checkpoint: Path) -> Any:
    """Their predictor, holding our trained weights."""
    ultralytics, detector = (
        import_ultralytics(),
        open_detector(checkpoint, torch.device("cpu")).detector,
    )
    names = dict(enumerate(detector.spec.class_names))
    model = ultralytics.YOLO("yolo11n.yaml")
    model.model = type(model.model)("yolo11n.yaml", nc=len(names), verbose=False)
    for theirs, ours in matching_tensors(model.model, detector.network):
        theirs.detach().copy_(ours)
    model.model.names, model.ckpt = names, {"train_args": {"imgsz": SIDE}}
    model.save(checkpoint.with_name("official.pt"))
    return ultralytics.YOLO(checkpoint.with_name("official.pt"))


def each(predict: Callable[[Path], object], files: list[Path], precision: str) -> None:
    with mock.patch.dict(os.environ, VISION_PRECISION=precision):
        for file in files:
            predict(file)


def compare(checkpoint: Path, folder: Path) -> None:
    theirs, exported = as_official(checkpoint), api.export(checkpoint=checkpoint).path
    # Its export takes one size, so give it the photos' own, which is the fastest.
    their_export = theirs.export(format="openvino", imgsz=(480, SIDE))
    their_export = import_ultralytics().YOLO(their_export, task="detect")
    rivals = {
        "Ultralytics `predict`": (partial(theirs.predict, imgsz=SIDE), "auto"),
        "Ultralytics, OpenVINO export": (partial(their_export.predict, imgsz=(480, SIDE)), "auto"),
    }
    scores = {}
    for path, runtime in ((checkpoint, "PyTorch"), (exported, "exported")):
        for name, precision in PRECISIONS.items():
            with mock.patch.dict(os.environ, VISION_PRECISION=precision):
                rivals[label := f"ours, {runtime}, {name}"] = api.Predictor(path), precision
                report = api.evaluate(checkpoint=path, split="test", protocol="coco", no_plots=True)
                scores[label] = f"{report['map50']:.4f}, {report['map50_95']:.4f}"

    small = sorted((data_folder() / "bccd/JPEGImages").iterdir())[-PHOTOS:]
    large = [folder / path.name for path in small[:3]]
    for path, copy in zip(small, large, strict=False):
        Image.open(path).resize((4000, 3000)).save(copy, quality=90)
    columns = []
    for files, rounds in ((small, 15), (large, 5)):
        runs = {name: partial(each, call, files, kind) for name, (call, kind) in rivals.items()}
        times = interleaved_medians(runs, rounds)
        baseline = next(iter(times.values()))
        columns.append(
            {n: f"{1000 * t / len(files):.1f} ms | {baseline / t:.2f}" for n, t in times.items()}
        )
    header("predictor", "640 × 480", "ratio", "4000 × 3000", "ratio", "test mAP@0.5, @0.5:0.95")
    for name in rivals:
        row(name, *(column[name] for column in columns), scores.get(name, ""))


def main() -> None:
    with TemporaryDirectory() as name:
        flags = {"root": data_folder() / "bccd", "image_size": SIDE, "flip": True, "epochs": 8}
        compare(api.train(Watcher(), output_dir=Path(name, "run"), **flags).best, Path(name))
