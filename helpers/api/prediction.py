"""`vision predict`: find objects in image files, and draw them."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from PIL import Image
from torch import Tensor
from tqdm import tqdm

from helpers.api.folders import output_folder, refuse_to_overwrite
from helpers.boxes import Detections, area
from helpers.datasets.photos import Letterbox, find_images, open_upright
from helpers.errors import VisionError, require
from helpers.inference.checkpoint import load_checkpoint
from helpers.inference.detect import detect
from helpers.options import PredictOptions
from helpers.plots.photos import save_annotated
from helpers.runtime.device import choose_device
from helpers.runtime.files import write_json

PHOTOS_PER_BATCH = 16  # they stay in memory at full size until they are drawn on
DETECTIONS_FILE = "detections.json"


@dataclass(frozen=True)
class Predictions:
    folder: Path
    detections: list[dict[str, Any]]  # as in detections.json
    drawn: dict[Path, Path]  # each image that was read -> its drawn copy
    unreadable: list[str]  # a message for each of the others


class _Photo(NamedTuple):
    path: Path
    image: Image.Image
    letterbox: Letterbox
    square: Tensor


def predict(**flags: Any) -> Predictions:
    """Detect objects in image files. The keywords are the fields of `PredictOptions`."""
    options = PredictOptions(**flags)
    checkpoint = load_checkpoint(options.checkpoint, choose_device(options.device))
    detector, spec = checkpoint.detector, checkpoint.detector.spec
    paths = find_images(options.images)
    require(paths, "--images names no file or folder.")
    names = _output_names(paths)
    _protect_inputs(options.output_dir, names)
    refuse_to_overwrite(options.output_dir, [DETECTIONS_FILE, *names.values()], options.overwrite)
    result = Predictions(output_folder(options.output_dir, "predict"), [], {}, [])
    mark = {"data": "stand-in"} if checkpoint.data == "stand-in" else {}

    def draw(photo: _Photo, found: Detections) -> None:
        path = result.folder / names[photo.path]
        save_annotated(photo.image, found, spec.class_names, path, checkpoint.data)

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:  # Pillow releases the GIL
        starts = range(0, len(paths), PHOTOS_PER_BATCH)
        for start in tqdm(starts, unit="batch", leave=False, disable=None):
            batch = paths[start : start + PHOTOS_PER_BATCH]
            opened = list(pool.map(lambda path: _open(path, spec.image_size), batch))
            result.unreadable.extend(item for item in opened if isinstance(item, str))
            if not (photos := [item for item in opened if isinstance(item, _Photo)]):
                continue
            squares = torch.stack([photo.square for photo in photos])
            found = detect(detector, squares, options.conf_threshold, options.nms_iou)
            tables = [_in_original(found.in_image(i), photo) for i, photo in enumerate(photos)]
            list(pool.map(draw, photos, tables))
            for photo, table in zip(photos, tables, strict=True):
                result.drawn[photo.path] = result.folder / names[photo.path]
                result.detections.extend(
                    row | mark for row in _rows(photo, table, spec.class_names)
                )
    require(result.drawn, "\n".join(result.unreadable))
    write_json(result.folder / DETECTIONS_FILE, result.detections)
    return result


def _open(path: Path, side: int) -> _Photo | str:
    try:
        image = open_upright(path)
    except VisionError as error:
        return str(error)
    letterbox = Letterbox(image.size, side)
    return _Photo(path, image, letterbox, letterbox.fit(image))


def _in_original(found: Detections, photo: _Photo) -> Detections:
    boxes = photo.letterbox.to_original(found.boxes)
    return found.replace(boxes=boxes)[area(boxes) > 0]  # a box on the padding is left empty


def _rows(photo: _Photo, found: Detections, class_names: tuple[str, ...]) -> list[dict[str, Any]]:
    columns = found.class_ids.tolist(), found.scores.tolist(), found.boxes.tolist()
    return [
        {
            "image": str(photo.path),
            "class_id": class_id,
            "class_name": class_names[class_id],
            "score": round(score, 5),
            "box": [round(side, 2) for side in box],
        }
        for class_id, score, box in zip(*columns, strict=True)
    ]


def _output_names(paths: list[Path]) -> dict[Path, str]:
    """Each image keeps its name where it can; a second `a.jpg` becomes `a-2.jpg`."""
    names, taken = {}, set()
    for path in paths:
        suffix = path.suffix if path.suffix.lower() in (".jpg", ".jpeg", ".png") else ".png"
        stems = itertools.chain([path.stem], (f"{path.stem}-{n}" for n in itertools.count(2)))
        names[path] = next(s + suffix for s in stems if (s + suffix).casefold() not in taken)
        taken.add(names[path].casefold())  # Windows and macOS ignore case
    return names


def _protect_inputs(folder: Path | None, names: dict[Path, str]) -> None:
    require(
        folder is None or folder.resolve() not in {path.resolve().parent for path in names},
        f"--output-dir {folder} holds some of the input images, and drawn copies would replace "
        "them. Choose a folder apart from them.",
    )
