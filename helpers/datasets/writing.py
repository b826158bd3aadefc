"""Generated images and their labels, written as the tools that people use would write them."""

from collections.abc import Sequence
from pathlib import Path

import torch
from PIL import Image

from helpers.boxes import Detections, to_cxcywh
from helpers.datasets.photos import Size
from helpers.runtime.files import replacing


def yolo_text(table: Detections, size: Size) -> str:
    """A line per box: its class, then its centre and size as shares of the image."""
    shares = to_cxcywh(table.boxes) / torch.tensor(size).repeat(2)
    rows = zip(table.class_ids.tolist(), shares.tolist(), strict=True)
    return "".join(f"{c} {' '.join(f'{value:.6f}' for value in box)}\n" for c, box in rows)


def voc_text(table: Detections, class_names: Sequence[str]) -> str:
    objects = (
        f"<object><name>{class_names[class_id]}</name><bndbox><xmin>{x1 + 1}</xmin>"
        f"<ymin>{y1 + 1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>"
        for class_id, (x1, y1, x2, y2) in zip(
            table.class_ids, table.boxes.int().tolist(), strict=True
        )
    )
    return f"<annotation>{''.join(objects)}</annotation>\n"


def write(path: Path, content: str | Image.Image) -> None:
    """Text as UTF-8, or an image as JPEG."""
    with replacing(path, durable=False) as file:
        if isinstance(content, str):
            file.write(content.encode())
        else:
            content.save(file, "jpeg")
