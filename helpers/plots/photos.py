"""Boxes drawn into a photo at its own resolution."""

from collections.abc import Sequence
from functools import cache

from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from helpers.boxes import Detections
from helpers.plots.style import YELLOW, class_colour


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", size)


def annotate(
    image: Image.Image,
    found: Detections,
    class_names: Sequence[str],
    data: str = "real",
    with_scores: bool = True,
) -> None:
    """Draw the boxes into the image."""
    pen, font = ImageDraw.Draw(image), _font(max(9, max(image.size) // 45))

    def tag(x: float, y: float, text: str, colour: str) -> None:
        text = " ".join(text.split())  # a name may hold a line break
        width, height = font.getlength(text) + 2, round(font.size * 1.2)
        x, y = max(0, min(x, image.width - width)), max(0, y - height)
        pen.rectangle((x, y, x + width, y + height), fill=colour)
        pen.text((x + 1, y), text, fill="black", font=font)

    rows = zip(found.boxes.tolist(), found.class_ids.tolist(), found.scores.tolist(), strict=True)
    for box, class_id, score in reversed(list(rows)):
        pen.rectangle(box, outline=class_colour(class_id), width=1 + max(image.size) // 300)
        tag(
            box[0],
            box[1],
            class_names[class_id] + f": {score:.2f}" * with_scores,
            class_colour(class_id),
        )
    if data == "stand-in":
        tag(image.width, image.height, "stand-in data", YELLOW)
