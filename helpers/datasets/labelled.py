"""The one dataset type: images as bytes, in memory or on disk, and a table of their boxes."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor

from helpers.boxes import Detections, spans
from helpers.datasets.scanning import content_hash
from helpers.datasets.stored import StoredImages

Origin = Literal["real", "generated", "stand-in"]
Images = Tensor | StoredImages
STAND_IN_NOTE, GENERATED_NOTE = "STAND-IN.txt", "GENERATED.txt"


def origin_of(folder: Path) -> Origin:
    """Files that we made have a note beside them, so they are known wherever they are read."""
    if (folder / STAND_IN_NOTE).exists():
        return "stand-in"
    return "generated" if (folder / GENERATED_NOTE).exists() else "real"


@dataclass(frozen=True, eq=False)
class LabelledImages:
    images: Images  # (N, C, H, W) bytes; grey scenes keep one channel
    truth: Detections  # sorted by image
    class_names: tuple[str, ...]
    origin: Origin
    can_mirror: bool  # a mirrored circle is a circle; a mirrored 2 is not a 2

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        counts = f"{len(self):,} images, {len(self.truth):,} boxes"
        return f"LabelledImages({counts}, {len(self.class_names)} classes, {self.origin})"

    def __getitem__(self, picked: Tensor | slice | list[int]) -> "LabelledImages":
        """The images picked by indices, a mask or a slice, numbered again from 0."""
        indices = torch.arange(len(self))[picked]
        starts, ends = (torch.searchsorted(self.truth.image_ids, indices + n) for n in (0, 1))
        image_ids, rows = spans(starts, ends)
        truth = self.truth[rows].replace(image_ids=image_ids)
        if isinstance(self.images, StoredImages):
            return replace(self, images=self.images.take(indices), truth=truth)
        # Copying whole rows is several times faster than indexing an image's three dimensions.
        pixels = self.images.permute(0, 2, 3, 1).index_select(0, indices).permute(0, 3, 1, 2)
        return replace(self, images=pixels, truth=truth)

    def name_of(self, index: int) -> str:
        return (
            self.images.names[index] if isinstance(self.images, StoredImages) else f"scene {index}"
        )

    def within_pictures(self, found: Detections) -> Detections:
        """Detections on these images, cut off where a letterbox's padding begins."""
        return self.images.letterbox.clip(found) if isinstance(self.images, StoredImages) else found

    @cached_property
    def hashes(self) -> Tensor:
        """(N,) 64 bits of the SHA-256 of each file or scene: how a checkpoint knows them again."""
        if isinstance(self.images, StoredImages):
            return self.images.hashes
        pixels = self.images.permute(0, 2, 3, 1).contiguous().numpy()
        return torch.tensor([content_hash(image.data) for image in pixels])
