"""Splits that can be trusted: making them, checking given ones, and writing them down."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from helpers.datasets.leaks import Relations, joined, numbered
from helpers.datasets.photo_set import PhotoSet
from helpers.datasets.recordings import original_stem
from helpers.errors import require
from helpers.options import Split
from helpers.runtime.files import replacing

VAL_FRACTION, SPLIT_SEED = 0.2, 0
LIST_FILES = ("train.txt", "val.txt", "test.txt")
Parts = dict[Split, Tensor]  # indices into a PhotoSet


@dataclass(frozen=True, eq=False)
class Splits:
    train: Tensor
    val: Tensor  # may leak, if the dataset gave it
    is_made: bool


def make_split(
    photos: PhotoSet, relations: Relations, pool: Tensor, shares: Mapping[Split, float]
) -> Parts:
    """Deal out the images of a mask in whole groups, so that each class gets about its shares."""
    # Exports give the variants of one photo one name. Other photos may share it, which is harmless.
    stems = [stem if (stem := original_stem(p)) != p.stem else None for p in photos.paths]
    groups = joined(relations.groups.tolist(), numbered(stems))
    members, pool = defaultdict(list), pool & photos.is_first
    for index in pool.nonzero().flatten().tolist():
        members[groups[index]].append(index)

    # A group counts for its rarest class, since that is the one that could go missing.
    ids, classes = photos.truth.image_ids, photos.truth.class_ids
    rarity = classes.bincount(minlength=1).argsort(stable=True).argsort()[classes]
    no_class = torch.full((len(photos),), len(photos.export.class_names))
    rarest = no_class.scatter_reduce(0, ids, rarity, "amin").tolist()
    hashes = photos.hashes.tolist()
    lots = sorted(members.values(), key=lambda lot: min(hashes[i] for i in lot))  # not by name
    lots = [lots[i] for i in np.random.RandomState(SPLIT_SEED).permutation(len(lots))]
    lots.sort(key=lambda lot: (min(rarest[i] for i in lot), -len(lot)))

    parts: dict[Split, list[int]] = {split: [] for split in shares}
    dealt: dict[tuple[int, Split], int] = defaultdict(int)
    has_object = set(ids.tolist())
    for place, lot in enumerate(lots):
        kind = min(rarest[i] for i in lot)
        split = min(shares, key=lambda s: (dealt[kind, s] + len(lot) / 2) / shares[s])
        is_last_chance = place + 1 == len(lots) or has_object.isdisjoint(lots[place + 1])
        if is_last_chance and parts["train"] and not parts["val"]:
            split = "val"
        parts[split] += lot
        dealt[kind, split] += len(lot)
    require(
        parts["train"] and parts["val"],
        f"The {int(pool.sum()):,} images to split are all one picture or one recording, so "
        "any validation image would leak. Add other recordings, or say with --group-by which "
        "images belong together (--group-by off ignores their names).",
    )
    return {split: torch.tensor(sorted(rows), dtype=torch.long) for split, rows in parts.items()}


def choose_splits(
    photos: PhotoSet, relations: Relations, val_fraction: float | None, held_out: Tensor | None
) -> Splits:
    """The dataset's own training and validation images, or else a split of those two together.

    `held_out` has the hashes of the validation images of a split that was made earlier.
    """
    pool = ~photos.in_split("test")
    train, val = photos.in_split("train", None), photos.in_split("val")
    if held_out is None and (val_fraction or not val.any()):
        require(pool.any(), f"Every image of {photos.export.root} is in the test split.")
        share = val_fraction or VAL_FRACTION
        parts = make_split(photos, relations, pool, {"train": 1 - share, "val": share})
        return Splits(parts["train"], parts["val"], is_made=True)
    if held_out is not None:
        pool &= photos.is_first
        val = pool & torch.isin(photos.hashes, held_out)
        train = pool & ~val
    require(train.any(), "The dataset has no training split. Make one with --val-fraction 0.2.")
    return Splits(train.nonzero().flatten(), val.nonzero().flatten(), held_out is not None)


def clean_split(photos: PhotoSet, relations: Relations, val_fraction: float | None) -> Parts:
    """All the images dealt out anew, in the proportions of the given splits."""
    test = float(photos.in_split("test").float().mean())
    val = val_fraction or float(photos.in_split("val").float().mean()) or VAL_FRACTION
    require(val + test < 1, "That leaves nothing to train on. Give a smaller --val-fraction.")
    shares: dict[Split, float] = {"train": 1 - val - test, "val": val, "test": test}
    everything = torch.ones(len(photos), dtype=torch.bool)
    return make_split(photos, relations, everything, {s: x for s, x in shares.items() if x})


def write_lists(folder: Path, photos: PhotoSet, parts: Parts) -> None:
    """A file for each split with an image's path on each line, as --split-dir reads them."""
    for split, indices in parts.items():
        with replacing(folder / f"{split}.txt") as file:
            file.writelines(bytes(photos.paths[index]) + b"\n" for index in indices.tolist())
