"""YOLO11's network, loss and decoding, joined as a `Detector`."""

import torch
from torch import Tensor

from helpers.boxes import Detections, clip, ranks
from helpers.detector import Detector, DetectorSpec
from helpers.errors import require
from helpers.yolo11.body import STRIDES
from helpers.yolo11.fusion import fused
from helpers.yolo11.head import Maps, Raw, to_boxes
from helpers.yolo11.loss import yolo11_loss
from helpers.yolo11.network import Network

MOST_CANDIDATES = 3_000  # per image


class YOLO11(Detector):
    nms_iou, most_boxes = 0.7, 300

    def __init__(self, spec: DetectorSpec) -> None:
        super().__init__(spec)
        self.size_step = step = STRIDES[-1]
        require(
            spec.image_size >= 2 * step and spec.image_size % step == 0,
            f"--arch {spec.arch} needs an --image-size that is a multiple of {step}, from "
            f"{2 * step} up: try {max(2, round(spec.image_size / step)) * step}.",
        )
        self.network = Network(spec.arch.removeprefix("yolo11"), len(spec.class_names))

    def forward(self, images: Tensor) -> Maps:
        return self.network(images)

    def loss(self, output: Maps, truth: Detections) -> dict[str, Tensor]:
        return yolo11_loss(Raw.of(output), truth.to(output[0].device), self.network.head.dfl)

    def decode(self, output: Maps, conf_threshold: float) -> Detections:
        """An anchor gives a box for each class that it scores high enough."""
        raw = Raw.of(output)
        lowest = torch.tensor(conf_threshold, dtype=torch.float64).logit()
        images, anchors = torch.where(raw.logits.amax(dim=-1) >= lowest)  # few are left to decode
        scores = raw.logits[images, anchors].sigmoid()
        rows, class_ids = torch.where(scores >= conf_threshold)
        scores = scores[rows, class_ids]
        if len(rows) > MOST_CANDIDATES:
            is_kept = ranks(images[rows], scores) < MOST_CANDIDATES
            rows, class_ids, scores = rows[is_kept], class_ids[is_kept], scores[is_kept]
        images, anchors = images[rows], anchors[rows]
        distances = self.network.head.dfl(raw.bins[images, anchors])
        height, width = (cells * STRIDES[0] for cells in output[0].shape[1:3])
        boxes = clip(to_boxes(distances, raw.points[anchors], raw.strides[anchors]), width, height)
        return Detections(boxes, class_ids, scores, images)

    def predictions(self, output: Maps) -> Tensor:
        return self.network.head.predictions(output)

    def for_prediction(self) -> "YOLO11":
        return fused(self)
