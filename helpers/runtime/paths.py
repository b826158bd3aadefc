"""The folders that data comes from and results go to."""

import itertools
import os
from pathlib import Path

from platformdirs import user_cache_path

from helpers.errors import require

DISTRIBUTION = "vision-from-scratch"
KAGGLE = Path("/kaggle")


def checkout() -> Path | None:
    """The repository that this package runs from, unless it is read-only or there is none."""
    root = Path(__file__).resolve().parents[2]
    is_checkout = (root / "notebooks").is_dir() and (root / "pyproject.toml").is_file()
    return root if is_checkout and os.access(root, os.W_OK) else None


def kaggle_input() -> Path | None:
    """In a Kaggle notebook, the read-only folder of what is attached to it."""
    return KAGGLE / "input" if "KAGGLE_KERNEL_RUN_TYPE" in os.environ else None


def data_folder() -> Path:
    """`VISION_DATA`, else the checkout's `data/`, else the user's cache."""
    if named := os.environ.get("VISION_DATA"):
        return Path(named).expanduser()
    if root := checkout():
        return root / "data"
    return user_cache_path(DISTRIBUTION)


def root_or_data_folder(root: Path | None) -> Path:
    require(root is None or root.is_dir(), f"The root {root} is not a folder.")
    return root or data_folder()


def cache_folder() -> Path:
    """`VISION_CACHE`, else a folder in the user's cache. All that is in it can be made again."""
    return Path(
        os.environ.get("VISION_CACHE") or user_cache_path(DISTRIBUTION) / "cache"
    ).expanduser()


def runs_folder(beside: Path = Path()) -> Path:
    """`VISION_RUNS`, else `runs/` in the given folder."""
    return Path(os.environ.get("VISION_RUNS") or beside / "runs").expanduser()


def new_numbered_folder(parent: Path, name: str) -> Path:
    """Create `parent/name-1`, or the first of `name-2`, `name-3`, ... that is free."""
    parent.mkdir(parents=True, exist_ok=True)
    numbers = itertools.count(1)
    while True:
        folder = parent / f"{name}-{next(numbers)}"
        try:
            folder.mkdir()  # atomic, so two jobs never get the same folder
        except FileExistsError:
            continue
        return folder
