"""Images that wait on disk, and behave like a tensor when they are indexed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from helpers.datasets.letterbox import Letterbox
from helpers.datasets.scanning import read_picture


@dataclass(frozen=True, eq=False)
class StoredImages:
    files: list[Path]  # in the cache
    names: list[str]  # of the original files
    hashes: Tensor  # (N,) of their contents
    letterbox: Letterbox

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, picked: int | slice) -> Tensor:
        """One image (3, H, W) or several (N, 3, H, W), as bytes on the letterbox's canvas."""
        if isinstance(picked, int):
            return self.take(torch.tensor([picked]))[:][0]
        letterbox = self.letterbox.take(picked)
        pairs = zip(self.files[picked], letterbox.fitted.tolist(), strict=True)
        # Each is pasted before the next is read, so one buffer does, and stays in the CPU's cache.
        buffer = np.empty(letterbox.height * letterbox.width * 3, np.uint8)
        return letterbox.paste(read_picture(file, w, h, buffer) for file, (w, h) in pairs)

    def take(self, indices: Tensor) -> "StoredImages":
        """Some of the images, still on disk."""
        rows = indices.tolist()
        files, names = [self.files[i] for i in rows], [self.names[i] for i in rows]
        return StoredImages(files, names, self.hashes[indices], self.letterbox.take(indices))
