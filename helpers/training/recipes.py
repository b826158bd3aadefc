"""Turning the flags that were given into a complete recipe."""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from helpers.detector import DetectorSpec
from helpers.errors import require
from helpers.options import DatasetName, TrainOptions
from helpers.training.loop import Schedule
from helpers.yolov1.networks import total_stride

ARCHITECTURE_DEFAULTS: dict[str, dict[str, Any]] = {
    "fast": {"image_size": 112, "batch_size": 32, "lr": 5e-3},
    "small": {"image_size": 112, "batch_size": 32, "lr": 1e-3},
    "yolov1": {"image_size": 448, "batch_size": 16, "lr": 2e-4, "hidden": 4096, "dropout": 0.5},
}
# Training scenes and epochs, chosen on validation scenes. The dense heads learn more slowly.
DATASET_DEFAULTS = {
    "shapes": {"fast": (3_000, 3), "small": (2_000, 20), "yolov1": (2_000, 40)},
    "mnist": {"fast": (40_000, 5), "small": (10_000, 12), "yolov1": (10_000, 20)},
}
VAL_SIZE = {"shapes": 500, "mnist": 1_000}
MOST_DEFAULT_EPOCHS = 100
OVERFIT_EPOCHS, OVERFIT_STEPS_PER_EPOCH = 8, 25


@dataclass(frozen=True)
class Recipe:
    """How a detector is trained. With its DetectorSpec, this fixes the whole run."""

    dataset: DatasetName
    train_size: int
    val_size: int
    epochs: int
    batch_size: int
    lr: float
    root: str | None = None
    seed: int = 0
    no_augment: bool = False
    flip: bool = False
    overfit: int | None = None

    @property
    def root_path(self) -> Path | None:
        return Path(self.root) if self.root else None

    def schedule(self) -> Schedule:
        steps_per_pass = math.ceil(self.train_size / self.batch_size)
        passes = math.ceil(OVERFIT_STEPS_PER_EPOCH / steps_per_pass) if self.overfit else 1
        return Schedule(self.epochs, self.batch_size, self.lr, passes)


def plan(options: TrainOptions) -> tuple[Recipe, DetectorSpec]:
    """Fill in the defaults. The spec has no class names yet: the data brings those."""
    dataset, arch = options.dataset or "shapes", options.arch or "fast"
    _refuse_contradictions(options, arch)
    train_size, epochs = DATASET_DEFAULTS[dataset][arch]
    if options.train_size and options.train_size < train_size:  # fewer images need more passes
        epochs = min(math.ceil(epochs * train_size / options.train_size), MOST_DEFAULT_EPOCHS)
    values: dict[str, Any] = ARCHITECTURE_DEFAULTS[arch] | {
        "dataset": dataset,
        "val_size": VAL_SIZE[dataset],
    }
    values |= {"train_size": train_size, "epochs": epochs}
    if options.overfit:  # nothing that fights memorising
        values |= {"train_size": options.overfit, "val_size": options.overfit}
        values |= {"epochs": OVERFIT_EPOCHS, "no_augment": True, "dropout": 0.0}
    values |= options.given()
    if arch == "fast":
        values.setdefault("grid_size", values["image_size"] // total_stride(arch))
    if options.root:
        values["root"] = str(options.root.resolve())
    return Recipe(**_pick(Recipe, values)), DetectorSpec((), **_pick(DetectorSpec, values))


def _refuse_contradictions(options: TrainOptions, arch: str) -> None:
    require(
        not (options.hidden and arch == "fast"),
        "--hidden sizes a dense head, and --arch fast has none. Use --arch small, or --width.",
    )
    require(
        not (options.flip and (options.no_augment or options.overfit)),
        "--flip is a part of the augmentation, which --no-augment and --overfit switch off.",
    )
    require(
        not (options.overfit and (options.train_size or options.val_size)),
        "--overfit N trains and scores on the same N images: drop --train-size and --val-size.",
    )


def _pick(kind: type, values: dict[str, Any]) -> dict[str, Any]:
    return {field.name: values[field.name] for field in fields(kind) if field.name in values}
