"""GTSRB's frames within a larger export, split so that seen and unseen signs can be compared."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from helpers.datasets.leaks import Relations
from helpers.datasets.photo_set import PhotoSet
from helpers.datasets.recordings import original_stem
from helpers.errors import require

GTSRB_FRAME = re.compile(r"\d{5}_\d{5}_\d{5}")  # class, track, frame
UNSEEN_TRACKS, HELD_BACK_FRAMES = 0.3, 0.3
FEWEST_UNSEEN = 5  # tracks of a class; with fewer, a bootstrap would often draw none of them

Rows = NDArray[np.intp]


class Frames(NamedTuple):
    """F different frames, each of one sign."""

    images: Rows  # indices into the PhotoSet
    tracks: Rows  # equal for the frames of one physical sign
    class_ids: Rows


def gtsrb_frames(photos: PhotoSet, relations: Relations) -> Frames:
    """Known by their names. A file or a frame that the export repeats is taken once."""
    boxes = photos.truth.image_ids.bincount(minlength=len(photos))
    by_name: dict[str, int] = {}
    for index, path in enumerate(photos.paths):
        is_frame = GTSRB_FRAME.fullmatch(stem := original_stem(path))
        if is_frame and boxes[index] == 1 and relations.files[index] == index:
            by_name.setdefault(stem, index)
    require(by_name, f"{photos.export.root} has no GTSRB frames, named like 00014_00003_00027.")
    images = np.array(sorted(by_name.values()))
    rows = np.searchsorted(photos.truth.image_ids.numpy(), images)
    return Frames(images, relations.groups.numpy()[images], photos.truth.class_ids.numpy()[rows])


def split_by_track(frames: Frames, seed: int) -> tuple[Rows, dict[str, Rows]]:
    """Rows of `frames` to train on, and three sets to score, with as many of each class in each."""
    random, is_unseen = np.random.default_rng(seed), np.zeros(len(frames.images), bool)
    tracks, firsts = np.unique(frames.tracks, return_index=True)
    for class_id in np.unique(frames.class_ids):
        own = random.permutation(tracks[frames.class_ids[firsts] == class_id])
        is_unseen |= np.isin(frames.tracks, own[: round(UNSEEN_TRACKS * len(own))])
    is_held_back = np.zeros_like(is_unseen)
    for track in np.unique(frames.tracks[~is_unseen]):  # rounding leaves each a frame to train on
        own = random.permutation(np.flatnonzero(frames.tracks == track))
        is_held_back[own[: round(HELD_BACK_FRAMES * len(own))]] = True

    trains = ~is_unseen & ~is_held_back
    pools = {"training frames": trains, "same signs": is_held_back, "unseen signs": is_unseen}
    sets: dict[str, list[int]] = {name: [] for name in pools}
    for class_id in np.unique(frames.class_ids):
        members = [np.flatnonzero(pool & (frames.class_ids == class_id)) for pool in pools.values()]
        if len(set(frames.tracks[members[-1]])) < FEWEST_UNSEEN:
            continue
        for chosen, rows in zip(sets.values(), members, strict=True):
            chosen.extend(random.permutation(rows)[: min(map(len, members))])
    require(sets["unseen signs"], "No class has enough tracks and frames to compare.")
    return np.flatnonzero(trains), {name: np.sort(rows) for name, rows in sets.items()}
