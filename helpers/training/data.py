"""The images of a run: which train it, which choose its best epoch, and which are left out."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from helpers.datasets.catalogue import load_splits
from helpers.datasets.labelled import LabelledImages
from helpers.datasets.leaks import Relations, relate
from helpers.datasets.photo_set import PhotoSet, load_photos
from helpers.datasets.scanning import content_hash
from helpers.datasets.source import Source
from helpers.datasets.splitting import SPLIT_SEED, Splits, choose_splits
from helpers.detector import Detector, DetectorSpec
from helpers.errors import require
from helpers.options import Split
from helpers.training.recipes import Recipe


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Images to score on. If some leak, `images` are the rest and `as_given` are all of them."""

    images: LabelledImages
    as_given: LabelledImages | None = None


@dataclass(frozen=True, eq=False)
class RunData:
    train: LabelledImages
    val: HeldOut
    notes: dict[str, int] = field(default_factory=dict)  # harmless repairs, with their counts

    @property
    def labels_hash(self) -> int:
        """Changes when a training or validation label does."""
        tables = self.train.truth, self.val.images.truth
        columns = (c for t in tables for c in (t.image_ids, t.class_ids, t.boxes))
        return content_hash(b"".join(column.numpy().tobytes() for column in columns))


def scene_data(recipe: Recipe, spec: DetectorSpec) -> RunData:
    assert recipe.dataset
    scored: Split = "train" if recipe.overfit else "val"
    sizes: dict[Split, int] = {scored: recipe.val_size, "train": recipe.train_size}
    splits = load_splits(recipe.dataset, sizes, spec.image_size, recipe.root_path)
    return RunData(splits["train"], HeldOut(splits[scored]))


def sample(indices: Tensor, count: int | None, flag: str) -> Tensor:
    """Always the same `count` of them, in their order. None is all."""
    require(
        (count or 0) <= len(indices),
        f"{flag} {count} asks for more than the {len(indices):,} there are.",
    )
    picked = np.random.RandomState(SPLIT_SEED).permutation(len(indices))[:count]
    return indices[np.sort(picked)]


@dataclass(frozen=True, eq=False)
class Photos:
    """A user's dataset, ready for one network."""

    photos: PhotoSet
    relations: Relations
    images: LabelledImages

    @classmethod
    def load(cls, source: Source, detector: Detector) -> "Photos":
        return cls.of(load_photos(source, detector.spec.image_size), source.group_by, detector)

    @classmethod
    def of(cls, photos: PhotoSet, group_by: str | None, detector: Detector) -> "Photos":
        return cls(photos, relate(photos, group_by), photos.letterboxed(detector.size_step))

    def split(self, val_fraction: float | None, held_out: Tensor | None = None) -> Splits:
        return choose_splits(self.photos, self.relations, val_fraction, held_out)

    def unleaked(self, indices: Tensor, seen_hashes: Tensor, split: str) -> HeldOut:
        """Of these images, those that are like none that the network has learned from."""
        leaks = self.relations.touching(torch.isin(self.photos.hashes, seen_hashes))[indices]
        rest = self.images[indices[~leaks]]
        require(
            len(rest.truth) or not leaks.any(),
            f"Every {split} image with an object is a copy of a training image, or a frame of the "
            "same recording, so no honest score is possible. Train with --val-fraction 0.2 to "
            "split anew, or write a clean split with `vision audit ROOT --write-split FOLDER` and "
            "train with --split-dir FOLDER.",
        )
        require(
            rest.truth.counted.any(),
            f"The {split} images have no labelled object to find.",
        )
        return HeldOut(rest, self.images[indices] if leaks.any() else None)

    def run_data(self, recipe: Recipe, splits: Splits, inherited_hashes: Tensor) -> RunData:
        notes = self.photos.export.note_counts()
        if recipe.overfit:
            with_objects = splits.train[torch.isin(splits.train, self.photos.truth.image_ids)]
            train = self.images[sample(with_objects, recipe.overfit, "--overfit")]
            return RunData(train, HeldOut(train), notes)
        train = self.images[sample(splits.train, recipe.train_size, "--train-size")]
        require(len(train.truth), "The training images have no labelled object to learn from.")
        val, seen = (
            sample(splits.val, recipe.val_size, "--val-size"),
            [train.hashes, inherited_hashes],
        )
        return RunData(train, self.unleaked(val, torch.cat(seen), "validation"), notes)
