"""The one look of all figures, and turning them into PNG."""

import io
import warnings
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from PIL import Image

from helpers.runtime.files import replacing

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, YELLOW, GREY, INK = "#CC79A7", "#56B4E9", "#F0E442", "#8A8A8A", "#222222"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PINK, SKY)
BOX_COLOURS = (SKY, ORANGE, GREEN, PINK, YELLOW, VERMILION)  # all carry black text

STYLE: dict[Any, Any] = {
    "figure.dpi": 96,
    "figure.facecolor": "white",
    "font.size": 10,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "image.interpolation": "nearest",
    "text.parse_math": False,  # a class named "$5 or $10" is text
}
styled: Any = matplotlib.rc_context(STYLE)  # a decorator, so the reader's own style stays as it is


def class_colour(class_id: int) -> str:
    return BOX_COLOURS[class_id % len(BOX_COLOURS)]


def short(text: str, length: int) -> str:
    """A name that fits its place, with its two ends kept."""
    return text if len(text) <= length else f"{text[: length - 7]}…{text[-6:]}"


def panels(columns: int, width: float, height: float, rows: int = 1) -> tuple[Figure, list[Axes]]:
    """A figure of that size in inches, laid out to fit its labels."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def fixed_panels(
    width: float, height: float, *places: tuple[float, float, float, float]
) -> tuple[Figure, list[Axes]]:
    """Axes at (left, bottom, width, height) in inches. Skipping the layout halves a redraw."""
    figure = Figure(figsize=(width, height))
    shares = [(x / width, y / height, w / width, h / height) for x, y, w, h in places]
    return figure, [figure.add_axes(share) for share in shares]


@styled
def to_png(figure: Figure, data: str = "real") -> bytes:
    """The figure as a PNG, stamped if its data is a stand-in."""
    if data == "stand-in":
        box = {"facecolor": YELLOW, "edgecolor": INK, "pad": 2}
        figure.text(0.995, 0.99, "stand-in data", ha="right", va="top", size=9, bbox=box)
    canvas, png = FigureCanvasAgg(figure), io.BytesIO()
    with warnings.catch_warnings():  # a class may be named in a script that the font lacks
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas.draw()
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    pixels.convert("RGB").save(png, "png", compress_level=3)
    return png.getvalue()


def save(figure: Figure, path: Path, data: str = "real") -> None:
    with replacing(path) as file:
        file.write(to_png(figure, data))
