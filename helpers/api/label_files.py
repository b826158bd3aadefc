"""Predictions as YOLO labels, to be corrected in a labelling tool. None replaces another file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from helpers.boxes import Detections
from helpers.datasets.exports.class_names import read_names
from helpers.datasets.photos import Size
from helpers.datasets.writing import yolo_text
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
    _create(path, yolo_text(found, size))


def write_names(folder: Path, class_names: Sequence[str]) -> None:
    if not (folder / NAMES_FILE).exists():
        _create(folder / NAMES_FILE, "".join(f"{name}\n" for name in class_names))


def _create(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
