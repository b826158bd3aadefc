"""Detection as a task for the training loop."""

from dataclasses import dataclass

from torch import Tensor

from helpers.datasets.augment import augment
from helpers.datasets.labelled import LabelledImages
from helpers.datasets.pixels import as_colour, to_unit_range
from helpers.detector import Detector
from helpers.inference.detect import detect
from helpers.metrics import mean_average_precision
from helpers.options import SCORING_CONFIDENCE
from helpers.runtime.device import device_of, run_network


@dataclass
class DetectionTask:
    model: Detector
    train: LabelledImages
    val: LabelledImages
    augment: bool = False
    flip: bool = False

    def __len__(self) -> int:
        return len(self.train)

    def losses(self, indices: Tensor) -> dict[str, Tensor]:
        batch = self.train[indices]
        images, truth = to_unit_range(batch.images.to(device_of(self.model))), batch.truth
        if self.augment:
            images, truth = augment(images, truth, self.flip)
        return self.model.loss(run_network(self.model, as_colour(images)), truth)

    def validate(self) -> dict[str, float]:
        found = detect(self.model, self.val.images, SCORING_CONFIDENCE)
        voc = mean_average_precision(found, self.val.truth, self.val.class_names)
        coco = mean_average_precision(found, self.val.truth, self.val.class_names, "coco")
        return {"map50": voc.map50, "map50_95": coco.map50_95 or 0.0}
