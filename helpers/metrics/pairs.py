"""Which detection could match which object, for a whole dataset at once."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from helpers.boxes import Detections, iou, share_inside, spans
from helpers.metrics.curve import Floats

MOST_PAIRS = 200_000  # at a time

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
    starts, ends = (torch.searchsorted(groups, found.groups() + n) for n in (0, 1))
    step = max(1, MOST_PAIRS // int(np.max((ends - starts).numpy(), initial=1)))
    parts = []
    for start in range(0, max(1, len(found)), step):  # crowded images have many pairs to drop
        rows, objects = spans(starts[start : start + step], ends[start : start + step])
        rows, objects = rows + start, order[objects]
        first, second = found.boxes[rows].double(), truth.boxes[objects].double()
        overlaps, crowd = iou(first, second), truth.crowd[objects]
        overlaps[crowd] = share_inside(first[crowd], second[crowd])
        pairs = Pairs(rows.numpy(), objects.numpy(), overlaps.numpy())
        parts.append(pairs.where(pairs.overlaps >= min_overlap))
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


def ranked(found: Detections) -> Detections:
    """Class by class, best first. Ties go to the earlier image, then to the earlier row."""
    keys = found.image_ids.numpy(), -found.scores.numpy(), found.class_ids.numpy()
    return found[torch.from_numpy(np.lexsort(keys))]


def class_slices(found: Detections, num_classes: int) -> list[slice]:
    """Where each class lies in a `ranked` table."""
    edges = np.searchsorted(found.class_ids.numpy(), np.arange(num_classes + 1))
    return [slice(edges[index], edges[index + 1]) for index in range(num_classes)]
