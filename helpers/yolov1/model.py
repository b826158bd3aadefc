"""YOLOv1's network, loss and decoding, joined as a `Detector`."""

import torch
from torch import Tensor

from helpers.boxes import Detections, to_cxcywh
from helpers.detector import Detector, DetectorSpec
from helpers.runtime.device import send
from helpers.yolov1.grid import Grid, Targets, decode, encode
from helpers.yolov1.loss import yolo_loss
from helpers.yolov1.networks import build_network


class YOLOv1(Detector):
    def __init__(self, spec: DetectorSpec) -> None:
        super().__init__(spec)
        self.grid = Grid(spec.grid_size, spec.num_boxes, len(spec.class_names), spec.image_size)
        self.backbone, self.head = build_network(spec, self.grid)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.backbone(images))

    def loss(self, output: Tensor, truth: Detections) -> dict[str, Tensor]:
        encoded = encode(truth, self.grid, len(output))
        targets = Targets(*(send(part.contiguous(), output.device) for part in encoded))
        return yolo_loss(output, targets, self.grid, self.spec.confidence_target)

    def decode(self, output: Tensor, conf_threshold: float) -> Detections:
        return decode(output, self.grid, conf_threshold)

    def predictions(self, output: Tensor) -> Tensor:
        classes, coordinates, confidences = self.grid.split(output)
        scores = confidences.clamp(0, 1)[..., None] * classes.clamp(0, 1)[..., None, :]
        boxes = to_cxcywh(self.grid.to_pixels(coordinates))
        return torch.cat([boxes, scores], dim=-1).flatten(1, 3).mT
