"""Splits given as text files with an image on each line."""

from pathlib import Path
from typing import get_args

from helpers.datasets.exports.export import Entry, Export
from helpers.datasets.exports.parsing import LARGEST_LIST, read_lines
from helpers.datasets.photos import is_image
from helpers.datasets.tree import FileIndex, locate
from helpers.errors import FileError, require
from helpers.options import Split


def listed_entries(export: Export, file: Path, split: Split, index: FileIndex) -> list[Entry]:
    """The images on a list, whose paths may start from it, from the root or from long ago."""
    images: dict[Path, None] = {}
    with export.collecting():
        for line, written in read_lines(file, LARGEST_LIST):
            if written.startswith("#") and not is_image(Path(written)):
                continue
            with export.collecting(image=file / str(line)):
                images[_find(written.strip('"'), file, line, index, export)] = None
    return [Entry(image, split) for image in images]


def _find(written: str, file: Path, line: int, index: FileIndex, export: Export) -> Path:
    matches = index.closest(written)
    if len(matches) == 1:
        return matches[0]
    if (found := locate(written, [file.parent, export.root])) and found.is_file():
        return found
    if matches:
        choices = " or ".join(map(export.show, matches[:2]))
        raise FileError(file, f"{written} could mean {choices}.", line)
    raise FileError(file, f"there is no image {written[:200]}.", line)


def impose_split(export: Export, folder: Path) -> None:
    """Replace the dataset's own splits by the train.txt, val.txt and test.txt of a folder."""
    require((folder / "train.txt").is_file(), f"--split-dir {folder} holds no train.txt.")
    by_image = {entry.image: entry for entry in export.entries}
    index, export.entries = FileIndex(by_image), []
    for split in get_args(Split):
        if (file := folder / f"{split}.txt").is_file():
            for listed in listed_entries(export, file, split, index):
                if entry := by_image.get(listed.image):
                    export.entries.append(Entry(**vars(entry) | {"split": split}))
                else:
                    message = f"{listed.image} is not an image of this dataset."
                    export.complain(file, message, image=listed.image)
