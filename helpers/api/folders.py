"""Choosing where a job writes, without losing what is there."""

from collections.abc import Iterable
from pathlib import Path

from helpers.errors import require
from helpers.runtime.paths import new_numbered_folder, runs_folder


def refuse_to_overwrite(folder: Path | None, names: Iterable[str], overwrite: bool) -> None:
    if folder is None:
        return
    require(folder.is_dir() or not folder.exists(), f"--output-dir {folder} is a file.")
    present = [name for name in names if (folder / name).exists()]
    require(
        overwrite or not present,
        f"{folder} already holds {', '.join(present[:3])}. Choose another --output-dir, or "
        "add --overwrite to replace what is there.",
    )


def output_folder(named: Path | None, job: str) -> Path:
    """The named folder, or else a new numbered one."""
    if named is None:
        return new_numbered_folder(runs_folder(), job)
    named.mkdir(parents=True, exist_ok=True)
    return named
