"""Which images belong together, and where that crosses from one split to another."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from helpers.datasets.duplicates import find_copies
from helpers.datasets.photo_set import PhotoSet
from helpers.datasets.recordings import find_recordings
from helpers.options import Split

SAME_FILE, SAME_PICTURE, SAME_RECORDING = "identical file", "same picture", "same recording"
CHAINED = "linked through other images"
EARLIER_SPLITS: dict[Split | None, list[Split]] = {"val": ["train"], "test": ["train", "val"]}
MOST_MATCHES = 5


class Leak(NamedTuple):
    image: int
    matches: list[int]  # a few of them, all in one earlier split
    reason: str


@dataclass(frozen=True, eq=False)
class Relations:
    """A number per image for each kind of likeness: images that share it are alike in that way."""

    files: list[int]
    pictures: list[int]
    recordings: list[int]
    groups: Tensor  # (N,) alike in any way, directly or through other images

    def touching(self, picked: Tensor) -> Tensor:
        """(N,) is the image in a group with one of the picked? Takes a mask or indices."""
        return torch.isin(self.groups, self.groups[picked])


def numbered(keys: Iterable[Hashable | None]) -> list[int]:
    """For each key, the index of the first that equals it. None equals nothing."""
    first: dict[Hashable, int] = {}
    return [i if key is None else first.setdefault(key, i) for i, key in enumerate(keys)]


def joined(*numberings: Sequence[int], pairs: Iterable[tuple[int, int]] = ()) -> list[int]:
    """The groups that arise when sharing any one number, or being a pair, joins two images."""
    leaders = list(range(len(numberings[0])))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    for first, second in [*pairs, *(pair for each in numberings for pair in enumerate(each))]:
        lower, higher = sorted((leader(first), leader(second)))
        leaders[higher] = lower
    return [leader(index) for index in range(len(leaders))]


def relate(photos: PhotoSet, group_by: str | None = None) -> Relations:
    files = numbered(photos.hashes.tolist())
    distinct = sorted(set(files))
    copies = [(distinct[a], distinct[b]) for a, b in find_copies(photos.thumbnails[distinct])]
    pictures = joined(files, pairs=copies)
    recordings = numbered(find_recordings(photos.names, group_by))
    groups = torch.tensor(joined(pictures, recordings), dtype=torch.long)
    return Relations(files, pictures, recordings, groups)


def find_leaks(splits: Sequence[Split | None], relations: Relations) -> list[Leak]:
    """A leak for each way in which a held-out image is like those of an earlier split."""
    kinds = {SAME_FILE: relations.files, SAME_PICTURE: relations.pictures}
    kinds |= {SAME_RECORDING: relations.recordings, CHAINED: relations.groups.tolist()}
    members = defaultdict(list)
    for reason, numbers in kinds.items():
        for index, number in enumerate(numbers):
            members[reason, number, splits[index] or "train"].append(index)
    leaks = []
    for index, split in enumerate(splits):
        for other in EARLIER_SPLITS.get(split, []):
            found = {reason: members.get((reason, kinds[reason][index], other)) for reason in kinds}
            # An identical file is the same picture too, and any of the three is also a link.
            found[SAME_PICTURE] = None if found[SAME_FILE] else found[SAME_PICTURE]
            found[CHAINED] = None if sum(map(bool, found.values())) > 1 else found[CHAINED]
            leaks += [Leak(index, hits[:MOST_MATCHES], why) for why, hits in found.items() if hits]
    return leaks
