"""Mean average precision by the VOC, VOC 2007 and COCO protocols."""

from helpers.metrics.score import Score, mean_average_precision

__all__ = ["Score", "mean_average_precision"]
