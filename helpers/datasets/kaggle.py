"""Datasets that live on Kaggle: attached to a notebook there, or fetched with kagglehub."""

import os
from itertools import islice
from pathlib import Path

from helpers.datasets.download import UnreachableError, require_online
from helpers.errors import VisionError
from helpers.runtime.paths import data_folder, kaggle_input

TRAFFIC_SIGNS, TRAFFIC_SIGNS_VERSION = "pkdarabi/cardetection", 5
DEEPEST = 6  # datasets/owner/name, and three more


def attached(handle: str) -> Path | None:
    """The folder of the dataset `owner/name`. Kaggle mounts it in either of two places."""
    if inputs := kaggle_input():
        places = inputs / "datasets" / handle, inputs / handle.partition("/")[2]
        return next(filter(Path.is_dir, places), None)
    return None


def attached_holding(*names: str) -> Path | None:
    """An attached folder that holds one of these paths, whoever uploaded it and however deep."""
    level = [inputs] if (inputs := kaggle_input()) and inputs.is_dir() else []
    for _ in range(DEEPEST):
        level = [inner for folder in level for inner in _subfolders(folder)]
        for folder in sorted(level):
            if any((folder / name).exists() for name in names):
                return folder
    return None


def _subfolders(folder: Path) -> list[Path]:
    with os.scandir(folder) as listing:  # a folder with thousands of entries holds images
        return [Path(entry.path) for entry in islice(listing, 200) if entry.is_dir()]


def fetch_traffic_signs() -> Path:
    """Roboflow's "Self-Driving Cars": from the data folder, else attached, else downloaded."""
    own = data_folder() / "traffic-signs"
    if own.is_dir():
        return own
    by_hand = f"Fetch kaggle.com/datasets/{TRAFFIC_SIGNS}, and save its folder `car` as {own}."
    return (attached(TRAFFIC_SIGNS) or _download(by_hand)) / "car"


def _download(by_hand: str) -> Path:
    require_online("traffic-signs", by_hand)
    import kagglehub  # slow to import, and needed only here
    import requests
    from kagglehub.exceptions import BackendError, DataCorruptionError

    try:
        return Path(kagglehub.dataset_download(f"{TRAFFIC_SIGNS}/versions/{TRAFFIC_SIGNS_VERSION}"))
    except (requests.RequestException, BackendError, DataCorruptionError) as error:
        was_cut_off = "Read timed out" in str(error)  # which requests calls a ConnectionError too
        if isinstance(error, requests.ConnectionError) and not was_cut_off:
            raise UnreachableError(f"Kaggle could not be reached. {by_hand}") from error
        raise VisionError(f"Could not download traffic-signs: {error} {by_hand}") from error
