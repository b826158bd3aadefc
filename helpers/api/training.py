"""`vision train`: set a run up, or pick one up again, and train it to the end."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from helpers.api.folders import output_folder, refuse_inside, refuse_to_overwrite
from helpers.api.progress import ConsoleWatcher
from helpers.api.run_files import RUN_FILES, RunFiles
from helpers.datasets.source import complete_source, source_values
from helpers.datasets.splitting import LIST_FILES, Parts, write_lists
from helpers.detector import Detector
from helpers.errors import require
from helpers.inference.architectures import build_detector, copy_weights
from helpers.inference.checkpoint import Checkpoint, load_checkpoint, no_hashes
from helpers.inference.opening import open_detector
from helpers.options import TrainOptions, flag
from helpers.runtime.device import choose_device, describe
from helpers.training.data import Photos, RunData, scene_data
from helpers.training.detection import DetectionTask
from helpers.training.loop import Epoch, Trainer, Watcher
from helpers.training.recipes import Recipe, plan_recipe, plan_spec

SPLIT_FOLDER = "split"
FREE_ON_RESUME = {"resume", "epochs", "device", "root", "split_dir", "output_dir", "overwrite"}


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
    trainer, files = _resume(options, device) if options.resume else _start(options, device)
    watcher.started(_summary(files, trainer, device))
    try:
        for _ in trainer.epochs(watcher):
            files.record_epoch(trainer)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"To go on: vision train --resume {files.last}") from None
    detector, metrics = files.finish(trainer.history, device)
    return Run(files.folder, detector, trainer.history, metrics, files.data)


def _start(options: TrainOptions, device: torch.device) -> tuple[Trainer, RunFiles]:
    refuse_to_overwrite(options.output_dir, RUN_FILES, options.overwrite)
    source = complete_source(source_values(options))
    start = open_detector(options.weights, device) if options.weights else None
    require(
        not (start and start.detector.is_exported), "--weights needs a .pt file, not an export."
    )
    require(
        not (options.weights and options.output_dir)
        or Path(options.weights or "").resolve().parent != Path(options.output_dir or "").resolve(),
        f"--output-dir {options.output_dir} holds --weights, which the run would replace.",
    )
    spec = plan_spec(options, source, start)
    with torch.device("meta"):  # costs nothing, and finds a bad size before any data is made
        outline = build_detector(replace(spec, class_names=("any",)), torch.device("meta"))

    inherited, held_out, root = start.seen_hashes if start else no_hashes(), None, None
    if source.has_photos:
        photos = Photos.load(source, outline)
        splits, root = photos.split(options.val_fraction), photos.photos.export.data_folder
        source = replace(source, dataset=photos.photos.export.format)
        recipe = plan_recipe(options, source, spec.arch, (len(splits.train), len(splits.val)))
        data = photos.run_data(recipe, splits, inherited)
        held_out = photos.photos.hashes[splits.val] if splits.is_made else None
    else:
        recipe = plan_recipe(options, source, spec.arch)
        data = scene_data(recipe, spec)
    refuse_inside(root, options.output_dir)
    if held_out is not None and options.output_dir:
        lists = [f"{SPLIT_FOLDER}/{name}" for name in LIST_FILES]
        is_in_use = str((options.output_dir / SPLIT_FOLDER).resolve()) == source.split_dir
        require(
            not is_in_use, "The new split would replace --split-dir. Choose another --output-dir."
        )
        refuse_to_overwrite(options.output_dir, lists, options.overwrite)

    torch.manual_seed(recipe.seed)
    detector = build_detector(replace(spec, class_names=data.train.class_names), device)
    if start:
        copy_weights(start.detector, detector)
    origin = "stand-in" if start and start.data == "stand-in" else data.train.origin
    first = Checkpoint(
        detector, asdict(recipe), origin, data.train.hashes, 0, None, held_out, inherited
    )
    trainer = Trainer(task := _task(detector, data, recipe), recipe.schedule())
    files = RunFiles(output_folder(options.output_dir, "train", root), task, data, first)
    files.clear()  # only now that nothing is left to go wrong with the flags or the data
    if held_out is not None:
        test = photos.photos.in_split("test").nonzero().flatten()
        parts: Parts = {"train": splits.train, "val": splits.val, "test": test}
        write_lists(files.folder / SPLIT_FOLDER, photos.photos, parts)
    files.save_last(trainer)
    return trainer, files


def _resume(options: TrainOptions, device: torch.device) -> tuple[Trainer, RunFiles]:
    assert options.resume
    path = options.resume / "last.pt" if options.resume.is_dir() else options.resume
    saved = load_checkpoint(path, device)
    require(saved.trainer, f"{path} holds no optimiser state. Resume from the run's last.pt.")
    assert saved.trainer
    recipe, spec = _resumed_recipe(options, saved), saved.detector.spec
    folder = options.output_dir or path.parent
    if folder.resolve() != path.parent.resolve():
        refuse_to_overwrite(folder, RUN_FILES, options.overwrite)

    changed = f"The images are not those that {path} was trained on. Check --root"
    changed += ", or start a new run from its weights with --weights."
    if recipe.has_photos:
        photos = Photos.load(recipe, saved.detector)
        refuse_inside(photos.photos.export.data_folder, folder)
        splits = photos.split(recipe.val_fraction, saved.held_out_hashes)
        require(len(splits.train) >= recipe.train_size, changed)
        require(len(splits.val) >= recipe.val_size or recipe.overfit, changed)
        data = photos.run_data(recipe, splits, saved.inherited_hashes)
    else:
        data = scene_data(recipe, spec)
    is_same = torch.equal(data.train.hashes, saved.training_hashes)
    require(is_same and data.train.class_names == spec.class_names, changed)
    trainer = Trainer(task := _task(saved.detector, data, recipe), recipe.schedule())
    trainer.restore(saved.trainer)
    saved = replace(saved, recipe=asdict(recipe), trainer=None)
    files = RunFiles(output_folder(folder, "train"), task, data, saved)
    files.take_over(path.parent, trainer)
    return trainer, files


def _resumed_recipe(options: TrainOptions, saved: Checkpoint) -> Recipe:
    recipe = Recipe(**saved.recipe)
    stored, given = asdict(recipe) | asdict(saved.detector.spec), options.given()
    given |= source_values(options) | (
        {"weights": str(options.weights.resolve())} if options.weights else {}
    )
    for name, value in given.items():
        require(
            name in FREE_ON_RESUME or value == stored[name],
            f"This run was started with {flag(name)} {stored.get(name)}, and --resume cannot "
            f"change that to {value}.",
        )
    recipe = replace(
        recipe, **{name: given[name] for name in FREE_ON_RESUME & {*given} & {*stored}}
    )
    require(
        recipe.epochs >= saved.epoch,
        f"--epochs {recipe.epochs} is less than the {saved.epoch} done so far.",
    )
    return recipe


def _task(detector: Detector, data: RunData, recipe: Recipe) -> DetectionTask:
    flip = recipe.flip or data.train.can_mirror
    return DetectionTask(
        detector, data.train, data.val.images, not recipe.no_augment, flip, recipe.mosaic_share
    )


def _summary(files: RunFiles, trainer: Trainer, device: torch.device) -> str:
    task, recipe, val = files.task, files.recipe, files.data.val
    parameters = sum(tensor.numel() for tensor in task.model.parameters())
    lines = [f"{note}: {count:,}" for note, count in files.data.notes.items()]
    if val.as_given:
        lines.append(
            f"{len(val.as_given) - len(val.images):,} of the {len(val.as_given):,} validation "
            "images leak, and are left out. `vision audit` shows them."
        )
    kind = "photos" if recipe.has_photos else f"{recipe.dataset} scenes"
    scored_on = "the same images" if recipe.overfit else f"{len(task.val):,} others"
    resumed = f", from step {trainer.step:,}" if trainer.step else ""
    lines.append(
        f"Training {task.model.spec.arch} ({parameters:,} parameters) on {len(task.train):,} "
        f"{kind} ({task.train.origin}), scored on {scored_on}: "
        f"{trainer.total_steps:,} steps on {describe(device)}{resumed}"
    )
    return "\n".join(lines)
