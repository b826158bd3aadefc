"""From a root to the reader for its format."""

import os
from collections import Counter
from pathlib import Path
from typing import cast

from helpers.datasets.exports.class_names import distinct, given_names, holds_names
from helpers.datasets.exports.coco import read_coco
from helpers.datasets.exports.export import Export, Format
from helpers.datasets.exports.layout import Layout
from helpers.datasets.exports.list_files import impose_split
from helpers.datasets.exports.voc import read_voc
from helpers.datasets.exports.yolo import read_yolo
from helpers.datasets.photos import is_image
from helpers.datasets.source import Source
from helpers.datasets.tree import files_under
from helpers.errors import require

FILE_FORMATS: dict[str, Format] = {".yaml": "yolo", ".yml": "yolo", ".data": "yolo"}
FILE_FORMATS |= {".json": "coco"}
LABELS = {"yolo": "a .txt file named after an image", "voc": "an .xml file named after an image"}
LABELS |= {"coco": "a JSON file with images and annotations"}


def dataset_folder(root: Path) -> Path:
    """The root itself or, for a data.yaml or a COCO file, the folder that it speaks for."""
    if not root.is_file():
        return root
    return root.parents[1] if root.parent.name.lower() == "annotations" else root.parent


def read_export(source: Source) -> Export:
    """The labels under `source.root`: a folder, a data.yaml or a COCO file."""
    assert source.root_path
    root, file = dataset_folder(source.root_path), None
    require(source.root_path.exists(), f"There is no file or folder at {source.root_path}.")
    if source.root_path.is_file():
        file = source.root_path
        require(
            file.suffix.lower() in FILE_FORMATS,
            f"{file} is not a folder, a data.yaml or a COCO file. If it is an archive, unpack it.",
        )
    layout = _layout(root, source)
    named = source.dataset or (file and FILE_FORMATS[file.suffix.lower()])
    export = Export(root, cast(Format, named) or _find_format(layout))
    given = given_names(source.classes or ())
    with export.collecting():
        if export.format == "yolo":
            read_yolo(export, layout, file, given)
        elif export.format == "voc":
            read_voc(export, layout, given)
        else:
            read_coco(export, layout, file, given)
    if not export.problems and not any(entry.label_file for entry in export.entries):
        wanted = LABELS[export.format] if named else ", or ".join(LABELS.values())
        export.complain(root, f"{_contents(layout)}, but no labels: looked for {wanted}.")
    export.class_names = distinct(export.class_names, range(len(export.class_names)))
    _leave_out_unlabelled_test(export)
    if source.split_dir and export.entries:
        impose_split(export, Path(source.split_dir))
    return export


def _leave_out_unlabelled_test(export: Export) -> None:
    """Competitions keep their test labels secret. Those images are not backgrounds."""
    test = [entry for entry in export.entries if entry.split == "test"]
    if not any(entry.label_file for entry in test):
        export.notes["test images were left out, as none has a label file"] += [
            e.image for e in test
        ]
        export.entries = [entry for entry in export.entries if entry.split != "test"]


def _layout(root: Path, source: Source) -> Layout:
    named = source.images_dir, source.labels_dir
    image_base, label_base = (Path(os.path.normpath(root / (each or ""))) for each in named)
    files = files_under(root)
    # Drawn predictions beside their own labels would pass for data.
    drawn = {file.parent for file in files if file.name == "detections.json"} - {root}
    drawn = {folder for folder in drawn if not label_base.is_relative_to(folder)}
    files = [file for file in files if drawn.isdisjoint(file.parents)] if drawn else files
    for name, base in {"images": image_base, "labels": label_base}.items():
        require(base.is_dir(), f"--{name}-dir {base} is not a folder.")
        if not base.is_relative_to(root):
            files = list(dict.fromkeys(files + files_under(base)))
    images = list(filter(is_image, files))
    if source.images_dir:
        images = [image for image in images if image.is_relative_to(image_base)]
    return Layout(files, images, image_base, label_base)


def _find_format(layout: Layout) -> Format:
    """Whichever labels more of the images. In a tie, the one that names classes and splits."""
    with_text, with_xml = (len(layout.labels_of_images(suffix)) for suffix in (".txt", ".xml"))
    if with_text or with_xml:
        has_names = any(
            holds_names(f) or FILE_FORMATS.get(f.suffix) == "yolo" for f in layout.files
        )
        has_lists = any("ImageSets" in file.parts for file in layout.files)
        return "yolo" if (with_text, has_names and not has_lists) > (with_xml, False) else "voc"
    return "coco" if layout.label_files(".json") else "yolo"


def _contents(layout: Layout) -> str:
    kinds = Counter(file.suffix.lower() or "other" for file in layout.files).most_common(4)
    return "holds " + (", ".join(f"{count:,} {kind}" for kind, count in kinds) or "no") + " files"
