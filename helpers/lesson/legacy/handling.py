"""The faults in reading and drawing, which crash or spoil a picture and leave the score alone."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from helpers.boxes import Detections, from_xywh, nms, to_cxcywh
from helpers.datasets.exports.yolo_rows import parse_row
from helpers.datasets.photos import Size, open_upright
from helpers.inference.video import frame_size
from helpers.lesson.legacy.faults import Faults
from helpers.options import NMS_IOU
from helpers.yolov1 import Grid, encode


def to_draw(found: Detections, faults: Faults) -> Detections:
    if faults.centre_as_corner:
        return found.replace(boxes=from_xywh(to_cxcywh(found.boxes)))
    return found


def object_cells(truth: Detections, grid: Grid, faults: Faults) -> Tensor:
    """(S, S) 1 where a cell holds an object's centre."""
    if faults.edge_overflow:
        cells = torch.zeros(grid.size, grid.size)
        for x, y, _, _ in to_cxcywh(truth.boxes) / grid.image_size:
            cells[int(grid.size * y), int(grid.size * x)] = 1
        return cells
    return encode(truth, grid).has_object[0]


def class_of(row: str, faults: Faults) -> int:
    if faults.integer_ids:
        return int(row.split()[0])
    return parse_row(row, line=1, num_classes=None).class_id


def batch_of(paths: list[Path], faults: Faults) -> np.ndarray:
    """Files of one size -> (N, H, W, 3)."""
    if faults.unconverted_images:
        return np.stack([np.asarray(Image.open(path)) for path in paths])
    return np.stack([np.asarray(open_upright(path)[0]) for path in paths])


def size_of(frame: np.ndarray, faults: Faults) -> Size:
    if faults.exchanged_sides:
        width, height, _ = frame.shape
        return width, height
    return frame_size(frame)


def suppress(found: Detections, num_images: int, faults: Faults) -> Detections:
    if faults.overwritten_batch:
        boxes: Any = [found.in_image(index) for index in range(num_images)]
        for index in range(len(boxes)):
            boxes = nms(boxes[index], NMS_IOU)  # the second round indexes the first one's result
        return boxes
    return nms(found, NMS_IOU)
