"""Predictions as YOLO labels, to be corrected in a labelling tool. None replaces another file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from helpers.boxes import Detections, to_cxcywh
from helpers.datasets.exports.class_names import read_names
from helpers.datasets.photos import Size
from helpers.errors import require

LABELS, NAMES_FILE = "labels", "classes.txt"


def label_names(image_names: Iterable[str]) -> dict[str, str]:
    """a.jpg gets a.txt or, where a.png or the list of classes would share that, a.jpg.txt."""
    plain = {name: f"{Path(name).stem}.txt" for name in image_names}
    uses = Counter(label.casefold() for label in [*plain.values(), NAMES_FILE])
    return {n: label if uses[label.casefold()] == 1 else f"{n}.txt" for n, label in plain.items()}


def refuse_to_replace_labels(
    output_dir: Path | None, labels: Iterable[str], class_names: Sequence[str]
) -> None:
    if output_dir is None:
        return
    folder = output_dir / LABELS
    present = [name for name in labels if (folder / name).exists()]
    require(
        not present,
        f"{folder} already holds {', '.join(present[:3])}. Somebody may have corrected them, so "
        "not even --overwrite replaces labels. Choose another --output-dir.",
    )
    require(
        not (folder / NAMES_FILE).exists() or read_names(folder / NAMES_FILE) == tuple(class_names),
        f"{folder / NAMES_FILE} lists other classes. Choose another --output-dir.",
    )


def write_labels(path: Path, found: Detections, size: Size) -> None:
    shares = to_cxcywh(found.boxes) / torch.tensor(size).repeat(2)
    rows = zip(found.class_ids.tolist(), shares.tolist(), strict=True)
    _create(path, (" ".join([str(c), *(f"{value:.6f}" for value in box)]) for c, box in rows))


def write_names(folder: Path, class_names: Sequence[str]) -> None:
    if not (folder / NAMES_FILE).exists():
        _create(folder / NAMES_FILE, class_names)


def _create(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
