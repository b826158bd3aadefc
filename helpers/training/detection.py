"""Detection as a task for the training loop."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from helpers.boxes import Detections
from helpers.datasets.augment import augment
from helpers.datasets.labelled import LabelledImages
from helpers.datasets.mosaic import mosaic
from helpers.datasets.pixels import as_colour, to_unit_range
from helpers.detector import Detector
from helpers.inference.detect import detect_in
from helpers.metrics import Score, mean_average_precision
from helpers.options import SCORING_CONFIDENCE, Protocol
from helpers.runtime import distributed
from helpers.runtime.device import device_of, run_network, send


def detect_and_score(detector: Detector, val: LabelledImages) -> tuple[Detections, Score, Score]:
    """The detections, and their scores by the VOC and the COCO protocol."""
    found = detect_in(detector.for_prediction(), val, SCORING_CONFIDENCE)
    return found, score_on(val, found, "voc"), score_on(val, found, "coco")


def score_on(images: LabelledImages, found: Detections, protocol: Protocol) -> Score:
    return mean_average_precision(found, images.truth, images.class_names, protocol)


@dataclass
class DetectionTask:
    model: Detector
    train: LabelledImages
    val: LabelledImages
    augment: bool = False
    flip: bool = False
    mosaic_share: float = 0.0  # of the training, from its start
    uses_mosaic: bool = field(default=False, init=False)

    def __len__(self) -> int:
        return len(self.train)

    def start_epoch(self, progress: float) -> None:
        self.uses_mosaic = progress < self.mosaic_share

    def losses(self, indices: Tensor) -> dict[str, Tensor]:
        batch = self.train[indices]
        images, truth = send(batch.images[:], device_of(self.model)), batch.truth
        truth = truth[~truth.crowd]  # a crowd is not one object
        if self.augment:
            images, truth = (mosaic if self.uses_mosaic else augment)(images, truth, self.flip)
        else:
            images = to_unit_range(images)
        return self.model.loss(run_network(self.model, as_colour(images)), truth)

    def validate(self) -> dict[str, float]:
        mine = distributed.my_part(torch.arange(len(self.val)))
        found = detect_in(self.model.for_prediction(), self.val[mine], SCORING_CONFIDENCE)
        found = found.replace(image_ids=mine[found.image_ids])
        found = Detections.join(distributed.gathered(found))
        voc, coco = score_on(self.val, found, "voc"), score_on(self.val, found, "coco")
        return {"map50": voc.map50, "map50_95": coco.map50_95 or 0.0}
