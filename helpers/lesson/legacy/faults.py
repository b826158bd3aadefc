"""A switch for each fault. With none on, every step of this package is the real helper."""

from dataclasses import dataclass, fields


@dataclass(frozen=True)
class Faults:
    leaky_split: bool = False
    twenty_classes: bool = False
    loose_iou: bool = False
    drop_last: bool = False
    objectness_only: bool = False
    missing_no_object: bool = False
    # The rest change pictures, or crash. A summed loss only scales the gradient, which Adam undoes.
    centre_as_corner: bool = False
    edge_overflow: bool = False
    integer_ids: bool = False
    unconverted_images: bool = False
    exchanged_sides: bool = False
    overwritten_batch: bool = False
    summed_loss: bool = False


SCORING_FAULTS = tuple(field.name for field in fields(Faults))[:6]
LEGACY = Faults(**dict.fromkeys(SCORING_FAULTS, True))
