"""The COCO protocol: ten IoU thresholds, four size classes and three limits on detections."""

import numpy as np
import torch

from helpers.boxes import Detections, places
from helpers.metrics.curve import COCO_POINTS, Flags, Floats, average_precision, precision_recall
from helpers.metrics.pairs import Pairs, candidate_pairs, class_slices, ranked

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
AREA_RANGES = np.array([(0, 1e10), (0, 32**2), (32**2, 96**2), (96**2, 1e10)])  # all, S, M, L
DETECTION_LIMITS = (1, 10, 100)  # per image and class
STAT_NAMES = (
    "AP",
    "AP50",
    "AP75",
    "APs",
    "APm",
    "APl",
    "AR1",
    "AR10",
    "AR100",
    "ARs",
    "ARm",
    "ARl",
)


def coco_tables(found: Detections, truth: Detections, num_classes: int) -> tuple[Floats, Floats]:
    """AP (classes, areas, thresholds) and recall (classes, areas, thresholds, limits).

    Both are NaN where a class has no object of that size.
    """
    found = ranked(found)
    in_group = places(found.groups()).numpy()
    within_limit = in_group < DETECTION_LIMITS[-1]
    found, in_group = found[torch.from_numpy(within_limit)], in_group[within_limit]
    counted = _in_area_ranges(truth) & truth.counted.numpy()
    is_hit, is_matched = _match(found, truth, counted)
    # Ignored: a match to an object that is not counted, and a false alarm of another size.
    is_judged = is_hit | (~is_matched & _in_area_ranges(found)[:, None])

    ap = np.full((num_classes, len(AREA_RANGES), len(IOU_THRESHOLDS)), np.nan)
    recall = np.full((*ap.shape, len(DETECTION_LIMITS)), np.nan)
    for size, counted_here in enumerate(counted):
        to_find = np.bincount(truth.class_ids.numpy()[counted_here], minlength=num_classes)
        for class_id, rows in enumerate(class_slices(found, num_classes)):
            if not to_find[class_id]:
                continue
            hits, judged = is_hit[size, :, rows], is_judged[size, :, rows]
            for level in range(len(IOU_THRESHOLDS)):
                curve = precision_recall(hits[level][judged[level]], to_find[class_id])
                ap[class_id, size, level] = average_precision(*curve, COCO_POINTS)
            for index, limit in enumerate(DETECTION_LIMITS):
                found_objects = np.count_nonzero(hits & (in_group[rows] < limit), axis=1)
                recall[class_id, size, :, index] = found_objects / to_find[class_id]
    return ap, recall


def coco_stats(ap: Floats, recall: Floats) -> list[float]:
    """The twelve figures of STAT_NAMES. As in COCO's own tool, -1 means nothing to find."""
    parts = [ap[:, 0], ap[:, 0, 0], ap[:, 0, 5], ap[:, 1], ap[:, 2], ap[:, 3]]
    parts += [recall[:, 0, :, limit] for limit in range(len(DETECTION_LIMITS))]
    parts += [recall[:, size, :, -1] for size in (1, 2, 3)]
    return [-1.0 if np.isnan(part).all() else float(np.nanmean(part)) for part in parts]


def _match(found: Detections, truth: Detections, counted: Flags) -> tuple[Flags, Flags]:
    """(areas, thresholds, D) twice: matched to a counted object, and matched to any object.

    In order of score, each detection takes the closest object that is still free, preferring
    one that is counted. Groups never compete, so a round serves one detection of every group.
    """
    lanes = len(AREA_RANGES), len(IOU_THRESHOLDS)
    is_hit, is_matched = np.zeros((2, *lanes, len(found)), dtype=bool)
    is_taken, crowd = np.zeros((*lanes, len(truth)), dtype=bool), truth.crowd.numpy()
    for pairs in _rounds(found, truth):
        rows, starts, owners = np.unique(pairs.found, return_index=True, return_inverse=True)
        is_free = ~is_taken[..., pairs.objects] | crowd[pairs.objects]
        is_eligible = is_free & (pairs.overlaps >= IOU_THRESHOLDS[:, None])
        count = len(pairs.found)
        appeal = np.arange(1, count + 1) + count * counted[:, None, pairs.objects]
        appeal = appeal.astype(np.int32) * is_eligible
        best = np.maximum.reduceat(appeal, starts, axis=-1)
        is_matched[..., rows], is_hit[..., rows] = best > 0, best > count
        is_taken[..., pairs.objects] |= is_eligible & (appeal == best[..., owners])
    return is_hit, is_matched


def _rounds(found: Detections, truth: Detections) -> list[Pairs]:
    """Round k has the pairs of each group's k-th detection that has any, closest object last."""
    pairs = candidate_pairs(found, truth, IOU_THRESHOLDS[0])
    rows, owners = np.unique(pairs.found, return_inverse=True)
    turns = places(found.groups()[rows]).numpy()[owners]
    order = np.lexsort((pairs.objects, pairs.overlaps, pairs.found, turns))
    ends = np.cumsum(np.bincount(turns))
    return [pairs.where(part) for part in np.split(order, ends)[:-1]]


def _in_area_ranges(table: Detections) -> Flags:
    """(areas, N). The ranges include both ends, so a 32 x 32 object is small and medium."""
    areas = table.areas.numpy()
    return (areas >= AREA_RANGES[:, :1]) & (areas <= AREA_RANGES[:, 1:])
