"""How far a score would move on other images like these: draw the images again, and see."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from helpers.boxes import Detections
from helpers.metrics.curve import Floats, average_precision, precision_recall
from helpers.metrics.pairs import class_slices, ranked
from helpers.metrics.voc import match

Counts = NDArray[np.integer]


class Marks:
    """Detections that are judged once, by the VOC protocol, to be scored on any of their images."""

    def __init__(
        self, found: Detections, truth: Detections, num_classes: int, iou_threshold: float = 0.5
    ) -> None:
        found = ranked(found)
        is_hit, is_ignored = match(found, truth, iou_threshold)
        self.objects, self.by_class = truth[truth.counted], []
        for rows in class_slices(found, num_classes):
            # What ranks below a class's last hit adds nothing to its AP, and is most of the rows.
            matters = ~is_ignored[rows] & np.maximum.accumulate(is_hit[rows][::-1])[::-1]
            self.by_class.append((found.image_ids.numpy()[rows][matters], is_hit[rows][matters]))

    def ap(self, counts: Counts) -> Floats:
        """Each class's AP if image i counts `counts[i]` times; NaN if it has nothing to find."""
        weights = counts[self.objects.image_ids.numpy()]
        to_find = np.bincount(self.objects.class_ids.numpy(), weights, len(self.by_class))
        ap = np.full(len(to_find), np.nan)
        for class_id in np.flatnonzero(to_find):
            images, is_hit = self.by_class[class_id]
            curve = precision_recall(is_hit.repeat(counts[images]), to_find[class_id])
            ap[class_id] = average_precision(*curve)
        return ap

    def map(self, counts: Counts) -> float:
        return mean_of_counted(self.ap(counts))


def mean_of_counted(ap: Floats) -> float:
    return math.nan if np.isnan(ap).all() else float(np.nanmean(ap))


def redraws(groups: ArrayLike, rounds: int, seed: int = 0) -> Counts:
    """Each of N images' group -> (rounds, N): how often it is drawn, with all of its group."""
    names, members = np.unique(groups, return_inverse=True)
    chances = np.full(len(names), 1 / len(names))
    return np.random.default_rng(seed).multinomial(len(names), chances, rounds)[:, members]


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    redrawn: Floats  # (rounds,) the same figure on each redraw

    @property
    def interval(self) -> tuple[float, float]:
        """Where the middle 95% of the redrawn figures lie."""
        low, high = np.nanpercentile(self.redrawn, [2.5, 97.5])
        return float(low), float(high)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Both must come from the same redraws, so that the luck which they share cancels."""
        return Estimate(self.value - other.value, self.redrawn - other.redrawn)

    def __format__(self, sign: str) -> str:
        low, high = self.interval
        return f"{self.value:{sign}z.3f} ({low:{sign}z.3f} to {high:{sign}z.3f})"

    def __str__(self) -> str:
        return f"{self}"


def bootstrap(score: Callable[[Counts], float], counts: Counts, drawn: Counts) -> Estimate:
    """A score of the images that `counts` (N,) picks, and of each of the redraws (rounds, N)."""
    return Estimate(score(counts), np.array([score(counts * row) for row in drawn]))
