"""From boxes as written to boxes that can be trusted: repair the harmless, refuse the rest."""

from collections.abc import Sequence

import numpy as np
import torch

from helpers.boxes import Detections
from helpers.datasets.exports import Entry, Export
from helpers.datasets.exports.export import Box
from helpers.datasets.photos import Size

CLIPPED, DUPLICATE = "boxes were clipped to their image", "duplicate boxes were dropped"
NO_AREA = "boxes without area were dropped"
ROUNDING = 0.01  # pixels; six decimals of a share can overshoot the edge by this much


def check_stated_size(export: Export, entry: Entry, size: Size) -> None:
    if (
        entry.label_file
        and entry.stated_size
        and all(entry.stated_size)
        and entry.stated_size != size
    ):
        (stated_width, stated_height), (width, height) = entry.stated_size, size
        cause = (
            "before it was turned" if entry.stated_size == (height, width) else "at another size"
        )
        export.complain(
            entry.label_file,
            f"says that {export.show(entry.image)} is {stated_width} x {stated_height}, but it is "
            f"{width} x {height}. It may have been labelled {cause}.",
            image=entry.image,
        )


def repaired_boxes(export: Export, entries: Sequence[Entry], sizes: Sequence[Size]) -> Detections:
    """The entries' boxes in float64 pixels. What is wrong with them goes into the export."""
    rows = np.array([box for entry in entries for box in entry.boxes], float)
    column = dict(zip(Box._fields, rows.reshape(-1, len(Box._fields)).T, strict=True))
    image_ids = np.repeat(np.arange(len(entries)), [len(entry.boxes) for entry in entries])
    limits = np.tile(np.reshape(sizes, (-1, 2))[image_ids], 2)
    written = np.stack([column[corner] for corner in ("x1", "y1", "x2", "y2")], axis=1)
    written = written * limits if export.format == "yolo" else written
    boxes = written.clip(0, limits)

    shortest, shortest_written = ((b[:, 2:] - b[:, :2]).min(1) for b in (boxes, written))
    faults = {
        "a box has a negative width or height.": shortest_written < 0,
        "a box lies outside its image.": (shortest_written > 0) & (shortest == 0),
    }
    for message, is_faulty in faults.items():
        for row in np.flatnonzero(is_faulty):
            entry = entries[image_ids[row]]
            where = f"{export.show(entry.image)}: " if export.format == "coco" else ""
            line = int(column["line"][row])
            export.complain(entry.label_file or entry.image, where + message, line, entry.image)

    is_first = np.zeros(len(boxes), bool)
    keys = np.column_stack([image_ids, column["class_id"], boxes.round(3)])
    is_first[np.unique(keys, axis=0, return_index=True)[1]] = True
    is_kept = is_first & (shortest > 0)
    repairs = {
        NO_AREA: shortest_written == 0,
        DUPLICATE: ~is_first & (shortest > 0),
        CLIPPED: is_kept & (np.abs(boxes - written).max(1) > ROUNDING),
    }
    for repair, is_repaired in repairs.items():
        export.notes[repair] += [entries[index].image for index in image_ids[is_repaired]]

    flags = {name: column[name] > 0 for name in ("difficult", "crowd")}
    table = Detections(torch.from_numpy(boxes), column["class_id"], None, image_ids, **flags)
    stated = torch.from_numpy(column["area"])
    return table.replace(areas=stated.where(stated > 0, table.areas))[torch.from_numpy(is_kept)]
