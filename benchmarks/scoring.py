"""COCO mAP on random boxes, to the twelve figures"""

import contextlib
import importlib
import io
import json
import pkgutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.timing import cost_of, header, row, vision
from helpers.datasets.coco_files import read_coco_pair
from helpers.metrics import mean_average_precision
from helpers.profiling import interleaved_medians, seconds

PEERS = {  # the module that reads, and the class that scores
    "faster-coco-eval": ("faster_coco_eval", "faster_coco_eval.COCOeval_faster"),
    "hotcoco": ("hotcoco", "hotcoco.COCOeval"),
    "pycocotools": ("pycocotools.coco", "pycocotools.cocoeval.COCOeval"),
}
PROGRAM = """
import pkgutil, sys, {0}
truth = {0}.COCO(sys.argv[2])
scoring = pkgutil.resolve_name("{1}")(truth, truth.loadRes(sys.argv[1]), "bbox")
scoring.evaluate(), scoring.accumulate(), scoring.summarize()
"""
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


def load(peer: str, found: Path, truth: Path) -> tuple[Any, Any]:
    annotations = importlib.import_module(PEERS[peer][0]).COCO(str(truth))
    return annotations, annotations.loadRes(str(found))


def score(peer: str, annotations: Any, results: Any) -> list[float]:
    scoring = pkgutil.resolve_name(PEERS[peer][1])(annotations, results, "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    return list(scoring.stats[:12])


def compare(found: Path, truth: Path, rounds: int) -> None:
    pair = read_coco_pair(found, truth)
    ours = partial(mean_average_precision, pair.found, pair.truth, pair.class_names, "coco")
    flags = ["--detections", found, "--ground-truth", truth, "--protocol", "coco"]
    costs, rivals = {"ours": vision("evaluate", *flags)}, {"ours": ours}
    with contextlib.redirect_stdout(io.StringIO()):
        for peer in PEERS:
            rivals[peer] = partial(score, peer, *load(peer, found, truth))
            costs[peer] = cost_of(
                [sys.executable, "-c", PROGRAM.format(*PEERS[peer]), found, truth]
            )
        np.testing.assert_allclose(ours().stats, rivals["faster-coco-eval"](), atol=1e-6)
        slow = {"pycocotools": seconds(rivals.pop("pycocotools"))}
        times = interleaved_medians(rivals, rounds) | slow
    for name, time in times.items():
        sizes = f"{pair.num_images:,}, {len(pair.found):,}"
        row(sizes, name, f"{time:.3f} s", f"{time / times['ours']:.2f}", costs[name])


def main() -> None:
    header("images, detections", "scorer", "from loaded data", "÷ ours", "whole command, from JSON")
    for images, rounds in ((100, 7), (5_000, 3)):
        with TemporaryDirectory() as folder:
            compare(*write_pair(Path(folder), images), rounds)
