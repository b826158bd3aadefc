"""Which dataset to read, and how. Plain values, so that a checkpoint can store them."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from helpers.errors import require
from helpers.options import DatasetName, DatasetOptions, VocYear, flag

SCENES = ("shapes", "mnist")


@dataclass(frozen=True, kw_only=True)
class Source:
    """The fields are those of `DatasetOptions`. No `dataset` means whatever format `root` has."""

    dataset: DatasetName | None = None
    root: str | None = None
    voc_year: VocYear | None = None
    images_dir: str | None = None
    labels_dir: str | None = None
    classes: tuple[str, ...] | None = None
    split_dir: str | None = None
    group_by: str | None = None
    skip_bad: bool = False
    backgrounds: bool = False

    @property
    def root_path(self) -> Path | None:
        return Path(self.root) if self.root else None

    @property
    def has_photos(self) -> bool:
        return self.dataset not in SCENES


def source_values(options: DatasetOptions) -> dict[str, Any]:
    """The given options that a Source holds, with paths that are true from any folder."""
    names = {field.name for field in fields(Source)}
    values = {name: value for name, value in options.given().items() if name in names}
    for name in values.keys() & {"root", "split_dir"}:
        values[name] = str(values[name].resolve())
    for name in values.keys() & {"images_dir", "labels_dir"}:
        root, folder = Path(values.get("root", "")), values[name]
        if not (root / folder).is_dir() and folder.is_dir():  # a path from the working folder
            folder = folder.resolve()
        values[name] = str(folder.relative_to(root) if folder.is_relative_to(root) else folder)
    if classes := options.classes:
        file = Path(classes[0]).expanduser()
        is_file = len(classes) == 1 and file.suffix in (".txt", ".names", ".json", ".yaml", ".yml")
        values["classes"] = (str(file.resolve()),) if is_file else tuple(classes)
    return values


def complete_source(values: dict[str, Any]) -> Source:
    """With nothing to read, the dataset is shapes. VOC with no root is the official 2007."""
    values = dict(values)
    if values.get("voc_year") or (values.get("dataset") == "voc" and not values.get("root")):
        values = {"dataset": "voc"} | values | {"voc_year": values.get("voc_year") or "2007"}
        require(values["dataset"] == "voc", "--voc-year is for --dataset voc.")
    elif not values.get("root"):
        values["dataset"] = values.get("dataset") or "shapes"
        require(values["dataset"] in SCENES, f"--dataset {values['dataset']} needs a --root.")
    source = Source(**values)
    unused = [flag(name) for name in values if values[name] and name not in ("dataset", "root")]
    require(
        source.has_photos or not unused,
        f"{', '.join(unused)} is for a folder of photos, given with --root.",
    )
    return source
