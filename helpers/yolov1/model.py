"""YOLOv1's network, loss and decoding, joined as a `Detector`."""

from torch import Tensor

from helpers.boxes import Detections
from helpers.detector import Detector, DetectorSpec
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
        targets = Targets(*(part.to(output.device) for part in encoded))
        return yolo_loss(output, targets, self.grid, self.spec.confidence_target)

    def decode(self, output: Tensor, conf_threshold: float) -> Detections:
        return decode(output, self.grid, conf_threshold)
