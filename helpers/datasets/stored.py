"""Images that wait on disk, and behave like a tensor when they are indexed."""

from dataclasses import dataclass
from pathlib import Path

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
        pairs = zip(self.files[picked], self.letterbox.fitted[picked].tolist(), strict=True)
        return self.letterbox.paste([read_picture(file, *size) for file, size in pairs])

    def take(self, indices: Tensor) -> "StoredImages":
        """Some of the images, still on disk."""
        rows = indices.tolist()
        files, names = [self.files[i] for i in rows], [self.names[i] for i in rows]
        return StoredImages(files, names, self.hashes[indices], self.letterbox.take(indices))
