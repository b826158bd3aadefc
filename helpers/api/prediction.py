"""`vision predict`: find objects in images or video, and draw them."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from PIL import Image
from tqdm import tqdm

from helpers.api.folders import output_folder, refuse_to_overwrite
from helpers.api.label_files import (
    LABELS,
    label_names,
    refuse_to_replace_labels,
    write_labels,
    write_names,
)
from helpers.boxes import Detections
from helpers.datasets.photos import find_images, open_upright
from helpers.errors import VisionError, require
from helpers.inference import video
from helpers.inference.checkpoint import Checkpoint
from helpers.inference.opening import open_detector
from helpers.inference.photos import Fitted, detect_in_photos, fit
from helpers.options import PredictOptions
from helpers.plots.photos import annotate
from helpers.runtime.device import choose_device
from helpers.runtime.files import write_json

PHOTOS_PER_BATCH = 16  # they stay in memory at full size until they are drawn on
DETECTIONS_FILE = "detections.json"


@dataclass(frozen=True)
class Predictions:
    folder: Path
    detections: list[dict[str, Any]]  # as in detections.json
    drawn: dict[Path, Path]  # each image or video that was drawn on -> its drawn copy
    unreadable: list[str]  # a message for each file that could not be read
    count: int  # the images or frames that were searched


class _Photo(NamedTuple):
    path: Path
    image: Image.Image
    fitted: Fitted


def predict(**flags: Any) -> Predictions:
    """Detect objects in files or video. The keywords are the fields of `PredictOptions`."""
    options = PredictOptions(**flags)
    checkpoint = open_detector(options.checkpoint, choose_device(options.device))
    checkpoint = replace(checkpoint, detector=checkpoint.detector.for_prediction())
    run = _predict_frames if options.images is None else _predict_images
    result = run(options, checkpoint)
    write_json(result.folder / DETECTIONS_FILE, result.detections)
    return result


def _predict_images(options: PredictOptions, checkpoint: Checkpoint) -> Predictions:
    detector, paths = checkpoint.detector, find_images(options.images or [])
    require(paths, "--images names no file or folder.")
    names = _output_names(paths)
    labels = label_names(names.values())
    if options.save_labels:
        refuse_to_replace_labels(options.output_dir, labels.values(), detector.spec.class_names)
    folder = _prepare_folder(options, checkpoint, {} if options.no_draw else names)
    rows, unreadable = [], []
    drawn: dict[Path, Path] = {}

    def open_photo(path: Path) -> _Photo | str:
        try:
            image, size = open_upright(path, detector.spec.image_size if options.no_draw else None)
        except VisionError as error:
            return str(error)
        return _Photo(path, image, fit(image, size, detector))

    def save(photo: _Photo, found: Detections) -> None:
        if options.save_labels:
            write_labels(folder / LABELS / labels[names[photo.path]], found, photo.fitted.size)
        if not options.no_draw:
            annotate(photo.image, found, detector.spec.class_names, checkpoint.data)
            photo.image.save(folder / names[photo.path], quality=90, compress_level=1)

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:  # Pillow releases the GIL
        starts = range(0, len(paths), PHOTOS_PER_BATCH)
        for start in tqdm(starts, unit="batch", leave=False, disable=None):
            opened = list(pool.map(open_photo, paths[start : start + PHOTOS_PER_BATCH]))
            unreadable += [item for item in opened if isinstance(item, str)]
            photos = [item for item in opened if isinstance(item, _Photo)]
            fitted = [photo.fitted for photo in photos]
            tables = detect_in_photos(detector, fitted, options.conf_threshold, options.nms_iou)
            list(pool.map(save, photos, tables))
            for photo, found in zip(photos, tables, strict=True):
                rows += _rows({"image": str(photo.path)}, found, checkpoint)
                drawn |= {} if options.no_draw else {photo.path: folder / names[photo.path]}
    require(len(unreadable) < len(paths), "\n".join(unreadable))
    if options.save_labels:
        write_names(folder / LABELS, detector.spec.class_names)
    return Predictions(folder, rows, drawn, unreadable, len(paths) - len(unreadable))


def _predict_frames(options: PredictOptions, checkpoint: Checkpoint) -> Predictions:
    """A video is drawn to a file. A camera is shown in a window, and its frames are not kept."""
    detector, file = checkpoint.detector, options.video
    rows, count, sink = [], 0, None
    with ExitStack() as stack:
        frames = stack.enter_context(closing(video.Frames(file or options.camera or 0)))
        if not file:
            sink = None if options.no_draw else stack.enter_context(video.window())
            stack.enter_context(suppress(KeyboardInterrupt))  # another way to say q
        names = {file: f"{file.stem}.mp4"} if file and not options.no_draw else {}
        folder = _prepare_folder(options, checkpoint, names)
        drawn = {path: folder / name for path, name in names.items()}
        for path in drawn.values():
            sink = stack.enter_context(video.recording(path, frames))
        for image in tqdm(frames, total=frames.count, unit="frame", leave=False, disable=None):
            fitted = fit(image, image.size, detector)
            (found,) = detect_in_photos(detector, [fitted], options.conf_threshold, options.nms_iou)
            place = {"image": str(file or f"camera {options.camera}"), "frame": count}
            count += 1
            rows += _rows(place, found, checkpoint)
            if sink:
                annotate(image, found, detector.spec.class_names, checkpoint.data)
                if not sink(image):
                    break
    return Predictions(folder, rows, drawn, [], count)


def _rows(place: dict[str, Any], found: Detections, checkpoint: Checkpoint) -> list[dict[str, Any]]:
    mark = {"data": "stand-in"} if checkpoint.data == "stand-in" else {}
    columns = found.class_ids.tolist(), found.scores.tolist(), found.boxes.tolist()
    return [
        {
            **place,
            "class_id": class_id,
            "class_name": checkpoint.detector.spec.class_names[class_id],
            "score": round(score, 5),
            "box": [round(side, 2) for side in box],
            **mark,
        }
        for class_id, score, box in zip(*columns, strict=True)
    ]


def _output_names(paths: list[Path]) -> dict[Path, str]:
    """Each image keeps its name where it can; a second `a.jpg` becomes `a-2.jpg`."""
    names, taken = {}, set()
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))
    for path in paths:
        suffix = path.suffix if path.suffix.lower() in (".jpg", ".jpeg", ".png") else ".png"
        stems = itertools.chain([path.stem], (f"{path.stem}-{n}" for n in numbers[path.name]))
        names[path] = next(s + suffix for s in stems if (s + suffix).casefold() not in taken)
        taken.add(names[path].casefold())  # Windows and macOS ignore case
    return names


def _prepare_folder(
    options: PredictOptions, checkpoint: Checkpoint, drawn_names: dict[Path, str]
) -> Path:
    folder = options.output_dir
    require(
        folder is None or folder.resolve() not in {path.resolve().parent for path in drawn_names},
        f"--output-dir {folder} holds some of the input images, and drawn copies would replace "
        "them. Choose a folder apart from them.",
    )
    refuse_to_overwrite(folder, [DETECTIONS_FILE, *drawn_names.values()], options.overwrite)
    dataset = Path(root) if (root := checkpoint.recipe.get("root")) else None
    return output_folder(folder, "predict", dataset, *(options.images or []))
