"""The files of a training run."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from helpers import plots
from helpers.api.reports import as_given_report, detector_report
from helpers.detector import Detector
from helpers.errors import require
from helpers.inference.checkpoint import Checkpoint, load_checkpoint
from helpers.options import DRAWING_CONFIDENCE, SCORING_CONFIDENCE
from helpers.runtime.device import device_of
from helpers.runtime.files import write_json
from helpers.training.data import RunData
from helpers.training.detection import DetectionTask, detect_and_score
from helpers.training.loop import Epoch, Trainer
from helpers.training.recipes import Recipe

RUN_FILES = (
    "best.pt",
    "last.pt",
    "history.json",
    "history.png",
    "predictions.png",
    "best_metrics.json",
)
SECONDS_BETWEEN_PLOTS = 10
IMAGES_SHOWN = 8


def best_epoch(history: list[Epoch]) -> int:
    """By both figures: mAP@0.5 alone soon reaches its ceiling, and would then choose by luck."""
    return int(max(history, key=lambda row: row["map50"] + row["map50_95"])["epoch"])


class RunFiles:
    """`origin` is a checkpoint of this run, which the later ones differ from only by training."""

    def __init__(
        self, folder: Path, task: DetectionTask, data: RunData, origin: Checkpoint
    ) -> None:
        self.folder, self.task, self.data, self.origin = folder, task, data, origin
        self.recipe = Recipe(**origin.recipe)
        self.best, self.last = folder / "best.pt", folder / "last.pt"
        self.plotted_at = time.monotonic()

    def clear(self) -> None:
        for name in RUN_FILES:
            (self.folder / name).unlink(missing_ok=True)

    def save_last(self, trainer: Trainer) -> None:
        replace(self._checkpoint(trainer), trainer=trainer.state()).save(self.last)

    def take_over(self, source: Path, trainer: Trainer) -> None:
        """Go on from a restored trainer, whose best epoch so far lies in the `source` folder."""
        earlier_best = None
        if trainer.history and best_epoch(trainer.history) < len(trainer.history):
            require(
                (source / "best.pt").is_file(),
                f"This run's best epoch was {best_epoch(trainer.history)}, but there is no "
                f"best.pt in {source}. Put it beside last.pt.",
            )
            earlier_best = load_checkpoint(source / "best.pt", device_of(self.task.model))
        if not self.folder.samefile(source):
            self.clear()  # only now that nothing is left to refuse
            if earlier_best:
                earlier_best.save(self.best)
        self.record_epoch(trainer)

    def record_epoch(self, trainer: Trainer) -> None:
        history = trainer.history
        # best.pt goes first: after a crash between the two saves, the epoch is simply repeated.
        if history and best_epoch(history) == len(history):
            self._checkpoint(trainer).save(self.best)
        self.save_last(trainer)
        write_json(self.folder / "history.json", history)
        if history and time.monotonic() - self.plotted_at > SECONDS_BETWEEN_PLOTS:
            self._plot_history(history)

    def finish(self, history: list[Epoch], device: torch.device) -> tuple[Detector, dict[str, Any]]:
        """Score and draw best.pt. Returns its detector and its metrics."""
        best, val = load_checkpoint(self.best, device), self.task.val
        found, voc, coco = detect_and_score(best.detector, val)
        split, nms_iou = "train" if self.recipe.overfit else "val", best.detector.nms_iou
        metrics = detector_report(voc, best, val, split, SCORING_CONFIDENCE, nms_iou)
        metrics |= {"map50_95": coco.map50_95, "map50_95_protocol": coco.protocol}
        metrics |= as_given_report(
            best.detector.for_prediction(), self.data.val, "voc", SCORING_CONFIDENCE, nms_iou
        )
        metrics |= {"repairs": self.data.notes}
        write_json(self.folder / "best_metrics.json", metrics)

        confident = found[found.scores >= DRAWING_CONFIDENCE]
        figure = plots.gallery(val[:IMAGES_SHOWN], confident)
        plots.save(figure, self.folder / "predictions.png", val.origin)
        self._plot_history(history)
        return best.detector, metrics

    def _checkpoint(self, trainer: Trainer) -> Checkpoint:
        return replace(self.origin, detector=self.task.model, epoch=len(trainer.history))

    def _plot_history(self, history: list[Epoch]) -> None:
        split = "training" if self.recipe.overfit else "validation"
        figure = plots.history(history, self.recipe.epochs, split)
        plots.save(figure, self.folder / "history.png", self.task.train.origin)
        self.plotted_at = time.monotonic()
