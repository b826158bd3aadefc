"""The flags of each command, which are also the keywords of its Python call.

Nothing here imports torch, so `--help` and a mistyped flag answer at once.
"""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args

from helpers.errors import require

Architecture = Literal[
    "fast", "small", "yolov1", "yolo11n", "yolo11s", "yolo11m", "yolo11l", "yolo11x"
]
ConfidenceTarget = Literal["one", "iou"]
DatasetName = Literal["shapes", "mnist", "voc", "yolo", "coco"]
Protocol = Literal["voc", "voc07", "coco"]
Split = Literal["train", "val", "test"]
VocYear = Literal["2007", "2012", "2007+2012"]

DRAWING_CONFIDENCE = 0.25
SCORING_CONFIDENCE = 0.001  # low, because mAP needs the whole precision-recall curve
NMS_IOU = 0.45

_CHOICES = {
    "arch": Architecture,
    "confidence_target": ConfidenceTarget,
    "dataset": DatasetName,
    "protocol": Protocol,
    "split": Split,
    "voc_year": VocYear,
}
_COUNTS = {"batch_size", "epochs", "grid_size", "hidden", "image_size", "num_boxes", "overfit"}
_COUNTS |= {"test_size", "train_size", "val_size"}
_PATHS = {"checkpoint", "detections", "ground_truth", "output_dir", "report", "resume", "root"}
_PATHS |= {"html", "images_dir", "json", "labels_dir", "output", "split_dir", "video", "weights"}
_PATHS |= {"write_split"}
_RANGES = {
    "conf_threshold": ("from 0 to 1", lambda value: 0 <= value <= 1),
    "nms_iou": ("from 0 to 1", lambda value: 0 <= value <= 1),
    "dropout": ("from 0 to below 1", lambda value: 0 <= value < 1),
    "val_fraction": ("above 0 and below 1", lambda value: 0 < value < 1),
    "camera": ("from 0 up, whole", lambda value: isinstance(value, int) and value >= 0),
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
                setattr(self, name, value := str(value))  # a year may come as a number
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
class DatasetOptions(_Options):
    """How to read a folder of photos and labels."""

    dataset: DatasetName | None = None
    """The format of the root, which is otherwise found; or generated shapes, or MNIST scenes."""
    images_dir: Path | None = None
    """The folder of images, if it is not found: a path from the root, or a full one."""
    labels_dir: Path | None = None
    """The folder of labels, if it is not found: a path from the root, or a full one."""
    classes: list[str] | None = None
    """The class names in the order of their ids, or one file that holds them."""
    split_dir: Path | None = None
    """A folder with train.txt, val.txt and test.txt, to use instead of the dataset's splits."""
    group_by: str | None = None
    """A regular expression whose match in a file's name says which recording it is from, or off."""
    backgrounds: bool = False
    """Images without a label file show no object, however many they are."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.classes is not None:
            self.classes = [str(name) for name in _as_list(self.classes)]


@dataclass(kw_only=True)
class _ReadingOptions(DatasetOptions):
    root: Path | None = None
    """Your dataset's folder, data.yaml or COCO file. For MNIST and official VOC, where they lie."""
    voc_year: VocYear | None = None
    """Use official PASCAL VOC, and download it if it is missing."""
    skip_bad: bool = False
    """Go on without the images that have a problem."""


@dataclass(kw_only=True)
class TrainOptions(_ReadingOptions):
    """Train a detector. What you leave out is chosen for the dataset and the architecture."""

    arch: Architecture | None = None
    """The first three are YOLOv1s. By default, yolo11n for photos and fast for scenes."""
    width: float | None = None
    """Multiplies the channels of every convolution."""
    hidden: int | None = None
    """Units in the dense head of small and yolov1."""
    dropout: float | None = None
    """The share of the last layer's inputs to drop."""
    image_size: int | None = None
    """The longer side of the network's input, in pixels."""
    grid_size: int | None = None
    """S, the cells along each side."""
    num_boxes: int | None = None
    """B, the boxes that each cell predicts."""
    confidence_target: ConfidenceTarget | None = None
    """What a responsible box's confidence learns: one (the default), or its IoU as in the paper."""
    train_size: int | None = None
    """Use this many training images."""
    val_size: int | None = None
    """Use this many validation images, which choose best.pt."""
    val_fraction: float | None = None
    """Split the training and validation photos anew. Without a given split, 0.2 is held out."""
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
    """Mirror images at random. Leave it out where that changes their meaning: signs, text."""
    overfit: int | None = None
    """Memorise this many images and score on those same ones, to check the pipeline."""
    device: str | None = None
    """cpu, cuda, cuda:1 or mps. By default, a GPU if there is one."""
    weights: Path | None = None
    """A checkpoint to fine-tune from: ours, or an official YOLO11. It may have other classes."""
    resume: Path | None = None
    """A run's last.pt, or its folder, to go on from. Add --epochs to extend the run."""
    output_dir: Path | None = None
    """Where to write. By default, a new numbered folder in runs/."""
    overwrite: bool = False
    """Replace the run that --output-dir holds."""


@dataclass(kw_only=True)
class EvaluateOptions(_ReadingOptions):
    """Score a checkpoint, by default on its run's validation images, or a file of detections."""

    checkpoint: Path | None = None
    """A best.pt or last.pt, an official YOLO11, or an exported .onnx file."""
    split: Split | None = None
    """val (the default) chose the checkpoint; test is for the figure that you report."""
    val_size: int | None = None
    """Use this many validation images. By default, as many as in training."""
    test_size: int | None = None
    """Use this many test images. By default, all photos or 1,000 scenes."""
    detections: Path | None = None
    """Detections in COCO's JSON format, instead of a checkpoint."""
    ground_truth: Path | None = None
    """The COCO annotation file for --detections."""
    protocol: Protocol = "voc"
    """voc is all-point AP, voc07 is 11-point, coco gives COCO's twelve figures."""
    conf_threshold: float = SCORING_CONFIDENCE
    """Drop a checkpoint's boxes that score less."""
    nms_iou: float | None = None
    """Suppress boxes that overlap a better one by more: 0.45 for YOLOv1, 0.7 for YOLO11."""
    device: str | None = None
    """cpu, cuda, cuda:1 or mps. By default, a GPU if there is one."""
    report: Path | None = None
    """Write the figures to this JSON file."""
    output_dir: Path | None = None
    """Where to draw the error analysis. For a checkpoint, by default a new folder in runs/."""
    no_plots: bool = False
    """Draw nothing."""
    overwrite: bool = False
    """Replace the error analysis that --output-dir holds."""


@dataclass(kw_only=True)
class PredictOptions(_Options):
    """Find objects in images or video. Writes a drawn copy of each, and detections.json."""

    checkpoint: Path
    """A best.pt or last.pt, an official YOLO11, or an exported .onnx file."""
    images: list[Path] | None = None
    """Image files, or folders to search."""
    video: Path | None = None
    """A video file."""
    camera: int | None = None
    """A webcam's number, usually 0. Shows a window until you press q."""
    save_labels: bool = False
    """Also write the boxes as YOLO labels. No label file is ever replaced."""
    no_draw: bool = False
    """Write no drawn copies."""
    conf_threshold: float = DRAWING_CONFIDENCE
    """Drop boxes that score less."""
    nms_iou: float | None = None
    """Suppress boxes that overlap a better one by more: 0.45 for YOLOv1, 0.7 for YOLO11."""
    device: str | None = None
    """cpu, cuda, cuda:1 or mps. By default, a GPU if there is one."""
    output_dir: Path | None = None
    """Where to write. By default, a new numbered folder in runs/."""
    overwrite: bool = False
    """Replace the predictions that --output-dir holds."""

    def __post_init__(self) -> None:
        super().__post_init__()
        given = [name for name in ("images", "video", "camera") if getattr(self, name) is not None]
        require(len(given) == 1, "Give one of --images, --video and --camera.")
        require(
            self.images is not None or not self.save_labels,
            "--save-labels writes a file for each image, so it needs --images.",
        )
        if self.images is not None:
            self.images = [Path(path).expanduser() for path in _as_list(self.images)]


@dataclass(kw_only=True)
class AuditOptions(DatasetOptions):
    """Check a dataset for problems and leaks. Exit status: 0 clean, 1 leaking, 2 unreadable."""

    root: Path
    """The dataset's folder, data.yaml or COCO file."""
    json: Path | None = None
    """Where to write the findings. By default, in a new numbered folder in runs/."""
    html: Path | None = None
    """Where to write the page. By default, beside the JSON file."""
    write_split: Path | None = None
    """Write a split without leaks to this folder, as list files for --split-dir."""
    val_fraction: float | None = None
    """The share of validation images in that split. By default, as given, or else 0.2."""


@dataclass(kw_only=True)
class ExportOptions(_Options):
    """Write a detector as an ONNX file, and check that the file gives the same output."""

    checkpoint: Path
    """A best.pt or last.pt, or an official YOLO11."""
    output: Path | None = None
    """The .onnx file to write. By default, beside the checkpoint and with its name."""
    overwrite: bool = False
    """Replace that file if it exists."""


def _as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | Path) else list(value)
