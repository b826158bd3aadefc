"""A user's dataset, whatever its format, with every image opened and every box checked."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from helpers.boxes import Detections
from helpers.datasets.duplicates import THUMBNAIL_SIDE
from helpers.datasets.exports import Export, Problem, read_export
from helpers.datasets.labelled import LabelledImages, origin_of
from helpers.datasets.letterbox import Letterbox
from helpers.datasets.photos import Size
from helpers.datasets.published import mark_official, read_official_voc
from helpers.datasets.repairs import check_stated_size, repaired_boxes
from helpers.datasets.scanning import PhotoCache, Scan, scan
from helpers.datasets.source import Source
from helpers.datasets.stored import StoredImages
from helpers.datasets.tree import is_inside
from helpers.errors import FileError, VisionError, require
from helpers.options import Split

MOST_UNLABELLED = 0.2
UNLABELLED, SKIPPED = "images without a label file are backgrounds", "bad images were skipped"
PHOTOS_PER_TASK = 16


@dataclass(frozen=True, eq=False)
class PhotoSet:
    """The N images that have no problem. One that lies in two splits is here twice."""

    export: Export
    paths: list[Path]
    splits: list[Split | None]  # as the dataset gives them
    sizes: list[Size]
    hashes: Tensor  # (N,)
    thumbnails: Tensor  # (N, 32, 32)
    truth: Detections  # in the pixels of the upright originals, sorted by image
    cache: PhotoCache | None

    def __len__(self) -> int:
        return len(self.paths)

    @cached_property
    def names(self) -> list[str]:
        return [self.export.show(path) for path in self.paths]

    @cached_property
    def is_first(self) -> Tensor:
        """(N,) a mask that has each file once, though it may lie in two splits."""
        firsts = {path: index for index, path in reversed(list(enumerate(self.paths)))}
        return torch.tensor(
            [firsts[path] == i for i, path in enumerate(self.paths)], dtype=torch.bool
        )

    @property
    def is_usable(self) -> bool:
        """Whether leaving out the bad images gets round every problem."""
        return all(problem.image for problem in self.export.problems) and len(self.truth) > 0

    def in_split(self, *splits: Split | None) -> Tensor:
        """(N,) a mask."""
        return torch.tensor([split in splits for split in self.splits], dtype=torch.bool)

    def letterboxed(self, step: int | None = None) -> LabelledImages:
        """All the images as a network takes them, on a canvas whose sides divide by `step`."""
        assert self.cache
        letterbox, export = Letterbox(self.sizes, self.cache.side, step), self.export
        files = [self.cache.file_for(path) for path in self.paths]
        images = StoredImages(files, [path.name for path in self.paths], self.hashes, letterbox)
        truth, origin = letterbox.to_canvas(self.truth), origin_of(export.root)
        return LabelledImages(images, truth, export.class_names, origin, export.can_mirror)


def inspect_photos(source: Source, cache: PhotoCache | None = None) -> PhotoSet:
    """Read a dataset as far as it can be read. What is wrong is in `export.problems`."""
    export = read_official_voc(source) if source.voc_year else mark_official(read_export(source))
    require(
        not (cache and is_inside(cache.folder, export.data_folder)),
        f"The cache would lie inside {export.data_folder}. Set VISION_CACHE elsewhere.",
    )
    scans = _scan_all(export, cache)
    entries = [entry for entry in export.entries if entry.image in scans]
    for entry in entries:
        check_stated_size(export, entry, scans[entry.image].size)
    truth = repaired_boxes(export, entries, [scans[entry.image].size for entry in entries])
    _check_coverage(export, source.backgrounds, has_boxes=len(truth) > 0)

    bad = {problem.image for problem in export.problems}
    is_good = torch.tensor([entry.image not in bad for entry in entries], dtype=torch.bool)
    truth = truth[is_good[truth.image_ids]]
    entries = [entry for entry in entries if entry.image not in bad]
    good = [scans[entry.image] for entry in entries]
    thumbnails = np.array([each.thumbnail for each in good], np.uint8)
    return PhotoSet(
        export,
        paths=[entry.image for entry in entries],
        splits=[entry.split for entry in entries],
        sizes=[each.size for each in good],
        hashes=torch.tensor([each.content_hash for each in good], dtype=torch.long),
        thumbnails=torch.from_numpy(thumbnails.reshape(-1, THUMBNAIL_SIDE, THUMBNAIL_SIDE)),
        truth=truth.replace(image_ids=(is_good.cumsum(0) - 1)[truth.image_ids]),
        cache=cache,
    )


def load_photos(source: Source, side: int) -> PhotoSet:
    """Read a dataset, with its images cached at `side` pixels, or list all that is wrong."""
    photos = inspect_photos(source, PhotoCache(side))
    problems = photos.export.problems
    can_skip = photos.is_usable
    if problems and not (source.skip_bad and can_skip):
        advice = (
            ["Repair them, or add --skip-bad to go on without those images."] if can_skip else []
        )
        raise VisionError("\n".join([problems_text(photos.export), *advice]))
    photos.export.notes[SKIPPED] += {problem.image for problem in problems if problem.image}
    return photos


def problems_text(export: Export) -> str:
    errors = export.errors()
    lines = [f"  {FileError(Path(export.show(e.file)), e.message, e.line)}" for e in errors]
    return "\n".join([f"{export.root} has {len(lines):,} problem{'s' * (len(lines) > 1)}:", *lines])


def _scan_all(export: Export, cache: PhotoCache | None) -> dict[Path, Scan]:
    paths = list(dict.fromkeys(entry.image for entry in export.entries))
    chunks = [paths[i : i + PHOTOS_PER_TASK] for i in range(0, len(paths), PHOTOS_PER_TASK)]

    def attempt(path: Path) -> Scan | FileError:
        try:
            return cache.scan(path) if cache else scan(path)
        except FileError as error:
            return FileError(error.file, error.message)  # the original holds on to the pixels

    scans = {}
    bar = tqdm(total=len(paths), desc="reading", unit="image", leave=False, disable=None, delay=1)
    with ThreadPoolExecutor(torch.get_num_threads()) as pool, bar:  # Pillow releases the GIL
        for results in pool.map(lambda chunk: [(p, attempt(p)) for p in chunk], chunks):
            for path, result in results:
                if isinstance(result, FileError):
                    export.problems.append(Problem(result, path))
                else:
                    scans[path] = result
            bar.update(len(results))
    return scans


def _check_coverage(export: Export, backgrounds: bool, has_boxes: bool) -> None:
    unlabelled = [entry.image for entry in export.entries if not entry.label_file]
    if not has_boxes:
        if not export.problems:
            export.complain(export.root, "every label file is empty: there is no box to learn.")
    elif len(unlabelled) > MOST_UNLABELLED * len(export.entries) and not backgrounds:
        export.complain(
            export.root,
            f"looks half-labelled: {len(unlabelled):,} of its {len(export.entries):,} images have "
            f"no label file, such as {export.show(unlabelled[0])}. If they really show no object, "
            "add --backgrounds.",
        )
    else:
        export.notes[UNLABELLED] += unlabelled
