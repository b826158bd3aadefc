"""The faults of notebook 12, as switches around the real helpers. Nothing else may use them."""

from helpers.lesson.legacy.faults import LEGACY, Faults
from helpers.lesson.legacy.model import SwitchedYOLOv1

__all__ = ["LEGACY", "Faults", "SwitchedYOLOv1"]
