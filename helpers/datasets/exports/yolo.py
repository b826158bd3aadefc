"""YOLO folders: a text file per image, and perhaps a data.yaml or Darknet's obj.data."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from helpers.datasets.exports import class_names
from helpers.datasets.exports.class_names import Names
from helpers.datasets.exports.export import Box, Entry, Export, refuse_too_many
from helpers.datasets.exports.layout import SPLIT_WORDS, Layout, attach_labels, note_orphans
from helpers.datasets.exports.list_files import listed_entries
from helpers.datasets.exports.parsing import read_lines, read_yaml
from helpers.datasets.exports.yolo_rows import parse_row
from helpers.datasets.photos import is_image
from helpers.datasets.tree import FileIndex, files_under, locate
from helpers.errors import FileError
from helpers.options import Split

NOTHING = {"~", "null", "Null", "NULL", "None"}
USUAL_SETTINGS = {"data", "dataset"}
Settings = dict[str, Any]


def read_yolo(export: Export, layout: Layout, settings_file: Path | None, given: Names) -> None:
    file, settings = _find_settings(layout, settings_file)
    places = _split_places(export, layout, file, settings)
    layout = _with_outside_folders(layout, [place for _, place in places], export.root)
    entries = _entries_in(export, layout, places)
    layout = _with_outside_folders(layout, {e.image.parent for e in entries}, export.root)
    pairs = layout.labels_of_images(".txt")
    if not any(split == "train" for split, _ in places):  # then the folders' names must say
        listed = {entry.image for entry in entries}
        rest = [image for image in layout.data_images(set(pairs)) if image not in listed]
        entries = [Entry(image, layout.split_of(image)) for image in rest] + entries
    attach_labels(export, entries, pairs, layout)
    others = [f for f in layout.label_files(".txt") if not class_names.holds_names(f)]
    note_orphans(export, [f for f in others if f.stem.lower() not in SPLIT_WORDS], pairs)

    names, keypoint_values = given, 0
    with export.collecting():
        keypoint_values = _keypoint_values(settings, file)
        paired = {label for labels in pairs.values() for label in labels}
        names = given or _find_names([f for f in layout.files if f not in paired], file, settings)
    for entry in entries:
        if entry.label_file:
            with export.collecting(entry.image):
                entry.boxes = _read_boxes(export, entry, len(names), keypoint_values)
    highest = max((box.class_id for entry in entries for box in entry.boxes), default=-1)
    if not names and highest >= 0:
        export.notes["no class names were found, so the ids serve as names"].append(export.root)
    export.class_names = names or tuple(map(str, range(highest + 1)))


def _read_boxes(export: Export, entry: Entry, num_classes: int, keypoint_values: int) -> list[Box]:
    assert entry.label_file
    rows, boxes = read_lines(entry.label_file), []
    refuse_too_many(len(rows), entry.label_file)
    for line, text in rows:
        try:
            if text := text.partition("#")[0].strip():
                boxes.append(parse_row(text, line, num_classes, keypoint_values))
        except ValueError as error:
            export.complain(entry.label_file, f"{error}.", line, entry.image)
    return boxes


def _find_settings(layout: Layout, named: Path | None) -> tuple[Path, Settings]:
    """The topmost YAML or .data file that names classes or splits. Without one, no settings."""
    candidates = [f for f in layout.files if f.suffix.lower() in (".yaml", ".yml", ".data")]

    def rank(file: Path) -> tuple[int, bool, bool]:
        return len(file.parts), file.suffix == ".data", file.stem.lower() not in USUAL_SETTINGS

    for level in sorted(set(map(rank, [named] if named else candidates))):
        files = [named] if named else [file for file in candidates if rank(file) == level]
        found = [(file, _read_settings(file)) for file in files]
        found = [pair for pair in found if pair[1].keys() & {"names", "train"}]
        if len(found) > 1:
            message = (
                f"describes a dataset, and so does {found[1][0]}. Give one of them as the root."
            )
            raise FileError(found[0][0], message)
        if found:
            return found[0]
    return layout.image_base / "data.yaml", {}


def _read_settings(file: Path) -> Settings:
    if file.suffix.lower() == ".data":  # its names are in a .names file, which is found anyway
        pairs = (text.partition("=") for _, text in read_lines(file))
        return {key.strip(): value.strip() for key, _, value in pairs if key.strip() != "names"}
    settings = read_yaml(file)
    return settings if isinstance(settings, dict) else {}


def _split_places(
    export: Export, layout: Layout, file: Path, settings: Settings
) -> list[tuple[Split, Path]]:
    """The folders and list files that make up each split."""
    if not settings.keys() & SPLIT_WORDS.keys():
        lists = [f for f in layout.files if f.suffix == ".txt" and f.stem.lower() in SPLIT_WORDS]
        labels = {image.with_suffix(".txt") for image in layout.images} if lists else set()
        lists = [f for f in lists if f.parent in (file.parent, export.root) and f not in labels]
        lists = [f for f in lists if f.stem.lower() != "trainval"]
        return [(SPLIT_WORDS[f.stem.lower()], f) for f in lists]
    base = settings.get("path")
    bases = [file.parent, export.root]
    if isinstance(base, str) and base not in NOTHING and (found := locate(base, bases)):
        bases.insert(0 if found.is_relative_to(export.root) else 2, found)
    places = []
    for key, split in SPLIT_WORDS.items():
        value = settings.get(key) or []
        for written in value if isinstance(value, list) else [value]:
            if not isinstance(written, str):
                export.complain(file, f"{key} must be a path or a list of paths.")
            elif written in NOTHING:
                continue
            elif found := locate(written, bases):
                places.append((split, found))
            elif split == "train":
                export.complain(file, f"{key} names {written}, which is nowhere to be found.")
            else:  # exports often name a split that they lack
                export.notes[f"a {split} split is named but does not exist"].append(file)
    return places


def _with_outside_folders(layout: Layout, places: Any, root: Path) -> Layout:
    """Add the files of the named folders that lie outside the root, and of their labels."""
    known, files = set(layout.files), list(layout.files)
    for place in sorted(places):
        if place.is_dir() and not place.is_relative_to(root):
            steps = [i for i, step in enumerate(place.parts) if step == "images"]
            twin = [Path(*place.parts[:i], "labels", *place.parts[i + 1 :]) for i in steps[-1:]]
            for folder in filter(Path.is_dir, [place, *twin]):
                files += (new := [file for file in files_under(folder) if file not in known])
                known.update(new)
    if len(files) == len(layout.files):
        return layout
    added = list(filter(is_image, files[len(layout.files) :]))
    return replace(layout, files=files, images=[*layout.images, *added])


def _entries_in(export: Export, layout: Layout, places: list[tuple[Split, Path]]) -> list[Entry]:
    entries: list[Entry] = []
    index = FileIndex(layout.images if any(place.is_file() for _, place in places) else [])
    for split, place in dict.fromkeys(places):
        if place.is_file():
            entries += listed_entries(export, place, split, index)
        else:
            folders = {f for f in {i.parent for i in layout.images} if f.is_relative_to(place)}
            entries += [Entry(image, split) for image in layout.images if image.parent in folders]
    return entries


def _keypoint_values(settings: Settings, file: Path) -> int:
    try:
        count, depth = settings.get("kpt_shape") or (0, 0)
        return int(count) * int(depth)
    except (TypeError, ValueError) as error:
        raise FileError(file, "kpt_shape must be two whole numbers, such as [17, 3].") from error


def _find_names(files: list[Path], file: Path, settings: Settings) -> Names:
    sources = {
        path: class_names.read_names(path) for path in files if class_names.holds_names(path)
    }
    if not isinstance(settings.get("names"), str):
        sources = {file: class_names.names_in_settings(settings, file)} | sources
    elif not sources:
        raise FileError(file, "names must be a list, or a name for each id.")
    return class_names.agreed_names(sources)
