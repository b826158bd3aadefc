"""`vision train`: set a run up, or pick one up again, and train it to the end."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from helpers.api.folders import output_folder, refuse_to_overwrite
from helpers.api.progress import ConsoleWatcher
from helpers.api.run_files import RUN_FILES, RunFiles
from helpers.datasets.catalogue import load_splits
from helpers.datasets.labelled import LabelledImages
from helpers.detector import Detector
from helpers.errors import require
from helpers.inference.architectures import build_detector
from helpers.inference.checkpoint import Checkpoint, load_checkpoint
from helpers.options import Split, TrainOptions, flag
from helpers.runtime.device import choose_device, describe
from helpers.training.detection import DetectionTask
from helpers.training.loop import Epoch, Trainer, Watcher
from helpers.training.recipes import Recipe, plan

FREE_ON_RESUME = {"resume", "epochs", "device", "root", "output_dir", "overwrite"}


@dataclass(frozen=True)
class Run:
    folder: Path
    detector: Detector  # with the weights of best.pt
    history: list[Epoch]
    metrics: dict[str, Any]  # as in best_metrics.json

    @property
    def best(self) -> Path:
        return self.folder / "best.pt"

    def __repr__(self) -> str:
        return f"Run({self.folder}, {self.metrics['split']} map50 {self.metrics['map50']:.3f})"


def train(watcher: Watcher | None = None, **flags: Any) -> Run:
    """Train a detector. The keywords are the fields of `TrainOptions`; `Watcher()` is silent."""
    options, watcher = TrainOptions(**flags), watcher or ConsoleWatcher()
    device = choose_device(options.device)
    trainer, files = _resume(options, device) if options.resume else _start(options, device)
    watcher.started(_summary(files, trainer, device))
    try:
        for _ in trainer.epochs(watcher):
            files.record_epoch(trainer)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"To go on: vision train --resume {files.last}") from None
    detector, metrics = files.finish(trainer.history, device)
    return Run(files.folder, detector, trainer.history, metrics)


def _start(options: TrainOptions, device: torch.device) -> tuple[Trainer, RunFiles]:
    refuse_to_overwrite(options.output_dir, RUN_FILES, options.overwrite)
    recipe, spec = plan(options)
    with torch.device("meta"):  # costs nothing, and finds a bad size before any data is made
        build_detector(replace(spec, class_names=("any",)), torch.device("meta"))
    train, val = _train_and_val(recipe, spec.image_size)
    torch.manual_seed(recipe.seed)
    detector = build_detector(replace(spec, class_names=train.class_names), device)
    task = _task(detector, train, val, recipe)
    trainer = Trainer(task, recipe.schedule())
    files = RunFiles(output_folder(options.output_dir, "train"), task, recipe)
    files.clear()  # only now that nothing is left to go wrong with the flags or the data
    files.save_last(trainer)
    return trainer, files


def _resume(options: TrainOptions, device: torch.device) -> tuple[Trainer, RunFiles]:
    assert options.resume
    path = options.resume / "last.pt" if options.resume.is_dir() else options.resume
    saved = load_checkpoint(path, device)
    require(saved.trainer, f"{path} holds no optimiser state. Resume from the run's last.pt.")
    assert saved.trainer
    recipe = _resumed_recipe(options, saved)
    folder = options.output_dir or path.parent
    if folder.resolve() != path.parent.resolve():
        refuse_to_overwrite(folder, RUN_FILES, options.overwrite)

    train, val = _train_and_val(recipe, saved.detector.spec.image_size)
    task = _task(saved.detector, train, val, recipe)
    require(
        torch.equal(task.train.hashes, saved.training_hashes),
        f"The training images are not those that {path} was trained on. Check --root.",
    )
    trainer = Trainer(task, recipe.schedule())
    trainer.restore(saved.trainer)
    files = RunFiles(output_folder(folder, "train"), task, recipe)
    files.take_over(path.parent, trainer)
    return trainer, files


def _resumed_recipe(options: TrainOptions, saved: Checkpoint) -> Recipe:
    stored = saved.recipe | asdict(saved.detector.spec)
    for name, value in options.given().items():
        require(
            name in FREE_ON_RESUME or value == stored[name],
            f"This run was started with {flag(name)} {stored.get(name)}, and --resume cannot "
            f"change that to {value}.",
        )
    recipe = Recipe(**saved.recipe)
    epochs = options.epochs or recipe.epochs
    require(epochs >= saved.epoch, f"--epochs {epochs} is less than the {saved.epoch} done so far.")
    root = str(options.root.resolve()) if options.root else recipe.root
    return replace(recipe, epochs=epochs, root=root)


def _train_and_val(recipe: Recipe, image_size: int) -> tuple[LabelledImages, LabelledImages]:
    scored: Split = "train" if recipe.overfit else "val"
    sizes: dict[Split, int] = {scored: recipe.val_size, "train": recipe.train_size}
    splits = load_splits(recipe.dataset, sizes, image_size, recipe.root_path)
    return splits["train"], splits[scored]


def _task(
    detector: Detector, train: LabelledImages, val: LabelledImages, recipe: Recipe
) -> DetectionTask:
    flip = recipe.flip or train.can_mirror
    return DetectionTask(detector, train, val, augment=not recipe.no_augment, flip=flip)


def _summary(files: RunFiles, trainer: Trainer, device: torch.device) -> str:
    task, recipe = files.task, files.recipe
    parameters = sum(tensor.numel() for tensor in task.model.parameters())
    scored_on = "the same images" if recipe.overfit else f"{len(task.val):,} others"
    resumed = f", from step {trainer.step:,}" if trainer.step else ""
    return (
        f"Training {task.model.spec.arch} ({parameters:,} parameters) on {len(task.train):,} "
        f"{recipe.dataset} scenes ({task.train.origin}), scored on {scored_on}: "
        f"{trainer.total_steps:,} steps on {describe(device)}{resumed}"
    )
