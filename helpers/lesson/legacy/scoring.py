"""The faults that choose what is scored, and how strictly."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import torch

from helpers.datasets.labelled import LabelledImages
from helpers.datasets.leaks import relate
from helpers.datasets.photo_set import PhotoSet
from helpers.datasets.splitting import Parts, make_split
from helpers.errors import require
from helpers.inference.detect import detect_in
from helpers.lesson.legacy.faults import Faults
from helpers.lesson.legacy.model import SwitchedYOLOv1
from helpers.metrics.bootstrap import Counts, Estimate, Marks, bootstrap, mean_of_counted
from helpers.metrics.curve import Floats
from helpers.options import SCORING_CONFIDENCE

BATCH_SIZE = 64


def cut_lists(rows: torch.Tensor) -> Parts:
    """Each range should begin where the one before it ends."""
    train_range = [0, int(0.7 * len(rows))]
    test_range = [train_range[0], int(0.2 * len(rows))]
    val_range = [test_range[0], int(0.2 * len(rows))]
    ranges = train_range, test_range, val_range
    train, test, val = (rows[start:end] for start, end in ranges)
    return {"train": train, "val": val, "test": test}


def split(photos: PhotoSet, faults: Faults) -> Parts:
    """Either way the same images train, so that one model can sit both tests."""
    everything = torch.ones(len(photos), dtype=torch.bool)
    parts = make_split(photos, relate(photos), everything, {"train": 0.7, "val": 0.1, "test": 0.2})
    if faults.leaky_split:
        return cut_lists(torch.cat(list(parts.values()))) | {"train": parts["train"]}
    return parts


@dataclass(eq=False)
class Exam:
    """What two models found in images that they trained on, followed by as many unseen ones.

    `models` has one trained with the whole no-object term (False) and one without (True).
    """

    images: LabelledImages
    models: Mapping[bool, SwitchedYOLOv1]
    marks: dict[tuple[bool, bool, bool], Marks] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        require(len(self.images) >= 2 * BATCH_SIZE, "The case needs 400 images or more.")
        truth, num_classes = self.images.truth, len(self.images.class_names)
        for missing_no_object, model in self.models.items():
            for objectness_only in (False, True):
                decoder = model.switched(replace(model.faults, objectness_only=objectness_only))
                found = detect_in(decoder, self.images, SCORING_CONFIDENCE)
                key = missing_no_object, objectness_only
                self.marks[*key, False] = Marks(found, truth, num_classes)
                self.marks[*key, True] = Marks(found, truth, num_classes, iou_threshold=0.2)

    def image_counts(self, faults: Faults, leaked_share: float = 1.0) -> Counts:
        """(N,) 1 for each image that is scored. A leaky split swaps that share for seen ones."""
        size = len(self.images) // 2
        places, counts = np.arange(size), np.zeros(len(self.images), int)
        if faults.drop_last:
            places = places[: size // BATCH_SIZE * BATCH_SIZE]
        is_leaked = faults.leaky_split & (places < round(leaked_share * len(places)))
        counts[np.where(is_leaked, places, places + size)] = 1
        return counts

    def ap(self, faults: Faults, counts: Counts | None = None) -> Floats:
        """(classes,) NaN for a class that does not count towards the mean."""
        marks = self.marks[faults.missing_no_object, faults.objectness_only, faults.loose_iou]
        ap = marks.ap(self.image_counts(faults) if counts is None else counts)
        if faults.twenty_classes:
            ap[20:] = np.nan
        return ap

    def map(self, faults: Faults, counts: Counts | None = None) -> float:
        return mean_of_counted(self.ap(faults, counts))

    def estimate(self, faults: Faults, drawn: Counts) -> Estimate:
        return bootstrap(partial(self.map, faults), self.image_counts(faults), drawn)
