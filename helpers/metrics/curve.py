"""From a ranked list of hits and false alarms to one number."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]

ELEVEN_POINTS = np.arange(11) / 10
COCO_POINTS = np.linspace(0, 1, 101)  # with linspace's rounding, which COCO's figures depend on


def precision_recall(is_hit: Flags, num_objects: int) -> tuple[Floats, Floats]:
    """Precision and recall after each of D detections, ranked best first: (D,) -> (D,), (D,)."""
    hits = np.cumsum(is_hit)
    return hits / np.arange(1, len(hits) + 1), hits / num_objects


def envelope(precision: Floats) -> Floats:
    """At each rank, the best precision from there on: the curve with its dips filled."""
    return np.maximum.accumulate(precision[::-1])[::-1]


def average_precision(precision: Floats, recall: Floats, points: Floats | None = None) -> float:
    """The area under the envelope: exact, or as its mean height at the given recall `points`."""
    heights = envelope(precision)
    if points is None:
        return float(np.sum(heights * np.diff(recall, prepend=0)))
    heights = np.append(heights, 0)  # the height at a recall that is never reached
    return float(heights[np.searchsorted(recall, points)].mean())
