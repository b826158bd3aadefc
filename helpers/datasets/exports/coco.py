"""COCO: one JSON file for each split, or one for all."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from helpers.datasets.exports.class_names import Names, distinct
from helpers.datasets.exports.export import Box, Entry, Export, refuse_too_many
from helpers.datasets.exports.layout import Layout, split_named_in, steps_below
from helpers.datasets.exports.parsing import number, read_json
from helpers.datasets.tree import FileIndex
from helpers.errors import FileError
from helpers.options import Split

MALFORMED = (KeyError, TypeError, ValueError, AttributeError, IndexError)


def read_coco(export: Export, layout: Layout, named_file: Path | None, given: Names) -> None:
    files = [named_file] if named_file else layout.label_files(".json")
    # COCO's own folder also describes the same images by captions and by keypoints.
    files = [file for file in files if file.name.startswith("instances")] or files
    index, class_ids = FileIndex(layout.images), {name: i for i, name in enumerate(given)}
    for file in files:
        with export.collecting():
            content = read_json(file)
            if isinstance(content, dict) and {"images", "annotations"} <= content.keys():
                try:
                    categories = _number_categories(content["categories"], class_ids, bool(given))
                    entries = _image_entries(export, layout, file, content["images"], index)
                    _add_boxes(export, file, content["annotations"], entries, categories)
                except MALFORMED as error:
                    raise FileError(file, f"is not in COCO's format: {_cause(error)}.") from error
                export.entries += filter(None, entries.values())
    export.class_names = tuple(class_ids)
    # A file of everything often lies beside the files that it was split into.
    for_a_split = {file for file in files if _split_of_file(file, layout)}
    in_a_split = {entry.image for entry in export.entries if entry.label_file in for_a_split}
    export.entries = [
        e for e in export.entries if e.label_file in for_a_split or e.image not in in_a_split
    ]
    _refuse_repeats(export)
    used = {entry.image for entry in export.entries}
    export.notes["images that no JSON file lists were left out"] += [
        image for image in layout.images if image not in used
    ]


def category_names(rows: list[dict[str, Any]]) -> Names:
    return distinct([str(row.get("name", row["id"])) for row in rows], (r["id"] for r in rows))


def _number_categories(
    rows: list[Any], class_ids: dict[str, int], is_fixed: bool
) -> dict[str, int]:
    """A file's ids -> ours. Files are joined by name, since each may number in its own way."""
    rows = sorted(rows, key=lambda row: float(row["id"]))
    if len({str(row["id"]) for row in rows}) < len(rows):
        raise ValueError("two categories have the same id")
    names = category_names(rows)
    for name in () if is_fixed else names:
        class_ids.setdefault(name, len(class_ids))
    pairs = zip(rows, names, strict=True)
    return {str(row["id"]): class_ids[name] for row, name in pairs if name in class_ids}


def _split_of_file(file: Path, layout: Layout) -> Split | None:
    return split_named_in(*steps_below(file.parent, layout.label_base), file.stem)


def _image_entries(
    export: Export, layout: Layout, file: Path, rows: list[Any], index: FileIndex
) -> dict[str, Entry | None]:
    """By the file's ids. None stands for an image that is missing."""
    split = _split_of_file(file, layout)
    entries: dict[str, Entry | None] = {}
    for row in rows:
        if str(row["id"]) in entries:
            raise ValueError(f"two images have the id {row['id']}")
        entries[str(row["id"])] = None
        with export.collecting(image=file / str(row["id"])):
            image = _find_image(export, layout, file, split, row["file_name"], index)
            size = round(float(row.get("width") or 0)), round(float(row.get("height") or 0))
            entries[str(row["id"])] = Entry(image, split or layout.split_of(image), file, [], size)
    return entries


def _find_image(
    export: Export, layout: Layout, file: Path, split: Split | None, name: str, index: FileIndex
) -> Path:
    matches = index.closest(name)
    if len(matches) > 1:
        matches = [path for path in matches if path.is_relative_to(file.parent)] or matches
        matches = [path for path in matches if layout.split_of(path) == split] or matches
    if len(matches) > 1:
        choices = " or ".join(map(export.show, matches[:2]))
        raise FileError(file, f"{name} could mean {choices}. Choose with --images-dir.")
    if not matches:
        raise FileError(file, f"there is no image {name[:200]}.")
    return matches[0]


def _add_boxes(
    export: Export,
    file: Path,
    rows: list[Any],
    entries: dict[str, Entry | None],
    categories: dict[str, int],
) -> None:
    for place, row in enumerate(rows, 1):
        entry = None
        try:
            if str(row["image_id"]) not in entries:
                raise ValueError(f"no image has the id {row['image_id']}")
            if entry := entries[str(row["image_id"])]:
                entry.boxes.append(_box(row, categories))
        except MALFORMED as error:
            image = entry.image if entry else file / f"annotation {place}"
            export.complain(file, f"annotation {place}: {_cause(error)}.", image=image)
    for entry in filter(None, entries.values()):
        with export.collecting(entry.image):
            refuse_too_many(len(entry.boxes), file)


def _box(row: dict[str, Any], categories: dict[str, int]) -> Box:
    if str(row["category_id"]) not in categories:
        raise ValueError(f"no class has the id {row['category_id']}")
    if row.get("bbox") or not isinstance(row.get("segmentation"), list):
        if len(row["bbox"]) != 4:
            raise ValueError("its bbox is not four numbers")
        x, y, width, height = (number(str(value)) for value in row["bbox"])
        corners = x, y, x + width, y + height
    else:
        points = [number(str(value)) for polygon in row["segmentation"] for value in polygon]
        corners = min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
    flags = (bool(int(row.get(key) or 0)) for key in ("difficult", "iscrowd"))
    area = number(str(row.get("area") or -1))
    return Box(categories[str(row["category_id"])], *corners, 0, next(flags), next(flags), area)


def _refuse_repeats(export: Export) -> None:
    files = defaultdict(list)
    for entry in export.entries:
        files[entry.image, entry.split].append(entry.label_file)
    for (image, _), sources in files.items():
        if len(sources) > 1:
            names = " and ".join(export.show(source) for source in sources[:2] if source)
            message = f"is listed twice, in {names}. Give one JSON file as the root."
            export.complain(image, message, image=image)


def _cause(error: Exception) -> str:
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)
