"""A COCO annotation file and a file of detections, as two tables of boxes."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from helpers.boxes import Detections, from_xywh
from helpers.datasets.exports.coco import category_names
from helpers.datasets.exports.parsing import read_json
from helpers.errors import VisionError, require

Rows = list[dict[str, Any]]
Numbering = dict[Any, int]  # a file's id -> ours, which count from 0


@dataclass(frozen=True)
class CocoPair:
    found: Detections
    truth: Detections
    class_names: tuple[str, ...]
    num_images: int


def read_coco_pair(detections_path: Path, truth_path: Path) -> CocoPair:
    """Detections may be COCO's list of results, or an annotation file whose rows have scores."""
    results, annotations = read_json(detections_path), read_json(truth_path)
    path = truth_path
    try:
        require(isinstance(annotations, dict), f"{path} is a list, not a COCO annotation file.")
        images, categories = (
            sorted(annotations[key], key=lambda row: row["id"]) for key in ("images", "categories")
        )
        image_ids, class_ids = _number(images, "image", path), _number(categories, "category", path)
        truth = _truth(annotations["annotations"], image_ids, class_ids, path)
        names = category_names(categories)

        path = detections_path
        if isinstance(results, dict):  # it numbers its own images and classes: go by their names
            own, results = results, results["annotations"]
            used = {row["image_id"] for row in results}
            image_ids = _by_name(own.get("images"), images, "file_name", used, path) or image_ids
            used = {row["category_id"] for row in results}
            class_ids = _by_name(own.get("categories"), categories, "name", used, path) or class_ids
        found = _boxes(results, image_ids, class_ids, path)
        found = found.replace(scores=_numbers([row["score"] for row in results], "score", path))
    except KeyError as error:
        raise VisionError(f"{path} is not in COCO's format: {error} is missing.") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise VisionError(f"{path} is not in COCO's format: {error}.") from error
    return CocoPair(found, truth, names, len(images))


def _number(rows: Rows, kind: str, path: Path) -> Numbering:
    repeated = [id_ for id_, count in Counter(row["id"] for row in rows).items() if count > 1]
    require(not repeated, f"{path} gives more than one {kind} the same id: {repeated[:5]}.")
    return {row["id"]: index for index, row in enumerate(rows)}


def _by_name(
    own_rows: Rows | None, truth_rows: Rows, key: str, used_ids: set[Any], path: Path
) -> Numbering | None:
    """None where names cannot say which row is which."""
    indices = {row[key]: index for index, row in enumerate(truth_rows) if key in row}
    if not own_rows or key not in own_rows[0] or len(indices) < len(truth_rows):
        return None
    names = {row["id"]: row[key] for row in own_rows if row["id"] in used_ids}
    unknown = [name for name in names.values() if name not in indices]
    require(not unknown, f"{path} uses a {key} that the ground truth does not: {unknown[:5]}.")
    return {id_: indices[name] for id_, name in names.items()}


def _truth(rows: Rows, image_ids: Numbering, class_ids: Numbering, path: Path) -> Detections:
    table = _boxes(rows, image_ids, class_ids, path)
    pairs = zip((row.get("area") for row in rows), table.areas.tolist(), strict=True)
    areas = [of_box if stated is None else stated for stated, of_box in pairs]
    return table.replace(
        areas=_numbers(areas, "area", path),
        crowd=[bool(int(row.get("iscrowd") or 0)) for row in rows],
        difficult=[bool(int(row.get("difficult") or 0)) for row in rows],
    )


def _boxes(rows: Rows, image_ids: Numbering, class_ids: Numbering, path: Path) -> Detections:
    boxes = [row["bbox"] for row in rows]
    if wrong := [index for index, box in enumerate(boxes) if len(box) != 4]:
        raise VisionError(f"{path}: the bbox of entry {wrong[0] + 1} is not four numbers.")
    xywh = _numbers(boxes, "bbox", path).reshape(-1, 4)
    if negative := (xywh[:, 2:] < 0).any(dim=1).nonzero().flatten().tolist():
        raise VisionError(f"{path}: the bbox of entry {negative[0] + 1} has a negative size.")
    return Detections(
        from_xywh(xywh),
        class_ids=_look_up(rows, "category_id", class_ids, path),
        image_ids=_look_up(rows, "image_id", image_ids, path),
        areas=xywh[:, 2] * xywh[:, 3],
    )


def _numbers(values: list[Any], key: str, path: Path) -> torch.Tensor:
    numbers = torch.from_numpy(np.array(values, dtype=np.float64))
    if len(bad := (~numbers.isfinite()).nonzero()):
        raise VisionError(f"{path}: the {key} of entry {int(bad[0, 0]) + 1} is not a number.")
    return numbers


def _look_up(rows: Rows, key: str, numbering: Numbering, path: Path) -> torch.Tensor:
    indices = np.array([numbering.get(row[key], -1) for row in rows], dtype=np.int64)
    if len(unknown := np.flatnonzero(indices < 0)):
        raise VisionError(
            f"{path}: entry {unknown[0] + 1} has the {key} {rows[unknown[0]][key]!r}, "
            "which the ground truth does not list."
        )
    return torch.from_numpy(indices)
