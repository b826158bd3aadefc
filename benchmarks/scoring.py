"""COCO mAP on random boxes, from two JSON files to the twelve figures"""

import contextlib
import io
import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import faster_coco_eval
import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from benchmarks.timing import header, row, vision
from helpers import api
from helpers.profiling import interleaved_medians

CLASSES, OBJECTS_PER_IMAGE, DETECTIONS_PER_IMAGE = 80, 7, 100


def write_pair(folder: Path, images: int) -> tuple[Path, Path]:
    """A third of the detections lie near an object of their class; the rest lie anywhere."""
    random = np.random.default_rng(images)

    def boxes(count: int) -> np.ndarray:
        return np.hstack([random.uniform(0, 400, (count, 2)), random.uniform(8, 200, (count, 2))])

    objects, results = [], []
    for image_id in range(images):
        true_boxes = boxes(OBJECTS_PER_IMAGE)
        true_classes = random.integers(CLASSES, size=OBJECTS_PER_IMAGE)
        found = boxes(DETECTIONS_PER_IMAGE)
        classes = random.integers(CLASSES, size=DETECTIONS_PER_IMAGE)
        near = random.integers(OBJECTS_PER_IMAGE, size=DETECTIONS_PER_IMAGE // 3)
        found[: len(near)] = np.abs(true_boxes[near] + random.normal(0, 8, (len(near), 4)))
        classes[: len(near)] = true_classes[near]
        for box, class_id in zip(true_boxes.round(2).tolist(), true_classes.tolist(), strict=True):
            entry = {"image_id": image_id, "category_id": class_id, "bbox": box, "iscrowd": 0}
            objects.append(entry | {"id": len(objects) + 1, "area": box[2] * box[3]})
        for box, class_id in zip(found.round(2).tolist(), classes.tolist(), strict=True):
            entry = {"image_id": image_id, "category_id": class_id, "bbox": box}
            results.append(entry | {"score": round(random.random(), 4)})
    truth = {"info": {}, "annotations": objects, "images": [{"id": n} for n in range(images)]}
    truth["categories"] = [{"id": n, "name": str(n)} for n in range(CLASSES)]
    (folder / "found.json").write_text(json.dumps(results))
    (folder / "truth.json").write_text(json.dumps(truth))
    return folder / "found.json", folder / "truth.json"


def peer_stats(reader: Any, scorer: Any, found: Path, truth: Path) -> list[float]:
    with contextlib.redirect_stdout(io.StringIO()):
        annotations = reader(str(truth))
        scoring = scorer(annotations, annotations.loadRes(str(found)), "bbox")
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
    return list(scoring.stats[:12])


def main() -> None:
    header("images, detections", "`evaluate()`", "faster-coco-eval", "pycocotools", "whole command")
    for images in (100, 5_000):
        with TemporaryDirectory() as folder:
            found, truth = write_pair(Path(folder), images)
            ours = partial(api.evaluate, detections=found, ground_truth=truth, protocol="coco")
            faster = partial(
                peer_stats, faster_coco_eval.COCO, faster_coco_eval.COCOeval_faster, found, truth
            )
            official = partial(peer_stats, COCO, COCOeval, found, truth)
            np.testing.assert_allclose(ours()["stats"], faster(), atol=1e-6)
            rivals = {"ours": ours, "faster": faster, "official": official}
            times = interleaved_medians(rivals, rounds=5 if images < 1000 else 1)
            flags = ["--detections", found, "--ground-truth", truth, "--protocol", "coco"]
            command = vision("evaluate", *flags)
        sizes = f"{images:,}, {images * DETECTIONS_PER_IMAGE:,}"
        row(sizes, *(f"{time:.2f} s" for time in (*times.values(), command)))
