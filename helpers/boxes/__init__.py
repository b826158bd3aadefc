"""Boxes are `xyxy`: left, top, right, bottom, in continuous 0-based pixels."""

from helpers.boxes.detections import Detections
from helpers.boxes.geometry import (
    area,
    clip,
    complete_iou,
    from_cxcywh,
    from_xywh,
    intersection,
    iou,
    pairwise_iou,
    share_inside,
    to_cxcywh,
    to_xywh,
)
from helpers.boxes.nms import find_suppressors, nms
from helpers.boxes.ranking import places, ranks, spans

__all__ = [
    "Detections",
    "area",
    "clip",
    "complete_iou",
    "find_suppressors",
    "from_cxcywh",
    "from_xywh",
    "intersection",
    "iou",
    "nms",
    "pairwise_iou",
    "places",
    "ranks",
    "share_inside",
    "spans",
    "to_cxcywh",
    "to_xywh",
]
