"""From flags, or from a last.pt, to a run that is ready to train. Nothing here writes a file."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from helpers.api.folders import refuse_inside
from helpers.datasets.photo_set import PhotoSet
from helpers.datasets.source import Source, complete_source, source_values
from helpers.datasets.splitting import Parts
from helpers.detector import Detector, DetectorSpec
from helpers.errors import require
from helpers.inference.architectures import build_detector, copy_weights, outline_of
from helpers.inference.checkpoint import Checkpoint, load_checkpoint, no_hashes
from helpers.inference.opening import open_detector
from helpers.options import TrainOptions, flag
from helpers.runtime.files import file_stamp
from helpers.training.data import Photos, RunData, scene_data
from helpers.training.detection import DetectionTask
from helpers.training.loop import Trainer
from helpers.training.recipes import Recipe, plan_recipe, plan_spec

MAY_CHANGE = {"epochs", "root", "split_dir"}  # of the recipe, when a run is resumed
FREE_ON_RESUME = MAY_CHANGE | {"resume", "device", "output_dir", "overwrite"}


@dataclass(frozen=True, eq=False)
class Setup:
    """`template` is a checkpoint of this run, which the later ones differ from only by training."""

    trainer: Trainer
    data: RunData
    template: Checkpoint
    photos: PhotoSet | None = None
    new_split: Parts | None = None
    resumed_stamp: list[int] | None = None  # of the last.pt that it was read from

    @property
    def recipe(self) -> Recipe:
        return Recipe(**self.template.recipe)


def resumed_file(options: TrainOptions) -> Path:
    assert options.resume
    return options.resume / "last.pt" if options.resume.is_dir() else options.resume


def resumed_folder(options: TrainOptions) -> Path | None:
    return options.resume and resumed_file(options).parent


def start(options: TrainOptions, device: torch.device) -> Setup:
    source, weights = complete_source(source_values(options)), _open_weights(options, device)
    spec, inherited = plan_spec(options, source, weights), no_hashes()
    if weights:
        inherited = weights.seen_hashes
    recipe, data, photos, parts = _new_data(options, source, spec, inherited)

    torch.manual_seed(recipe.seed)
    detector = build_detector(replace(spec, class_names=data.train.class_names), device)
    if weights:
        copy_weights(weights.detector, detector)
    kind = "stand-in" if weights and weights.data == "stand-in" else data.train.origin
    held_out = photos.hashes[parts["val"]] if photos and parts else None
    template = Checkpoint(
        detector,
        asdict(recipe),
        data=kind,
        training_hashes=data.train.hashes,
        epoch=0,
        held_out_hashes=held_out,
        inherited_hashes=inherited,
        labels_hash=data.labels_hash,
    )
    return Setup(_trainer(detector, data, recipe), data, template, photos, parts)


def _open_weights(options: TrainOptions, device: torch.device) -> Checkpoint | None:
    if not options.weights:
        return None
    weights = open_detector(options.weights, device)
    require(not weights.detector.is_exported, "--weights needs a .pt file, not an export.")
    require(
        not options.output_dir or options.weights.resolve().parent != options.output_dir.resolve(),
        f"--output-dir {options.output_dir} holds --weights, which the run would replace.",
    )
    return weights


def _new_data(
    options: TrainOptions, source: Source, spec: DetectorSpec, inherited: torch.Tensor
) -> tuple[Recipe, RunData, PhotoSet | None, Parts | None]:
    """The last is the split, if this run made it."""
    outline = outline_of(replace(spec, class_names=("any",)))  # finds a bad size before any work
    if not source.has_photos:
        recipe = plan_recipe(options, source, spec.arch)
        return recipe, scene_data(recipe, spec), None, None
    ready = Photos.load(source, outline)
    photos, splits = ready.photos, ready.split(options.val_fraction)
    refuse_inside(photos.export.data_folder, options.output_dir)
    source = replace(source, dataset=photos.export.format)
    recipe = plan_recipe(options, source, spec.arch, (len(splits.train), len(splits.val)))
    test = photos.in_split("test").nonzero().flatten()
    parts: Parts = {"train": splits.train, "val": splits.val, "test": test}
    data = ready.run_data(recipe, splits, inherited)
    return recipe, data, photos, parts if splits.is_made else None


def resume(options: TrainOptions, device: torch.device) -> Setup:
    path = resumed_file(options)
    stamp = file_stamp(path) if path.exists() else None
    saved = load_checkpoint(path, device)
    require(saved.trainer, f"{path} holds no optimiser state. Resume from the run's last.pt.")
    assert saved.trainer
    recipe, spec = _resumed_recipe(options, saved), saved.detector.spec

    changed = f"The images are not those that {path} was trained on. Check --root"
    changed += ", or start a new run from its weights with --weights."
    if recipe.has_photos:
        photos = Photos.load(recipe, saved.detector)
        refuse_inside(photos.photos.export.data_folder, options.output_dir or path.parent)
        splits = photos.split(recipe.val_fraction, saved.held_out_hashes)
        require(len(splits.train) >= recipe.train_size, changed)
        require(len(splits.val) >= recipe.val_size or recipe.overfit, changed)
        data = photos.run_data(recipe, splits, saved.inherited_hashes)
    else:
        data = scene_data(recipe, spec)
    is_same = torch.equal(data.train.hashes, saved.training_hashes)
    require(is_same and data.train.class_names == spec.class_names, changed)
    require(
        saved.labels_hash in (None, data.labels_hash),
        f"The labels have changed since {path} was trained. Start a new run: from its weights "
        "with --weights or, in a notebook, by moving its folder away.",
    )
    trainer = _trainer(saved.detector, data, recipe)
    trainer.restore(saved.trainer)
    template = replace(saved, recipe=asdict(recipe), trainer=None)
    return Setup(trainer, data, template, resumed_stamp=stamp)


def _resumed_recipe(options: TrainOptions, saved: Checkpoint) -> Recipe:
    recipe = Recipe(**saved.recipe)
    stored = asdict(recipe) | asdict(saved.detector.spec)
    given = options.given() | source_values(options)
    if options.weights:
        given["weights"] = str(options.weights.resolve())
    for name, value in given.items():
        require(
            name in FREE_ON_RESUME or value == stored[name],
            f"This run was started with {flag(name)} {stored.get(name)}, and --resume cannot "
            f"change that to {value}.",
        )
    recipe = replace(recipe, **{name: given[name] for name in MAY_CHANGE if name in given})
    require(
        recipe.epochs >= saved.epoch,
        f"--epochs {recipe.epochs} is less than the {saved.epoch} done so far.",
    )
    return recipe


def _trainer(detector: Detector, data: RunData, recipe: Recipe) -> Trainer:
    flip = recipe.flip or data.train.can_mirror
    task = DetectionTask(
        detector, data.train, data.val.images, not recipe.no_augment, flip, recipe.mosaic_share
    )
    return Trainer(task, recipe.schedule())
