"""YOLO11's network, loss and decoding, joined as a `Detector`."""

import torch
from torch import Tensor

from helpers.boxes import Detections, clip, ranks
from helpers.detector import Detector, DetectorSpec
from helpers.runtime.device import device_of, network_dtype, send
from helpers.yolo11.assigner import candidates
from helpers.yolo11.body import STRIDES
from helpers.yolo11.fusion import fused
from helpers.yolo11.head import BINS, Maps, Raw, anchor_points, to_boxes
from helpers.yolo11.loss import yolo11_loss
from helpers.yolo11.network import Network
from helpers.yolo11.packing import pack

MOST_CANDIDATES = 3_000  # per image


class YOLO11(Detector):
    nms_iou, most_boxes = 0.7, 300

    def __init__(self, spec: DetectorSpec) -> None:
        super().__init__(spec)
        self.size_step = STRIDES[-1]
        spec.require_stride(self.size_step)
        self.network = Network(spec.arch.removeprefix("yolo11"), len(spec.class_names))

    def forward(self, images: Tensor) -> Maps:
        return self.network(images)

    def loss(self, output: Maps, truth: Detections) -> dict[str, Tensor]:
        # The host has the truth, and can list the candidates without waiting for the network.
        objects, anchors = candidates(truth.boxes, anchor_points(output, truth.boxes.device)[0])
        device = output[0].device
        pairs = send(objects, device), send(anchors, device)
        return yolo11_loss(Raw.of(output), truth.to(device), pairs, self.network.head.dfl)

    def decode(self, output: Maps, conf_threshold: float) -> Detections:
        """An anchor gives a box for each class that it scores high enough."""
        lowest = float(torch.tensor(conf_threshold, dtype=torch.float64).logit())
        levels = zip(output[:3], output[3:], STRIDES, strict=True)
        parts = zip(*(_promising(*level, lowest) for level in levels), strict=True)
        images, bins, logits, points, strides = map(torch.cat, parts)
        rows, class_ids = torch.where(logits >= lowest)
        scores = logits[rows, class_ids].sigmoid()
        if len(rows) > MOST_CANDIDATES:
            is_kept = ranks(images[rows], scores) < MOST_CANDIDATES
            rows, class_ids, scores = rows[is_kept], class_ids[is_kept], scores[is_kept]
        boxes = to_boxes(self.network.head.dfl(bins.unflatten(1, (4, BINS))), points, strides)
        height, width = (cells * STRIDES[0] for cells in output[0].shape[1:3])
        return Detections(clip(boxes[rows], width, height), class_ids, scores, images[rows])

    def predictions(self, output: Maps) -> Tensor:
        return self.network.head.predictions(output)

    def for_prediction(self) -> "YOLO11":
        detector, device = fused(self), device_of(self)
        if device.type == "cpu" and torch.backends.mkldnn.is_available():
            pack(detector, network_dtype(device))
        return detector


def _promising(bins: Tensor, logits: Tensor, stride: int, lowest: float) -> tuple[Tensor, ...]:
    """The few cells of one level that are worth decoding: image, bins, logits, point and stride."""
    cells = (logits >= lowest).any(dim=-1).nonzero()
    place, points = cells.unbind(1), (cells[:, 1:].flip(1) + 0.5) * stride
    return place[0], bins[place], logits[place], points, points.new_full((len(cells), 1), stride)
