"""The PASCAL VOC protocol."""

import numpy as np

from helpers.boxes import Detections
from helpers.metrics.curve import Flags, Floats, average_precision, precision_recall
from helpers.metrics.pairs import candidate_pairs, class_slices, ranked


def match(found: Detections, truth: Detections, iou_threshold: float = 0.5) -> tuple[Flags, Flags]:
    """Judge D detections, given best first: (D,) is it a hit, and (D,) is it ignored.

    Each detection claims the object that it overlaps most. The first claim on an object is a
    hit, and any later one a false alarm.
    """
    pairs = candidate_pairs(found, truth, iou_threshold)
    on_crowd = truth.crowd.numpy()[pairs.objects]
    claims = pairs.where(~on_crowd)
    claims = claims.where(np.lexsort((-claims.overlaps, claims.found)))  # closest object first
    claims = claims.where(np.unique(claims.found, return_index=True)[1])  # one per detection
    first_claims = np.unique(claims.objects, return_index=True)[1]

    is_hit, is_ignored = np.zeros((2, len(found)), dtype=bool)
    is_hit[claims.found[first_claims]] = True
    is_ignored[pairs.found[on_crowd]] = ~is_hit[pairs.found[on_crowd]]
    is_ignored[claims.found[truth.difficult.numpy()[claims.objects]]] = True
    return is_hit & ~is_ignored, is_ignored


def class_curves(
    found: Detections, truth: Detections, num_classes: int, iou_threshold: float = 0.5
) -> dict[int, tuple[Floats, Floats]]:
    """The precision and recall of each class that has an object to find."""
    found = ranked(found)
    is_hit, is_ignored = match(found, truth, iou_threshold)
    to_find = truth.class_ids[truth.counted].bincount(minlength=num_classes)
    return {
        class_id: precision_recall(is_hit[rows][~is_ignored[rows]], int(to_find[class_id]))
        for class_id, rows in enumerate(class_slices(found, num_classes))
        if to_find[class_id]
    }


def voc_ap(
    found: Detections,
    truth: Detections,
    num_classes: int,
    iou_threshold: float = 0.5,
    points: Floats | None = None,
) -> dict[int, float]:
    """The AP of each class that has an object to find."""
    curves = class_curves(found, truth, num_classes, iou_threshold)
    return {class_id: average_precision(*curve, points) for class_id, curve in curves.items()}
