"""Running Ultralytics offline, on every core, on a dataset that our reader has opened."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import torch
from PIL import Image

from benchmarks.timing import Cost, cost_of
from helpers.api.label_files import write_labels
from helpers.boxes import Detections, from_xywh
from helpers.datasets.photo_set import PhotoSet
from helpers.metrics import Score, mean_average_precision

FIXED = {"batch": 16, "cache": True, "device": "cpu", "plots": False, "pretrained": False}


def import_ultralytics() -> Any:
    """With its downloads and its usage reports off, and its settings out of the user's way."""
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
    os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1")
    os.environ.setdefault("YOLO_CONFIG_DIR", mkdtemp(prefix="ultralytics-"))
    threads = torch.get_num_threads()
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))
    open_image = Image.open
    import ultralytics
    from ultralytics.utils import torch_utils

    Image.open = open_image  # importing it patches Pillow
    ultralytics.settings.update(sync=False)
    torch_utils.NUM_THREADS = threads  # left alone, it keeps one core free
    return ultralytics


def write_dataset(photos: PhotoSet, folder: Path) -> Path:
    """The same images, boxes and splits in its layout. Returns the data.yaml."""
    for index, (path, split) in enumerate(zip(photos.paths, photos.splits, strict=True)):
        image, labels = (folder / kind / str(split) for kind in ("images", "labels"))
        for place in (image, labels):
            place.mkdir(parents=True, exist_ok=True)
        (image / f"{index}{path.suffix}").write_bytes(path.read_bytes())
        write_labels(labels / f"{index}.txt", photos.truth.in_image(index), photos.sizes[index])
    settings = {split: f"images/{split}" for split in ("train", "val", "test")}
    settings |= {"path": str(folder), "names": photos.export.class_names}
    (folder / "data.yaml").write_text(json.dumps(settings))
    return folder / "data.yaml"


def train(data: Path, name: str, **settings: object) -> tuple[Path, Cost]:
    """Its best checkpoint, and the cost of a whole process, as `vision train` is timed."""
    settings |= {"data": str(data), "project": str(data.parent), "name": name}
    command = [sys.executable, "-m", "benchmarks.ultralytics_peer", json.dumps(settings)]
    return data.parent / name / "weights/best.pt", cost_of(command)


def images_per_second(data: Path, copies: int, **settings: object) -> float:
    """In its second to fourth epoch, with nothing saved or validated. `copies` lengthens one."""
    listed = json.loads(data.read_text())
    data = data.with_stem("repeated")
    data.write_text(json.dumps(listed | {"train": [listed["train"]] * copies}))
    model, starts = import_ultralytics().YOLO("yolo11n.yaml"), []

    def note_start(_: object) -> None:
        starts.append(time.perf_counter())
        if len(starts) == 5:
            raise StopIteration

    model.add_callback("on_train_epoch_start", note_start)
    quiet = {"save": False, "val": False, "close_mosaic": 0, "project": data.parent}
    with suppress(StopIteration):
        model.train(data=data, **FIXED | quiet | settings)
    return 3 * len(model.trainer.train_loader.dataset) / (starts[-1] - starts[1])


def score(weights: Path, data: Path, photos: PhotoSet, split: str, image_size: int) -> Score:
    """The boxes that its own validation finds, by our scorer."""
    place = {"project": data.parent, "name": "scored", "exist_ok": True}
    model = import_ultralytics().YOLO(weights)
    model.val(data=data, split=split, imgsz=image_size, save_json=True, plots=False, **place)
    rows = json.loads((data.parent / "scored/predictions.json").read_text())
    found = Detections(
        from_xywh(torch.tensor([row["bbox"] for row in rows])),
        class_ids=[row["category_id"] - 1 for row in rows],
        scores=[row["score"] for row in rows],
        image_ids=[row["image_id"] for row in rows],
    )
    truth = photos.truth[photos.in_split(split)[photos.truth.image_ids]]
    return mean_average_precision(found, truth, photos.export.class_names, "coco")


if __name__ == "__main__":
    import_ultralytics().YOLO("yolo11n.yaml").train(**FIXED | json.loads(sys.argv[1]))
