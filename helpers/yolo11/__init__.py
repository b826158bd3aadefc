"""YOLO11 (Jocher and Qiu, Ultralytics, 2024), written anew from its description."""

from helpers.yolo11.body import SCALES
from helpers.yolo11.model import YOLO11
from helpers.yolo11.network import Classifier, Network

__all__ = ["SCALES", "YOLO11", "Classifier", "Network"]
