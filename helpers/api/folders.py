"""Choosing where a job writes, without losing what is there or touching what it reads."""

from collections.abc import Iterable
from pathlib import Path

from helpers.datasets.tree import is_inside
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


def refuse_inside(dataset: Path | None, *outputs: Path | None) -> None:
    for output in filter(None, outputs):
        require(
            not (dataset and is_inside(output, dataset)),
            f"{output} lies inside the dataset {dataset}, which is never written to. Choose a "
            "place outside it.",
        )


def output_folder(named: Path | None, job: str, *inputs: Path | None) -> Path:
    """The named folder, or else a new numbered one in runs/: beside an input, never in it."""
    if named is not None:
        named.mkdir(parents=True, exist_ok=True)
        return named
    runs = runs_folder()
    for folder in filter(None, inputs):
        runs = folder.resolve().parent / "runs" if is_inside(runs, folder) else runs
    return new_numbered_folder(runs, job)


def holds_only(path: Path, mark: bytes) -> bool:
    """Whether a file may be replaced: it is missing, empty, or one of ours, known by its mark."""
    return not path.exists() or (path.is_file() and mark in (path.read_bytes() or mark))
