"""`vision train`: set a run up, or pick one up again, and train it to the end."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from helpers.api import run_setup
from helpers.api.progress import ConsoleWatcher
from helpers.api.reports import Report
from helpers.api.run_files import open_run, refuse_taken_folder
from helpers.api.run_setup import Setup
from helpers.detector import Detector
from helpers.errors import VisionError
from helpers.options import TrainOptions
from helpers.profiling import count_parameters
from helpers.runtime import distributed
from helpers.runtime.device import choose_device, describe
from helpers.training.data import RunData
from helpers.training.loop import Epoch, Watcher


@dataclass(frozen=True)
class Run:
    folder: Path
    detector: Detector  # with the weights of best.pt
    history: list[Epoch]
    metrics: dict[str, Any]  # as in best_metrics.json
    data: RunData

    @property
    def best(self) -> Path:
        return self.folder / "best.pt"

    def __repr__(self) -> str:
        return f"Run({self.folder}, {self.metrics['split']} map50 {self.metrics['map50']:.3f})"


def train(watcher: Watcher | None = None, **flags: Any) -> Run:
    """Train a detector. The keywords are the fields of `TrainOptions`; `Watcher()` is silent."""
    options, watcher = TrainOptions(**flags), watcher or ConsoleWatcher()
    device = choose_device(options.device)
    refuse_taken_folder(options)  # now, and not after a long read
    setup = (run_setup.resume if options.resume else run_setup.start)(options, device)
    if distributed.rank() == 0:
        detector, outcome = _lead(setup, options, watcher, device)
    else:
        setup.trainer.fit()
        detector, outcome = setup.template.detector, (Path(), {})
    folder, metrics = distributed.gathered(outcome)[0]
    distributed.follow_leader(detector)
    return Run(folder, detector, setup.trainer.history, metrics, setup.data)


def _lead(
    setup: Setup, options: TrainOptions, watcher: Watcher, device: torch.device
) -> tuple[Detector, tuple[Path, Report]]:
    """Train, and write the files. Returns the best detector, with its folder and metrics."""
    with open_run(setup, options) as files:
        try:
            watcher.started(_summary(setup, device))
            for _ in setup.trainer.epochs(watcher):
                files.record_epoch()
            detector, metrics = files.finish()
        except torch.OutOfMemoryError as error:
            raise VisionError(f"{device} is full. Lower --batch-size or --image-size.") from error
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"To go on: vision train --resume {files.last}") from None
    return detector, (files.folder, metrics)


def _summary(setup: Setup, device: torch.device) -> str:
    trainer, recipe, detector = setup.trainer, setup.recipe, setup.template.detector
    train, val = setup.data.train, setup.data.val
    lines = [f"{note}: {count:,}" for note, count in setup.data.notes.items()]
    if val.as_given:
        lines.append(
            f"{len(val.as_given) - len(val.images):,} of the {len(val.as_given):,} validation "
            "images leak, and are left out. `vision audit` shows them."
        )
    kind = "photos" if recipe.has_photos else f"{recipe.dataset} scenes"
    scored_on = "the same images" if recipe.overfit else f"{len(val.images):,} others"
    processes = f" × {distributed.world_size()}" if distributed.world_size() > 1 else ""
    resumed = f", from step {trainer.step:,}" if trainer.step else ""
    lines.append(
        f"Training {detector.spec.arch} ({count_parameters(detector):,} parameters) on "
        f"{len(train):,} {kind} ({train.origin}), scored on {scored_on}: "
        f"{trainer.total_steps:,} steps on {describe(device)}{processes}{resumed}"
    )
    return "\n".join(lines)
