"""One call for all three protocols."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from helpers.boxes import Detections
from helpers.errors import require
from helpers.metrics.coco import IOU_THRESHOLDS, coco_stats, coco_tables
from helpers.metrics.curve import ELEVEN_POINTS
from helpers.metrics.voc import voc_ap
from helpers.options import Protocol


@dataclass(frozen=True)
class Score:
    protocol: Protocol
    iou_thresholds: list[float]
    map50: float
    per_class_ap: dict[str, float | None]  # at IoU 0.5; None for a class with nothing to find
    map50_95: float | None = None  # this and `stats`, the twelve figures, come only from COCO
    stats: list[float] | None = None


def mean_average_precision(
    found: Detections, truth: Detections, class_names: Sequence[str], protocol: Protocol = "voc"
) -> Score:
    """Score detections against the original boxes, over the classes that have any."""
    count = len(class_names)
    require(protocol in ("voc", "voc07", "coco"), f"There is no protocol {protocol!r}.")
    require(truth.counted.any(), "The ground truth has no object to find.")
    for ids in (found.class_ids, truth.class_ids):
        unknown = ids[(ids < 0) | (ids >= count)].unique().tolist()
        require(not unknown, f"Class ids {unknown[:5]} are not among the {count} class names.")

    stats, thresholds = None, [0.5]
    if protocol == "coco":
        table, recall = coco_tables(found, truth, count)
        stats, thresholds = coco_stats(table, recall), IOU_THRESHOLDS.round(2).tolist()
        ap = {index: float(value) for index, value in enumerate(table[:, 0, 0]) if ~np.isnan(value)}
    else:
        ap = voc_ap(found, truth, count, points=ELEVEN_POINTS if protocol == "voc07" else None)
    per_class = {name: ap.get(index) for index, name in enumerate(class_names)}
    map50_95 = stats[0] if stats else None
    return Score(protocol, thresholds, fmean(ap.values()), per_class, map50_95, stats)
