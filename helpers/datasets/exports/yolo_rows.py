"""A row of a YOLO label file: a class, then a box or a polygon in shares of the image."""

import re

from helpers.datasets.exports.class_names import MOST_CLASSES
from helpers.datasets.exports.export import Box
from helpers.datasets.exports.parsing import number

SEPARATOR = re.compile(r"\s*[;|]\s*|\s*,?\s+")
MOST_OVERHANG = 0.5  # a number further outside 0..1 than this is in some other unit


def parse_row(text: str, line: int, num_classes: int | None, keypoint_values: int = 0) -> Box:
    """Raises ValueError with what is wrong."""
    class_id, *values = _numbers(text)
    if not class_id.is_integer() or not 0 <= class_id < (num_classes or MOST_CLASSES):
        known = f"the names cover 0 to {num_classes - 1}" if num_classes else "ids count from 0"
        raise ValueError(f"there is no class {class_id:g}: {known}")
    if len(values) < 4:
        raise ValueError(
            f"a row needs a class and four numbers, and this has {len(values) + 1} in all"
        )

    is_box = len(values) < 6 or len(values) - keypoint_values in (4, 5)
    if keypoint_values and not is_box:
        raise ValueError(f"kpt_shape asks for {5 + keypoint_values} numbers, not {len(values) + 1}")
    if len(values) == 5 and not (0 <= values[4] <= 1 or values[4].is_integer()):
        raise ValueError(f"the sixth number, {values[4]:g}, is no confidence and no track's id")
    if not is_box and len(values) % 2 and not 0 < values.pop() < 1:
        raise ValueError("this is no polygon. For keypoints, put kpt_shape in data.yaml")
    values = values[:4] if is_box else values
    if min(values) < -MOST_OVERHANG or max(values) > 1 + MOST_OVERHANG:
        raise ValueError(
            f"{max(values, key=abs):g} is not a share of the image from 0 to 1. "
            + (
                "Divide pixels by its size"
                if is_box
                else "For keypoints, set kpt_shape in data.yaml"
            )
        )
    if not is_box:
        xs, ys = values[::2], values[1::2]
        return Box(int(class_id), min(xs), min(ys), max(xs), max(ys), line)
    x, y, width, height = values
    return Box(int(class_id), x - width / 2, y - height / 2, x + width / 2, y + height / 2, line)


def _numbers(text: str) -> list[float]:
    """A comma is a decimal comma if the row has enough fields without it."""
    text = text.replace('"', "").strip(",; \t")
    fields = SEPARATOR.split(text) if re.search("[,;|]", text) else text.split()
    if (len(fields) < 5 and "." in text) or len(fields) == 1:
        fields = re.split(r"[\s,;]+", text)
    return [number(field) for field in fields or [""]]
