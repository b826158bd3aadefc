"""What every reader fills in: images, their boxes as written, and all that is wrong."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from helpers.datasets.photos import Size
from helpers.errors import FileError
from helpers.options import Split

Format = Literal["yolo", "voc", "coco"]
MOST_BOXES = 20_000  # per image


class Box(NamedTuple):
    class_id: int
    x1: float
    y1: float
    x2: float
    y2: float
    line: int = 0  # in the label file, where that is known
    difficult: bool = False
    crowd: bool = False
    area: float = -1  # where the file states one


@dataclass
class Entry:
    """An image in one split. Its boxes are in pixels or, from YOLO files, shares of its size."""

    image: Path
    split: Split | None = None
    label_file: Path | None = None
    boxes: list[Box] = field(default_factory=list)
    stated_size: Size | None = None


class Problem(NamedTuple):
    error: FileError
    image: Path | None  # leaving this image out gets round it; None if nothing does


@dataclass
class Export:
    root: Path
    format: Format
    entries: list[Entry] = field(default_factory=list)
    class_names: tuple[str, ...] = ()
    problems: list[Problem] = field(default_factory=list)
    # What was harmless, and the file of each time that it happened.
    notes: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    can_mirror: bool = False

    def complain(self, file: Path, message: str, line: int = 0, image: Path | None = None) -> None:
        self.problems.append(Problem(FileError(file, message, line or None), image))

    @contextmanager
    def collecting(self, image: Path | None = None) -> Iterator[None]:
        """Note a FileError as a problem and go on, so that all problems are listed at once."""
        try:
            yield
        except FileError as error:
            self.problems.append(Problem(error.with_traceback(None), image))

    @property
    def data_folder(self) -> Path:
        """What is never written to: the root or, if a data.yaml points away from it, the data's."""
        files = [file for entry in self.entries for file in (entry.image, entry.label_file) if file]
        folders = {file.parent for file in files}
        if not folders or any(folder.is_relative_to(self.root) for folder in folders):
            return self.root
        common = Path(os.path.commonpath(folders))
        return min(folders) if self.root.is_relative_to(common) else common

    def errors(self) -> list[FileError]:
        """Each problem once, though it may concern several images."""
        return list({str(error): error for error, _ in self.problems}.values())

    def note_counts(self) -> dict[str, int]:
        return {note: len(files) for note, files in self.notes.items() if files}

    def show(self, path: Path) -> str:
        """A path as short as it can be named."""
        return path.as_posix().removeprefix(f"{self.root.as_posix()}/")


def refuse_too_many(count: int, file: Path) -> None:
    if count > MOST_BOXES:
        raise FileError(file, f"gives one image {count:,} boxes, and the limit is {MOST_BOXES:,}.")
