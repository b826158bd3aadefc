"""The checkpoint file: plain tensors and values, so that opening one never runs code."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from helpers.datasets.labelled import Origin
from helpers.detector import Detector, DetectorSpec
from helpers.errors import VisionError, require
from helpers.inference.architectures import empty_detector
from helpers.runtime.files import load_tensors, replacing

FORMAT = "vision-from-scratch detector"
FORMAT_VERSION = 3  # earlier ones lack only what has a default here, in the Recipe and in the spec


def no_hashes() -> Tensor:
    return torch.empty(0, dtype=torch.long)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    detector: Detector
    recipe: dict[str, Any]  # the fields of the Recipe that trained it
    data: Origin
    training_hashes: Tensor  # of every image that it was trained on
    epoch: int
    trainer: dict[str, Any] | None = None  # only in last.pt
    held_out_hashes: Tensor | None = None  # of its validation images, if the run made the split
    inherited_hashes: Tensor = field(default_factory=no_hashes)  # what --weights had learned from
    labels_hash: int | None = None  # of the training and validation boxes

    @property
    def seen_hashes(self) -> Tensor:
        return torch.cat([self.training_hashes, self.inherited_hashes]).unique()

    def save(self, path: Path) -> None:
        content = {"format": FORMAT, "format_version": FORMAT_VERSION} | vars(self)
        del content["detector"]
        content |= {"spec": asdict(self.detector.spec), "weights": self.detector.state_dict()}
        with replacing(path) as file:
            torch.save(content, file)


def load_checkpoint(path: Path, device: torch.device) -> Checkpoint:
    """Open a checkpoint, with its detector on the device and ready to predict."""
    require(not path.is_dir(), f"{path} is a folder. Name a checkpoint, such as {path}/best.pt.")
    require(path.is_file(), f"There is no checkpoint at {path}.")
    foreign = f"{path} is not a checkpoint written by `vision train`"
    try:
        content = load_tensors(path)
    except PermissionError:
        raise
    except Exception as error:  # of many kinds, depending on where the bytes go wrong
        raise VisionError(f"{foreign}, or it is cut off or damaged.") from error
    require(isinstance(content, dict) and content.pop("format", None) == FORMAT, f"{foreign}.")
    version = content.pop("format_version", None)
    require(
        version in range(1, FORMAT_VERSION + 1),
        f"{path} has checkpoint format {version}, and this release reads 1 to {FORMAT_VERSION}. "
        "Upgrade vision-from-scratch.",
    )
    try:
        detector = empty_detector(DetectorSpec(**content.pop("spec")), device)
        detector.load_state_dict(content.pop("weights"))
        return Checkpoint(detector.eval(), **content)
    except (KeyError, TypeError, RuntimeError) as error:
        raise VisionError(f"{path} is damaged: its parts do not fit together.") from error
