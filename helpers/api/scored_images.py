"""Which images `vision evaluate` scores a checkpoint on."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path

import torch
from torch import Tensor

from helpers.datasets.catalogue import load_splits
from helpers.datasets.labelled import LabelledImages
from helpers.datasets.photo_set import load_photos
from helpers.datasets.source import Source, complete_source, source_values
from helpers.errors import require
from helpers.inference.checkpoint import Checkpoint
from helpers.options import EvaluateOptions, Split
from helpers.training.data import HeldOut, Photos, sample
from helpers.training.recipes import VAL_SIZE

TEST_SCENES = 1_000
UNCHECKED = "images were checked only for identical files, as no training image is in this root"


@dataclass(frozen=True, eq=False)
class Scored:
    held_out: HeldOut
    split: Split
    left_out: int  # because the checkpoint learned from them, or from their like
    root: Path | None = None  # of a user's dataset
    notes: dict[str, int] = field(default_factory=dict)


def images_to_score(options: EvaluateOptions, checkpoint: Checkpoint) -> Scored:
    split = options.split or ("test" if options.test_size else "val")
    for name in ("val", "test"):
        unused = split != name and getattr(options, f"{name}_size")
        require(not unused, f"--{name}-size has no effect on --split {split}.")
    source, is_own = _source(options, checkpoint)
    count = {"train": None, "val": options.val_size, "test": options.test_size}[split]
    if is_own and split == "val" and not checkpoint.recipe["overfit"]:
        count = count or checkpoint.recipe["val_size"]
    if source.has_photos:
        return _photos(options, checkpoint, source, split, count)
    return _scenes(checkpoint, source, split, count)


def _source(options: EvaluateOptions, checkpoint: Checkpoint) -> tuple[Source, bool]:
    """The flags over those of training, unless they name another dataset; and whether not."""
    given, names = source_values(options), [each.name for each in fields(Source)]
    stored = {name: checkpoint.recipe[name] for name in names if name in checkpoint.recipe}
    names_a_place = "root" in given or "voc_year" in given
    require(
        stored or names_a_place or "dataset" in given,
        f"{options.checkpoint} names no dataset. Give one with --root.",
    )
    identity = ["dataset", "voc_year"]
    if stored.get("dataset") != "mnist":  # which is the same wherever it lies
        identity.append("root")
    if stored and all(given[name] == stored.get(name) for name in identity if name in given):
        return complete_source(stored | given), True
    if not names_a_place and given["dataset"] != "mnist":  # the same folder, in another format
        given["root"] = stored.get("root")
    return complete_source(given), False


def _scenes(checkpoint: Checkpoint, source: Source, split: Split, count: int | None) -> Scored:
    assert source.dataset
    usual = {"train": checkpoint.recipe.get("train_size"), "val": VAL_SIZE[source.dataset]}
    count, size = count or usual.get(split) or TEST_SCENES, checkpoint.detector.spec.image_size
    images = load_splits(source.dataset, {split: count}, size, source.root_path)[split]
    _require_same_classes(checkpoint, images, source.dataset)
    if split != "train":
        images = images[~torch.isin(images.hashes, checkpoint.seen_hashes)]
        require(len(images), f"The checkpoint was trained on every one of these {split} images.")
    return Scored(HeldOut(images), split, count - len(images))


def _photos(
    options: EvaluateOptions,
    checkpoint: Checkpoint,
    source: Source,
    split: Split,
    count: int | None,
) -> Scored:
    photos = load_photos(source, checkpoint.detector.spec.image_size)
    has_seen = bool(torch.isin(photos.hashes, checkpoint.seen_hashes).any())
    stored_pattern = checkpoint.recipe.get("group_by") if has_seen else None  # the same, moved
    data = Photos.of(photos, source.group_by or stored_pattern, checkpoint.detector)
    export, known = data.photos.export, checkpoint.detector.spec.class_names
    # VOC's files have no ids, and nobody's ids are those of an official model: go by the names.
    if (export.format == "voc" or not checkpoint.recipe) and set(export.class_names) <= set(known):
        ids = torch.tensor([known.index(name) for name in export.class_names])
        truth = data.images.truth.replace(class_ids=ids[data.images.truth.class_ids])
        data = replace(data, images=replace(data.images, truth=truth, class_names=known))
    _require_same_classes(checkpoint, data.images, export.root)

    indices = _split_of(data, checkpoint, split, bool(options.split_dir)).nonzero().flatten()
    require(len(indices), f"{export.root} has no {split} split.")
    if not (options.val_size or options.test_size):  # the dataset may have shrunk since training
        count = count and min(count, len(indices))
    indices = sample(indices, count, f"--{split}-size")
    if split == "train":
        held_out = HeldOut(data.images[indices])
    else:
        held_out = data.unleaked(indices, checkpoint.seen_hashes, split)
    left_out, notes = len(indices) - len(held_out.images), export.note_counts()
    if len(checkpoint.seen_hashes) and not has_seen:
        notes[UNCHECKED] = len(indices)
    return Scored(held_out, split, left_out, export.data_folder, notes)


def _split_of(data: Photos, checkpoint: Checkpoint, split: Split, is_imposed: bool) -> Tensor:
    """(N,) a mask: the run's own split where these are its images, and else the dataset's."""
    photos = data.photos
    if split == "test" or is_imposed:
        return photos.in_split(split)
    own = checkpoint.training_hashes
    if checkpoint.held_out_hashes is not None:
        own = own if split == "train" else checkpoint.held_out_hashes
        choices = [photos.is_first & ~photos.in_split("test") & torch.isin(photos.hashes, own)]
    elif split == "train":
        choices = [photos.in_split("train") & torch.isin(photos.hashes, own)]
    else:
        choices = []
    choices += [photos.in_split(split), photos.in_split(None)]
    return next((mask for mask in choices if mask.any()), choices[-1])


def _require_same_classes(checkpoint: Checkpoint, images: LabelledImages, place: object) -> None:
    known = checkpoint.detector.spec.class_names
    require(
        images.class_names == known,
        f"The checkpoint knows the classes {', '.join(known)}, but {place} has "
        f"{', '.join(images.class_names)}.",
    )
