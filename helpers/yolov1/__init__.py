"""YOLOv1 (Redmon, Divvala, Girshick and Farhadi, 2016), for any grid, box and class count."""

from helpers.yolov1.grid import Grid, Targets, decode, encode
from helpers.yolov1.loss import yolo_loss
from helpers.yolov1.model import YOLOv1

__all__ = ["Grid", "Targets", "YOLOv1", "decode", "encode", "yolo_loss"]
