"""Turning the flags that were given into a complete recipe."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any

from helpers.datasets.source import SCENES, Source
from helpers.detector import DetectorSpec
from helpers.errors import require
from helpers.inference.checkpoint import Checkpoint
from helpers.options import TrainOptions, flag
from helpers.training.optimising import Schedule
from helpers.yolov1.networks import dilations_to_see, total_stride

ARCHITECTURE_DEFAULTS: dict[str, dict[str, Any]] = {
    "fast": {"image_size": 112, "batch_size": 32, "lr": 5e-3},
    "small": {"image_size": 112, "batch_size": 32, "lr": 1e-3},
    "yolov1": {"image_size": 448, "batch_size": 16, "lr": 2e-4, "hidden": 4096, "dropout": 0.5},
    "yolo11": {"image_size": 128, "batch_size": 16, "lr": 5e-3, "average": True},
}
PHOTO_DEFAULTS: dict[str, dict[str, Any]] = {
    "fast": {"image_size": 224, "batch_size": 16},
    "yolo11": {"image_size": 320, "lr": 3e-3, "mosaic_share": 0.75},
}
FULL_RECIPES: dict[str, dict[str, Any]] = {  # flags for a GPU, and as many photos as VOC has
    "yolov1": {"image_size": 448, "epochs": 135, "batch_size": 64, "confidence_target": "iou"},
    "yolo11n": {"image_size": 640, "epochs": 100, "batch_size": 32, "lr": 2e-3},
}
# Training scenes and epochs, chosen on validation scenes. The dense heads learn more slowly.
SCENE_DEFAULTS = {
    "shapes": {
        "fast": (3_000, 3),
        "small": (2_000, 20),
        "yolov1": (2_000, 40),
        "yolo11": (3_000, 4),
    },
    "mnist": {
        "fast": (40_000, 5),
        "small": (10_000, 12),
        "yolov1": (10_000, 20),
        "yolo11": (20_000, 4),
    },
}
VAL_SIZE = {"shapes": 500, "mnist": 1_000}
# Epochs on 100 photos, which fall with the square root of their number, and the fewest of all.
PHOTO_EPOCHS = {"fast": (100, 20), "small": (100, 20), "yolov1": (100, 20), "yolo11": (31, 18)}
MOST_DEFAULT_EPOCHS = 100
FEW_PHOTOS, SMALL_BATCH = 1_000, 8  # few photos need more steps, and so smaller batches
OVERFIT_EPOCHS, OVERFIT_STEPS_PER_EPOCH = 8, 25
YOLOV1_FLAGS = {"width", "hidden", "dropout", "grid_size", "num_boxes", "confidence_target"}
FIXED_BY_WEIGHTS = ("arch", "width", "hidden", "num_boxes")


@dataclass(frozen=True, kw_only=True)
class Recipe(Source):
    """What a detector is trained on, and how. With its DetectorSpec, this fixes the whole run."""

    train_size: int
    val_size: int
    epochs: int
    batch_size: int
    lr: float
    seed: int = 0
    no_augment: bool = False
    flip: bool = False
    overfit: int | None = None
    val_fraction: float | None = None
    weights: str | None = None
    mosaic_share: float = 0.0
    average: bool = False

    def schedule(self) -> Schedule:
        steps_per_pass = math.ceil(self.train_size / self.batch_size)
        passes = math.ceil(OVERFIT_STEPS_PER_EPOCH / steps_per_pass) if self.overfit else 1
        return Schedule(self.epochs, self.batch_size, self.lr, passes, self.average)


def plan_spec(options: TrainOptions, source: Source, weights: Checkpoint | None) -> DetectorSpec:
    """The network, which is that of `weights` when fine-tuning. The data brings the class names."""
    start = weights.detector.spec if weights else None
    arch = options.arch or (start.arch if start else "yolo11n" if source.has_photos else "fast")
    _refuse_contradictions(options, source, arch)
    values = asdict(start) if start else _defaults(arch, source)
    if weights and _family(arch) == "yolo11":  # a size for scenes does not suit photos
        had_photos = weights.recipe.get("dataset") not in SCENES
        if had_photos != source.has_photos:
            values["image_size"] = _defaults(arch, source)["image_size"]
    for name, value in options.given().items():
        require(
            not (start and name in FIXED_BY_WEIGHTS and value != values[name]),
            f"--weights has {flag(name)} {values.get(name)}, and cannot become {value}.",
        )
    values |= ({"dropout": 0.0} if options.overfit else {}) | options.given()
    if arch == "fast" and (options.image_size or not start):
        values["grid_size"] = options.grid_size or values["image_size"] // total_stride(arch)
    if arch == "fast" and source.has_photos and not start:  # an object may fill the picture
        values["dilations"] = dilations_to_see(values["image_size"])
    return DetectorSpec(**_pick(DetectorSpec, values | {"arch": arch, "class_names": ()}))


def plan_recipe(
    options: TrainOptions, source: Source, arch: str, photos: tuple[int, int] | None = None
) -> Recipe:
    """`photos` is how many there are to train and to validate on; scenes are made to order."""
    values = _defaults(arch, source)
    if photos:
        train_size, val_size = photos
        count, (on_100, fewest) = options.train_size or train_size, PHOTO_EPOCHS[_family(arch)]
        epochs = max(round(on_100 * math.sqrt(100 / count)), fewest)
        if _family(arch) == "yolo11" and count < FEW_PHOTOS:
            values["batch_size"] = SMALL_BATCH
    else:
        assert source.dataset
        (train_size, epochs), val_size = (
            SCENE_DEFAULTS[source.dataset][_family(arch)],
            VAL_SIZE[source.dataset],
        )
        if options.train_size and options.train_size < train_size:  # fewer need more passes
            epochs = math.ceil(epochs * train_size / options.train_size)
    values |= {"train_size": train_size, "val_size": val_size}
    values |= {"epochs": min(epochs, MOST_DEFAULT_EPOCHS)}
    if options.overfit:  # nothing that fights memorising
        values |= {"train_size": options.overfit, "val_size": options.overfit}
        values |= {"epochs": OVERFIT_EPOCHS, "no_augment": True}
    values |= options.given() | asdict(source)
    if options.weights:
        values["weights"] = str(options.weights.resolve())
    return Recipe(**_pick(Recipe, values))


def _family(arch: str) -> str:
    return "yolo11" if arch.startswith("yolo11") else arch


def _defaults(arch: str, source: Source) -> dict[str, Any]:
    arch = _family(arch)
    return ARCHITECTURE_DEFAULTS[arch] | (PHOTO_DEFAULTS.get(arch, {}) if source.has_photos else {})


def _refuse_contradictions(options: TrainOptions, source: Source, arch: str) -> None:
    foreign = sorted(map(flag, YOLOV1_FLAGS & options.given().keys()))
    require(
        not (foreign and _family(arch) == "yolo11"),
        f"{', '.join(foreign)} shapes a YOLOv1, not {arch}. Drop it, or add --arch fast.",
    )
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
    require(
        source.has_photos or not options.val_fraction,
        "--val-fraction splits a folder of photos. For scenes, use --val-size.",
    )


def _pick(kind: type, values: dict[str, Any]) -> dict[str, Any]:
    return {field.name: values[field.name] for field in fields(kind) if field.name in values}
