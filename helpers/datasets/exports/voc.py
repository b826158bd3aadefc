"""PASCAL VOC: an XML file per image, and perhaps splits in ImageSets/Main."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from helpers.datasets.exports.class_names import Names
from helpers.datasets.exports.export import Box, Entry, Export, refuse_too_many
from helpers.datasets.exports.layout import SPLIT_WORDS, Layout, attach_labels, note_orphans
from helpers.datasets.exports.parsing import LARGEST_LIST, number, read_lines, read_xml
from helpers.datasets.photos import is_image
from helpers.datasets.tree import FileIndex
from helpers.errors import FileError

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_voc(export: Export, layout: Layout, given: Names) -> None:
    pairs = layout.labels_of_images(".xml")
    images = layout.data_images(set(pairs))
    entries = _listed_entries(export, layout, images)
    if not any(entry.split == "train" for entry in entries):
        listed = {entry.image for entry in entries}
        entries += [Entry(image, layout.split_of(image)) for image in images if image not in listed]
    attach_labels(export, entries, pairs, layout)
    note_orphans(export, layout.label_files(".xml"), pairs)

    named = []
    for entry in entries:
        with export.collecting(entry.image):
            named.append((entry, _read_objects(export, entry) if entry.label_file else []))
    export.class_names = given or tuple(sorted({name for _, rows in named for name, _ in rows}))
    ids = {name: index for index, name in enumerate(export.class_names)}
    for entry, rows in named:
        for name, box in rows:
            if name in ids:
                entry.boxes.append(box._replace(class_id=ids[name]))
            elif entry.label_file:
                message = f"the class {name!r} is not among --classes."
                export.complain(entry.label_file, message, box.line, entry.image)


def _listed_entries(export: Export, layout: Layout, images: list[Path]) -> list[Entry]:
    """Each ImageSets/Main speaks for the images of its own dataset: a VOCdevkit has several."""
    homes = defaultdict(list)
    for file in layout.files:
        if file.suffix == ".txt" and file.stem.lower() in SPLIT_WORDS:
            if file.parent.parts[-2:] == ("ImageSets", "Main"):
                homes[file.parents[2]].append(file)
            elif file.parent.name == "ImageSets":
                homes[file.parents[1]].append(file)
            elif file.parent == export.root:
                homes[file.parent].append(file)
    entries: list[Entry] = []
    for home, files in homes.items():
        own = [image for image in images if len(homes) == 1 or image.is_relative_to(home)]
        index = FileIndex(own, with_suffixes=False)
        taken: set[Path] = set()
        for file in sorted(files, key=lambda file: file.stem.lower() == "trainval"):
            listed = _images_on(export, file, index)
            if file.stem.lower() == "trainval":  # it only adds what train and val do not have
                listed = [image for image in listed if image not in taken]
            elif SPLIT_WORDS[file.stem.lower()] != "test":
                taken.update(listed)
            entries += [Entry(image, SPLIT_WORDS[file.stem.lower()]) for image in listed]
    return entries


def _images_on(export: Export, file: Path, index: FileIndex) -> list[Path]:
    images: list[Path] = []
    for line, text in read_lines(file, LARGEST_LIST):
        spellings = [text, text.split()[0]]  # a flag may follow the name
        spellings += [name.rpartition(".")[0] for name in spellings if is_image(Path(name))]
        found = next(filter(None, map(index.closest, spellings)), [])
        if len({image.parent for image in found}) == 1:
            images += found
        else:
            fault = "could mean images in several folders" if found else "is not among the images"
            export.complain(file, f"{text[:200]} {fault}.", line, file / str(line))
    return list(dict.fromkeys(images))


def _read_objects(export: Export, entry: Entry) -> list[tuple[str, Box]]:
    """Direct children only: a person's hands and head have boxes of their own inside it."""
    assert entry.label_file
    root = read_xml(entry.label_file)
    if root.tag.rpartition("}")[2].lower() != "annotation":
        raise FileError(entry.label_file, f"is not a VOC file: it starts with <{root.tag}>.")
    objects = root.findall("{*}object")
    refuse_too_many(len(objects), entry.label_file)
    rows = []
    for element in [*root.findall("{*}size"), *objects]:
        try:
            if element.tag.endswith("size"):
                width, height = (number(_texts(element).get(k) or "0") for k in ("width", "height"))
                entry.stated_size = round(width), round(height)
            else:
                rows.append(_read_object(element))
        except ValueError as error:
            export.complain(entry.label_file, f"{error}.", element.sourceline, entry.image)
    return rows


def _read_object(element: Any) -> tuple[str, Box]:
    fields, corners = _texts(element), _texts(element.find("{*}bndbox"))
    if missing := [key for key in ("name", *CORNERS) if not (corners | fields).get(key)]:
        raise ValueError(f"an object has no <{missing[0]}>")
    x1, y1, x2, y2 = (number((corners | fields)[key]) for key in CORNERS)
    # VOC counts pixels from 1 and includes both ends. Equal ends are a stray click, not a box.
    x1, y1 = x1 - (x2 > x1), y1 - (y2 > y1)
    is_difficult = fields.get("difficult", "").lower() in ("1", "1.0", "true", "yes")
    return fields["name"], Box(0, x1, y1, x2, y2, element.sourceline, is_difficult)


def _texts(element: Any) -> dict[str, str]:
    children = () if element is None else element.iterchildren("{*}*")
    return {child.tag.rpartition("}")[2]: (child.text or "").strip() for child in children}
