"""The flags of each command, which are also the keywords of its Python call.

Nothing here imports torch, so `--help` and a mistyped flag answer at once.
"""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args

from helpers.errors import require

Architecture = Literal["fast", "small", "yolov1"]
ConfidenceTarget = Literal["one", "iou"]
DatasetName = Literal["shapes", "mnist"]
Protocol = Literal["voc", "voc07", "coco"]
Split = Literal["train", "val", "test"]

DRAWING_CONFIDENCE = 0.25
SCORING_CONFIDENCE = 0.001  # low, because mAP needs the whole precision-recall curve
NMS_IOU = 0.45

_CHOICES = {
    "arch": Architecture,
    "confidence_target": ConfidenceTarget,
    "dataset": DatasetName,
    "protocol": Protocol,
    "split": Split,
}
_COUNTS = {"batch_size", "epochs", "grid_size", "hidden", "image_size", "num_boxes", "overfit"}
_COUNTS |= {"test_size", "train_size", "val_size"}
_PATHS = {"checkpoint", "detections", "ground_truth", "output_dir", "report", "resume", "root"}
_RANGES = {
    "conf_threshold": ("from 0 to 1", lambda value: 0 <= value <= 1),
    "nms_iou": ("from 0 to 1", lambda value: 0 <= value <= 1),
    "dropout": ("from 0 to below 1", lambda value: 0 <= value < 1),
    "lr": ("above 0", lambda value: 0 < value < math.inf),
    "width": ("above 0", lambda value: 0 < value < math.inf),
    "seed": ("from 0 to 4294967295", lambda value: isinstance(value, int) and 0 <= value < 2**32),
} | dict.fromkeys(_COUNTS, ("from 1 up, whole", lambda value: isinstance(value, int) and value > 0))


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(kw_only=True)
class _Options:
    """A flag means the same in every command, so one table checks them all."""

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            if name in _PATHS:
                setattr(self, name, Path(value).expanduser())
            elif name in _CHOICES:
                choices = get_args(_CHOICES[name])
                wanted = "one of " + ", ".join(choices)
                require(value in choices, f"{flag(name)} must be {wanted}, not {value!r}.")
            elif name in _RANGES:
                wanted, holds = _RANGES[name]
                valid = isinstance(value, int | float) and holds(value)
                require(valid, f"{flag(name)} must be a number {wanted}, not {value!r}.")

    def given(self) -> dict[str, Any]:
        """The options that are not at their default."""
        values = ((option, getattr(self, option.name)) for option in fields(self))
        return {option.name: value for option, value in values if value != option.default}


@dataclass(kw_only=True)
class TrainOptions(_Options):
    """Train a detector. What you leave out is chosen for the dataset and the architecture."""

    dataset: DatasetName | None = None
    """Generated shapes (the default), or scenes of MNIST digits."""
    root: Path | None = None
    """The folder that holds MNIST, or to download it to. By default, the data folder."""
    arch: Architecture | None = None
    """The network: fast (the default) has a convolutional head; yolov1 is the paper's."""
    width: float | None = None
    """Multiplies the channels of every convolution."""
    hidden: int | None = None
    """Units in the dense head of small and yolov1."""
    dropout: float | None = None
    """The share of the last layer's inputs to drop."""
    image_size: int | None = None
    """The side of the network's square input, in pixels."""
    grid_size: int | None = None
    """S, the cells along each side."""
    num_boxes: int | None = None
    """B, the boxes that each cell predicts."""
    confidence_target: ConfidenceTarget | None = None
    """What a responsible box's confidence learns: one (the default), or its IoU as in the paper."""
    train_size: int | None = None
    """Training scenes."""
    val_size: int | None = None
    """Validation scenes, which choose best.pt."""
    epochs: int | None = None
    """Passes over the training images."""
    batch_size: int | None = None
    """Images per step."""
    lr: float | None = None
    """The peak learning rate."""
    seed: int | None = None
    """Seeds the weights, the order of the images and the augmentation."""
    no_augment: bool = False
    """Train on the images exactly as they are."""
    flip: bool = False
    """Mirror images at random even where a mirror changes their meaning, as with digits."""
    overfit: int | None = None
    """Memorise this many images and score on those same ones, to check the pipeline."""
    device: str | None = None
    """cpu, cuda, cuda:1 or mps. By default, a GPU if there is one."""
    resume: Path | None = None
    """A run's last.pt, or its folder, to go on from. Add --epochs to extend the run."""
    output_dir: Path | None = None
    """Where to write. By default, a new numbered folder in runs/."""
    overwrite: bool = False
    """Replace the run that --output-dir holds."""


@dataclass(kw_only=True)
class EvaluateOptions(_Options):
    """Score a checkpoint on held-out images, or a COCO-format file of detections."""

    checkpoint: Path | None = None
    """The best.pt or last.pt to score."""
    dataset: DatasetName | None = None
    """By default, the dataset that the checkpoint was trained on."""
    root: Path | None = None
    """The folder that holds MNIST. By default, the one used for training."""
    split: Split | None = None
    """val (the default) chose the checkpoint; test is for the figure that you report."""
    val_size: int | None = None
    """Validation scenes. By default, as many as in training."""
    test_size: int | None = None
    """Test scenes; 1,000 by default."""
    detections: Path | None = None
    """Detections in COCO's JSON format, instead of a checkpoint."""
    ground_truth: Path | None = None
    """The COCO annotation file for --detections."""
    protocol: Protocol = "voc"
    """voc is all-point AP, voc07 is 11-point, coco gives COCO's twelve figures."""
    conf_threshold: float = SCORING_CONFIDENCE
    """Drop a checkpoint's boxes that score less."""
    nms_iou: float = NMS_IOU
    """Suppress a checkpoint's boxes that overlap a better one by more."""
    device: str | None = None
    """cpu, cuda, cuda:1 or mps. By default, a GPU if there is one."""
    report: Path | None = None
    """Write the figures to this JSON file."""


@dataclass(kw_only=True)
class PredictOptions(_Options):
    """Find objects in images. Writes a drawn copy of each, and detections.json."""

    checkpoint: Path
    """The best.pt or last.pt to use."""
    images: list[Path]
    """Image files, or folders to search."""
    conf_threshold: float = DRAWING_CONFIDENCE
    """Drop boxes that score less."""
    nms_iou: float = NMS_IOU
    """Suppress boxes that overlap a better one by more."""
    device: str | None = None
    """cpu, cuda, cuda:1 or mps. By default, a GPU if there is one."""
    output_dir: Path | None = None
    """Where to write. By default, a new numbered folder in runs/."""
    overwrite: bool = False
    """Replace the predictions that --output-dir holds."""

    def __post_init__(self) -> None:
        super().__post_init__()
        named = [self.images] if isinstance(self.images, str | Path) else self.images
        self.images = [Path(path).expanduser() for path in named]
