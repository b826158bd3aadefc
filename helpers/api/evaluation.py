"""`vision evaluate`: score a checkpoint, or a file of detections."""

import json
from pathlib import Path
from typing import Any

import torch

from helpers.api.reports import Report, detector_report, score_report
from helpers.datasets.catalogue import load_splits
from helpers.datasets.coco_files import read_coco_pair
from helpers.errors import require
from helpers.inference.checkpoint import load_checkpoint
from helpers.inference.detect import detect
from helpers.metrics import mean_average_precision
from helpers.options import EvaluateOptions, flag
from helpers.runtime.device import choose_device
from helpers.runtime.files import write_json
from helpers.training.recipes import VAL_SIZE, Recipe

TEST_SIZE = 1_000
FILE_FLAGS = {"detections", "ground_truth", "protocol", "report"}


def evaluate(**flags: Any) -> Report:
    """The figures that `report` would hold. The keywords are the fields of `EvaluateOptions`."""
    options = EvaluateOptions(**flags)
    if options.report and options.report.exists():
        require(
            _is_replaceable(options.report),
            f"--report {options.report} exists and is not a report. Choose another name.",
        )
    is_from_files = options.detections or options.ground_truth or not options.checkpoint
    report = _score_files(options) if is_from_files else _score_checkpoint(options)
    if options.report:
        write_json(options.report, report)
    return report


def _is_replaceable(path: Path) -> bool:
    """Only an empty file or an earlier report is: never a checkpoint or somebody's labels."""
    try:
        content = path.read_bytes()
        return not content or "per_class_ap" in json.loads(content)
    except (OSError, ValueError, TypeError):
        return False


def _score_files(options: EvaluateOptions) -> Report:
    require(
        options.detections and options.ground_truth,
        "Give either --checkpoint, or both --detections and --ground-truth.",
    )
    assert options.detections and options.ground_truth
    unused = [flag(name) for name in options.given() if name not in FILE_FLAGS]
    require(not unused, f"--detections are scored as they are, without {', '.join(unused)}.")
    pair = read_coco_pair(options.detections, options.ground_truth)
    score = mean_average_precision(pair.found, pair.truth, pair.class_names, options.protocol)
    thresholds = {"conf_threshold": None, "nms_iou": None}  # the file's author applied them
    return thresholds | score_report(score, options.ground_truth.name, pair.num_images)


def _score_checkpoint(options: EvaluateOptions) -> Report:
    assert options.checkpoint
    checkpoint = load_checkpoint(options.checkpoint, choose_device(options.device))
    recipe, spec = Recipe(**checkpoint.recipe), checkpoint.detector.spec
    dataset = options.dataset or recipe.dataset
    split = options.split or ("test" if options.test_size else "val")
    for name in ("val", "test"):
        unused = split != name and getattr(options, f"{name}_size")
        require(not unused, f"--{name}-size has no effect on --split {split}.")
    count = {
        "train": recipe.train_size,
        "val": options.val_size or (VAL_SIZE[dataset] if recipe.overfit else recipe.val_size),
        "test": options.test_size or TEST_SIZE,
    }[split]
    root = options.root or recipe.root_path
    images = load_splits(dataset, {split: count}, spec.image_size, root)[split]
    require(
        images.class_names == spec.class_names,
        f"{options.checkpoint} knows the classes {', '.join(spec.class_names)}, but "
        f"{dataset} has {', '.join(images.class_names)}.",
    )
    if split != "train":
        images = images[~torch.isin(images.hashes, checkpoint.training_hashes)]
        require(len(images), f"The checkpoint was trained on every one of these {split} images.")

    thresholds = options.conf_threshold, options.nms_iou
    found = detect(checkpoint.detector, images.images, *thresholds)
    score = mean_average_precision(found, images.truth, images.class_names, options.protocol)
    report = detector_report(score, checkpoint, images, split, *thresholds)
    return report | {"training_images_left_out": count - len(images)}
