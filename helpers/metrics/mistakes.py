"""Behind the score: the threshold to work at, what is confused with what, and the worst errors."""

from dataclasses import dataclass

import numpy as np
import torch

from helpers.boxes import Detections
from helpers.metrics.curve import precision_recall
from helpers.metrics.pairs import Pairs, candidate_pairs
from helpers.metrics.voc import match

IOU = 0.5


@dataclass(frozen=True)
class WorkingPoint:
    threshold: float
    f1: float
    precision: float
    recall: float


@dataclass(frozen=True, eq=False)
class Mistakes:
    """What goes wrong at the threshold with the best F1."""

    best_f1: WorkingPoint
    confusion: np.ndarray  # [true class, detected class]; the last row and column are background
    false_alarms: Detections  # the most confident first
    misses: Detections  # the largest first


def best_f1(found: Detections, truth: Detections) -> WorkingPoint:
    """The confidence threshold, one for all classes, at which 2PR / (P + R) is highest."""
    found = found.best_first()
    is_hit, is_ignored = match(found, truth, IOU)
    scores = found.scores.numpy()[~is_ignored]
    if not is_hit.any():
        return WorkingPoint(float(scores.max(initial=0)), 0.0, 0.0, 0.0)
    precision, recall = precision_recall(is_hit[~is_ignored], int(truth.counted.sum()))
    f1 = 2 * precision * recall / (precision + recall).clip(min=1e-12)
    f1[:-1][scores[:-1] == scores[1:]] = 0  # no threshold falls between equal scores
    row = f1.argmax()
    return WorkingPoint(*(float(values[row]) for values in (scores, f1, precision, recall)))


def find_mistakes(found: Detections, truth: Detections, num_classes: int) -> Mistakes:
    point = best_f1(found, truth)
    found = found[found.scores >= point.threshold].best_first()
    is_hit, is_ignored = match(found, truth, IOU)
    hits, alarms = found[torch.from_numpy(is_hit)], found[torch.from_numpy(~is_hit & ~is_ignored)]
    objects = truth[~truth.crowd]
    is_missed = objects.counted
    is_missed[_partners(candidate_pairs(hits, objects, IOU))[1]] = False
    misses = objects[is_missed]

    # A false alarm on a missed object is one mistake, the wrong class, and not two.
    pairs = candidate_pairs(_classless(alarms), _classless(misses), IOU)
    differ = alarms.class_ids[pairs.found] != misses.class_ids[pairs.objects]
    alarm_rows, miss_rows = _partners(pairs.where(differ.numpy()))
    read_as = torch.full((len(misses),), num_classes)
    read_as[miss_rows] = alarms.class_ids[alarm_rows]
    on_nothing = np.delete(alarms.class_ids.numpy(), alarm_rows)
    confusion = np.zeros((num_classes + 1, num_classes + 1), int)
    np.add.at(confusion, (hits.class_ids.numpy(), hits.class_ids.numpy()), 1)
    np.add.at(confusion, (misses.class_ids.numpy(), read_as.numpy()), 1)
    np.add.at(confusion[num_classes], on_nothing, 1)
    largest_first = misses.areas.argsort(descending=True, stable=True)
    return Mistakes(point, confusion, alarms, misses[largest_first])


def _classless(table: Detections) -> Detections:
    return table.replace(class_ids=torch.zeros_like(table.class_ids))


def _partners(pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Rows of detections and of objects, paired: each takes the closest object that is free."""
    partners: dict[int, int] = {}  # object -> detection; few pairs are left above the threshold
    busy = set()
    for row in np.lexsort((-pairs.overlaps, pairs.found)):
        detection, target = int(pairs.found[row]), int(pairs.objects[row])
        if detection not in busy and target not in partners:
            partners[target] = detection
            busy.add(detection)
    return np.array(list(partners.values()), int), np.array(list(partners), int)
