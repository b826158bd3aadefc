"""A switch for each fault. With none on, every step of this package is the real helper."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Faults:
    leaky_split: bool = False
    twenty_classes: bool = False
    loose_iou: bool = False
    drop_last: bool = False
    objectness_only: bool = False
    missing_no_object: bool = False
    # The rest leave the score alone.
    centre_as_corner: bool = False
    edge_overflow: bool = False
    integer_ids: bool = False
    unconverted_images: bool = False
    exchanged_sides: bool = False
    overwritten_batch: bool = False
    summed_loss: bool = False  # it only scales the gradient, which Adam undoes


LEGACY = Faults(
    leaky_split=True,
    twenty_classes=True,
    loose_iou=True,
    drop_last=True,
    objectness_only=True,
    missing_no_object=True,
)
