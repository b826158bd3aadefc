"""Which detection could match which object, for a whole dataset at once."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from helpers.boxes import Detections, iou, share_inside
from helpers.metrics.curve import Floats

Rows = NDArray[np.intp]


class Pairs(NamedTuple):
    """P pairs of a detection and an object of its image and class, in the detections' order."""

    found: Rows
    objects: Rows
    overlaps: Floats

    def where(self, picked: np.ndarray) -> "Pairs":
        return Pairs(self.found[picked], self.objects[picked], self.overlaps[picked])


def candidate_pairs(found: Detections, truth: Detections, min_overlap: float) -> Pairs:
    """The pairs that overlap enough: by IoU or, with a crowd, by the detection's share inside."""
    groups, order = truth.groups().sort(stable=True)
    starts = torch.searchsorted(groups, found.groups())
    counts = torch.searchsorted(groups, found.groups(), right=True) - starts
    rows = torch.repeat_interleave(counts)
    objects = order[torch.arange(len(rows)) + (starts - counts.cumsum(0) + counts)[rows]]
    first, second = found.boxes[rows].double(), truth.boxes[objects].double()
    overlaps, crowd = iou(first, second), truth.crowd[objects]
    overlaps[crowd] = share_inside(first[crowd], second[crowd])
    pairs = Pairs(rows.numpy(), objects.numpy(), overlaps.numpy())
    return pairs.where(pairs.overlaps >= min_overlap)


def ranked(found: Detections) -> Detections:
    """Class by class, best first. Ties go to the earlier image, then to the earlier row."""
    keys = found.image_ids.numpy(), -found.scores.numpy(), found.class_ids.numpy()
    return found[torch.from_numpy(np.lexsort(keys))]


def class_slices(found: Detections, num_classes: int) -> list[slice]:
    """Where each class lies in a `ranked` table."""
    edges = np.searchsorted(found.class_ids.numpy(), np.arange(num_classes + 1))
    return [slice(edges[index], edges[index + 1]) for index in range(num_classes)]
