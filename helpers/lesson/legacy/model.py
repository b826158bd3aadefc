"""The faults inside the detector: in its loss, and in its decoding."""

import copy

import torch
from torch import Tensor

from helpers.boxes import Detections, clip
from helpers.detector import DetectorSpec
from helpers.lesson.legacy.faults import Faults
from helpers.runtime.device import send
from helpers.yolov1 import Grid, YOLOv1, encode
from helpers.yolov1.loss import NO_OBJECT_WEIGHT


def one_box_per_cell(output: Tensor, grid: Grid, conf_threshold: float) -> Detections:
    """Each cell's more confident box, with that confidence as its score."""
    classes, coordinates, confidences = grid.split(output)
    scores, predictors = confidences.max(dim=-1)  # the class probability plays no part
    cells = torch.where(scores >= conf_threshold)
    boxes = grid.to_pixels(coordinates)[*cells, predictors[cells]]
    boxes = clip(boxes, grid.image_size, grid.image_size)
    return Detections(boxes, classes.argmax(dim=-1)[cells], scores[cells], image_ids=cells[0])


def no_object_in_empty_cells(confidences: Tensor, has_object: Tensor) -> Tensor:
    """(N, S, S, B), (N, S, S) -> the term, which should go by predictor and goes by cell."""
    errors = (1 - has_object[..., None]) * confidences.square()
    return NO_OBJECT_WEIGHT * errors.sum() / len(confidences)


class SwitchedYOLOv1(YOLOv1):
    def __init__(self, spec: DetectorSpec, faults: Faults) -> None:
        super().__init__(spec)
        self.faults = faults

    def switched(self, faults: Faults) -> "SwitchedYOLOv1":
        """The same weights under other switches."""
        twin = copy.copy(self)
        twin.faults = faults
        return twin

    def loss(self, output: Tensor, truth: Detections) -> dict[str, Tensor]:
        terms = super().loss(output, truth)
        if self.faults.missing_no_object:
            has_object = send(encode(truth, self.grid, len(output)).has_object, output.device)
            terms["no_object"] = no_object_in_empty_cells(self.grid.split(output)[2], has_object)
        if self.faults.summed_loss:
            terms = {name: term * len(output) for name, term in terms.items()}
        return terms

    def decode(self, output: Tensor, conf_threshold: float) -> Detections:
        if self.faults.objectness_only:
            return one_box_per_cell(output, self.grid, conf_threshold)
        return super().decode(output, conf_threshold)
