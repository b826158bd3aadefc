"""What a dataset holds, in numbers."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from helpers.boxes import Detections, to_xywh
from helpers.datasets.leaks import Leak, Relations, find_leaks, relate
from helpers.datasets.letterbox import Letterbox
from helpers.datasets.photo_set import PhotoSet, inspect_photos
from helpers.datasets.source import Source
from helpers.options import Split
from helpers.yolov1 import Grid

GRID_SIZES = (7, 14, 20, 40, 80)
UNIT_CANVAS = 4480  # fine enough that rounding a picture's size moves no box to another cell


@dataclass(frozen=True, eq=False)
class Findings:
    photos: PhotoSet
    relations: Relations
    leaks: list[Leak]

    @property
    def splits(self) -> list[Split | None]:
        return [split for split in ("train", "val", "test", None) if split in self.photos.splits]

    def boxes_per_class(self, split: Split | None) -> list[int]:
        truth, count = self.photos.truth, len(self.photos.export.class_names)
        class_ids = truth.class_ids[self.photos.in_split(split)[truth.image_ids]]
        return class_ids.bincount(minlength=count).tolist()

    @property
    def leaking(self) -> set[int]:
        return {leak.image for leak in self.leaks}

    def leak_counts(self) -> dict[tuple[Split | None, Split, str], int]:
        """Images by their split, the split of their matches, and the reason."""
        splits = self.photos.splits
        kinds = [(splits[i], splits[matches[0]] or "train", why) for i, matches, why in self.leaks]
        return Counter(sorted(kinds, key=lambda kind: (kind[0] == "test", kind[1:])))

    @cached_property
    def on_canvas(self) -> Detections:
        """The boxes as a square network input would hold them."""
        return Letterbox(self.photos.sizes, UNIT_CANVAS).to_canvas(self.photos.truth)

    def box_sizes(self) -> Tensor:
        """(K, 2) width and height, as shares of the image's longer side."""
        return to_xywh(self.on_canvas.boxes)[:, 2:] / UNIT_CANVAS

    def lost_by_grid(self) -> dict[int, float]:
        return {size: self.share_lost(size) for size in GRID_SIZES}

    def share_lost(self, grid_size: int) -> float:
        """The share of objects that YOLOv1's grid loses, because it holds one object per cell."""
        slots = Grid(grid_size, image_size=UNIT_CANVAS).slots(self.on_canvas)
        return 1 - len(torch.unique(slots)) / len(slots) if len(slots) else 0.0


def examine(source: Source) -> Findings:
    photos = inspect_photos(source)
    relations = relate(photos, source.group_by)
    return Findings(photos, relations, find_leaks(photos.splits, relations))
