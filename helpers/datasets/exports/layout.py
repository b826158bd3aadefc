"""Which label file belongs to which image, and which images are data at all."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from helpers.datasets.exports.export import Entry, Export
from helpers.datasets.tree import composed
from helpers.options import Split

IMAGE_WORDS = {
    "image",
    "images",
    "img",
    "imgs",
    "jpeg",
    "jpegimages",
    "photo",
    "photos",
    "pictures",
}
LABEL_WORDS = {"label", "labels", "annotation", "annotations", "ann", "anns", "txt", "txts", "xml"}
LABEL_WORDS |= {"xmls", "yolo"}
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_A-Za-z]+")
SPLIT_WORDS: dict[str, Split] = {"train": "train", "training": "train", "trainval": "train"}
SPLIT_WORDS |= {"val": "val", "valid": "val", "validation": "val", "test": "test"}
SPLIT_WORDS |= {"testing": "test"}


def words_of(name: str) -> list[str]:
    """TrainImages, train_images and trainset all begin with the word train."""
    words = (word.lower() for word in WORD.findall(composed(name)))
    return [
        word[:-3] if word.removesuffix("set") in SPLIT_WORDS and word.endswith("set") else word
        for word in words
    ]


@cache
def split_named_in(*names: str) -> Split | None:
    """The split of the last name that has one: valid, train2017, obj_Test_data."""
    for name in reversed(names):
        words = words_of(name.replace("TrainVal", "trainval"))
        if len(splits := {SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS}) == 1:
            return splits.pop()
    return None


@cache
def steps_below(folder: Path, base: Path) -> tuple[str, ...]:
    return (folder.relative_to(base) if folder.is_relative_to(base) else folder).parts


@cache
def place_of(folder: Path, base: Path) -> tuple[str, ...]:
    """What images/train and train/labels have in common: their steps but for the two roles."""
    steps = (
        [
            SPLIT_WORDS.get(word, word)
            for word in words_of(step)
            if word not in IMAGE_WORDS | LABEL_WORDS
        ]
        for step in steps_below(folder, base)
    )
    return tuple(" ".join(words) for words in steps if words)


@dataclass(frozen=True)
class Layout:
    """The files of a dataset. The two bases are its root unless the user names others."""

    files: Sequence[Path]
    images: Sequence[Path]
    image_base: Path
    label_base: Path
    _paired: dict[str, dict[Path, list[Path]]] = field(default_factory=dict, init=False)

    def labels_of_images(self, suffix: str) -> dict[Path, list[Path]]:
        """The label files that could belong to each image that has any.

        They have its name and lie in the matching folder, or anywhere if the name is unique.
        """
        if suffix not in self._paired:
            self._paired[suffix] = self._pair(suffix)
        return self._paired[suffix]

    def _pair(self, suffix: str) -> dict[Path, list[Path]]:
        by_place, by_name = defaultdict(list), defaultdict(list)
        for label in self.label_files(suffix):
            stem = composed(label.stem)
            by_place[place_of(label.parent, self.label_base), stem].append(label)
            by_name[stem.casefold()].append(label)
        stems = [composed(image.stem) for image in self.images]
        uses = Counter(stem.casefold() for stem in stems)
        pairs = {}
        for image, stem in zip(self.images, stems, strict=True):
            place = place_of(image.parent, self.image_base)
            labels = by_place.get((place, stem + image.suffix)) or by_place.get((place, stem))
            if labels or (uses[stem.casefold()] == 1 and (labels := by_name[stem.casefold()])):
                pairs[image] = labels
        return pairs

    def label_files(self, suffix: str) -> list[Path]:
        files = [file for file in self.files if file.suffix.lower() == suffix]
        if self.label_base == self.image_base:
            return files
        return [file for file in files if file.is_relative_to(self.label_base)]

    def split_of(self, path: Path) -> Split | None:
        return split_named_in(*steps_below(path.parent, self.image_base))

    def data_images(self, labelled: set[Path]) -> list[Path]:
        """Those beside a labelled image, or in a folder named for images or for a split."""
        folders = {image.parent for image in labelled}
        for folder in {image.parent for image in self.images} - folders:
            steps = steps_below(folder, self.image_base)
            is_named = any({*words_of(step)} <= IMAGE_WORDS | {*SPLIT_WORDS} for step in steps[-1:])
            if is_named or any(step.lower() in IMAGE_WORDS for step in steps):
                folders.add(folder)
        return [image for image in self.images if image.parent in folders]


def attach_labels(
    export: Export, entries: list[Entry], pairs: dict[Path, list[Path]], layout: Layout
) -> None:
    """Give the export its entries, each with its label file, unless that is in doubt."""
    claims = defaultdict(set)
    for entry in entries:
        if entry.image not in pairs:
            continue
        entry.label_file, *others = pairs[entry.image]
        claims[entry.label_file].add(entry.image)
        if rivals := [other for other in others if _differ(entry.label_file, other)]:
            names = " and ".join(map(export.show, [entry.label_file, *rivals]))
            message = f"has label files that differ: {names}. Choose with --labels-dir."
            export.complain(entry.image, message, image=entry.image)
    for label, images in claims.items():
        for image in sorted(images) if len(images) > 1 else ():
            names = " and ".join(map(export.show, sorted(images)))
            export.complain(label, f"could belong to {names}. Rename one.", image=image)
    export.entries = entries

    used = {entry.image for entry in entries}
    export.notes["images in no split or data folder were left out"] += [
        image for image in layout.images if image not in used
    ]


def note_orphans(export: Export, labels: Sequence[Path], pairs: dict[Path, list[Path]]) -> None:
    """A label file without an image is harmless, unless an image of its name is without a label."""
    paired = {label for labels in pairs.values() for label in labels}
    orphans = [label for label in labels if label not in paired]
    by_stem = {composed(label.stem).casefold(): label for label in orphans}
    for entry in export.entries:
        if not entry.label_file and (label := by_stem.get(composed(entry.image.stem).casefold())):
            message = f"has no label file in a matching folder, but there is {export.show(label)}."
            export.complain(
                entry.image, f"{message} Move it, or give --labels-dir.", image=entry.image
            )
    folders = {label.parent for label in paired}
    export.notes["label files without an image were left out"] += [
        label for label in orphans if label.parent in folders
    ]


def _differ(first: Path, second: Path) -> bool:
    return first.read_bytes().split() != second.read_bytes().split()
