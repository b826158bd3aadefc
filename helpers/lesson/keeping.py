"""Runs that outlive the machine, for platforms that disconnect."""

import hashlib
import importlib
import sys
from collections.abc import Mapping
from pathlib import Path

from helpers.errors import require
from helpers.runtime.paths import kaggle_input

DRIVE = Path("/content/drive")


def lasting_folder(keep: str | Path) -> Path:
    """If it is on Google Drive, mount that: else the path would be a plain folder, and be lost."""
    folder = Path(keep).expanduser()
    if folder.is_relative_to(DRIVE):
        is_colab = "google.colab" in sys.modules and not kaggle_input()  # Kaggle has the module too
        require(is_colab, f"{folder} is on Google Drive, which only Colab can mount.")
        importlib.import_module("google.colab.drive").mount(str(DRIVE))
    return folder


def kept_folder(parent: Path, name: str, flags: Mapping[str, object]) -> Path:
    """Other flags get another folder, so a kept run is never replaced or mistaken for a new one."""
    settings = sorted((flag, str(value)) for flag, value in flags.items())
    return parent / f"{name}-{hashlib.sha256(repr(settings).encode()).hexdigest()[:8]}"
