"""Wiring diagrams: YOLO11's blocks, and two for earlier notebooks."""

from itertools import pairwise
from typing import NamedTuple

from matplotlib.figure import Figure

from helpers.plots.style import BLUE, GREY, INK, ORANGE, fixed_panels, styled

COLUMN, ROW = 1.32, 0.78  # inches
JOINS = {"+", "×", "join", "split"}


class Diagram(NamedTuple):
    nodes: dict[str, tuple[float, float, str]]  # key -> column, row from the top, label
    paths: list[str]  # the keys that an arrow passes through
    notes: tuple[tuple[float, float, str], ...] = ()


# fmt: off
DIAGRAMS = {
    "Buffers": Diagram(
        {"c": (0, 0, "conv 3"), "s": (1.3, 0, "buffer\n7 × 7"), "p": (2.6, 0, "pool 2"),
         "l": (3.9, 0, "buffer\n14 × 14"), "b": (5.2, 0, "conv 2"),
         "C": (0, 1.7, "conv 3"), "S": (1.3, 1.2, "buffer\nstays empty"), "P": (2.6, 1.2, "pool 2"),
         "L": (3.9, 1.7, "buffer\n14 × 14"), "B": (5.2, 1.7, "conv 2")},
        ["csplb", "CLB", "SP"],
        ((0.2, 0.45, "the error's right way"), (0.2, 1.25, "with bug 2"))),
    "YOLOv1": Diagram(
        {"t": (0, 0, "input\ntrue boxes"), "e": (1.3, 0, "encode"),
         "g": (2.6, 0, "output\na grid of targets"), "l": (4, 0.4, "loss"),
         "i": (0, 1.2, "input\nan image"), "n": (1.3, 1.2, "network"),
         "o": (2.6, 1.2, "output\na grid of guesses"), "d": (4, 1.2, "decode"),
         "b": (5, 1.2, "output\nboxes")},
        ["tegl", "inodb", "ol"]),
    "Conv": Diagram(
        {"i": (0, 0, "input"), "c": (1, 0, "convolution\nno bias"), "n": (2, 0, "batch norm"),
         "a": (3, 0, "SiLU"), "o": (4, 0, "output")},
        ["icnao"]),
    "Bottleneck": Diagram(
        {"i": (0, 0, "input\nC"), "a": (1, 1, "Conv 3 × 3\nC / 2"),
         "b": (2.2, 1, "Conv 3 × 3\nC"), "+": (3.2, 0, "+"), "o": (4, 0, "output\nC")},
        ["iab+o", "i+"]),
    "C3K": Diagram(
        {"i": (0, 0.5, "input\nC"), "e": (1, 1, "Conv 1 × 1\nC / 2"), "a": (2, 1, "Bottleneck"),
         "b": (3, 1, "Bottleneck"), "p": (1, 0, "Conv 1 × 1\nC / 2"), "j": (3.9, 0, "join"),
         "m": (4.8, 0, "Conv 1 × 1\nC"), "o": (5.7, 0, "output\nC")},
        ["ieabjmo", "ipj"]),
    "C3K2": Diagram(
        {"i": (0, 0, "input"), "e": (0.9, 0, "Conv 1 × 1\n2 parts"), "s": (1.8, 0, "split"),
         "h": (2.5, 1, "second part"), "u": (3.4, 2, "Bottleneck\nor C3K"), "j": (4.2, 0, "join"),
         "m": (5.1, 0, "Conv 1 × 1\nreads 3 parts"), "o": (6, 0, "output")},
        ["iesjmo", "shuj", "hj"]),
    "SPPF": Diagram(
        {"i": (0, 1.3, "input\nC"), "e": (0.9, 1.3, "Conv 1 × 1\nC / 2"),
         "a": (1.9, 1.3, "max-pool\n5 × 5"), "b": (2.9, 1.3, "max-pool\n5 × 5"),
         "c": (3.9, 1.3, "max-pool\n5 × 5"), "j": (3.4, 0, "join"),
         "m": (4.6, 0, "Conv 1 × 1\nC"), "o": (5.5, 0, "output\nC")},
        ["ieabcjmo", "ej", "aj", "bj"]),
    "Attention": Diagram(
        {"i": (0, 1, "input"), "p": (0.8, 1, "1 × 1"), "q": (1.6, 0, "queries"),
         "k": (1.6, 1, "keys"), "v": (1.6, 2, "values"),
         "s": (2.7, 0.3, "softmax of\nquery · key"), "x": (3.6, 1, "×"),
         "d": (3.1, 2, "depthwise\n3 × 3"), "+": (4.3, 1, "+"), "m": (5, 1, "1 × 1"),
         "o": (5.8, 1, "output")},
        ["ipqsx+mo", "pks", "pvx", "vd+"]),
    "C2PSA": Diagram(
        {"i": (0, 0, "input"), "e": (0.85, 0, "Conv 1 × 1"), "s": (1.7, 0, "split"),
         "h": (1.7, 1, "second half"), "a": (2.4, 2, "Attention"), "1": (3.1, 1, "+"),
         "f": (3.8, 2, "two 1 × 1s"), "2": (4.5, 1, "+"), "j": (4.5, 0, "join"),
         "m": (5.35, 0, "Conv 1 × 1"), "o": (6.2, 0, "output")},
        ["iesjmo", "sha1f2j", "h12"]),
    "YOLO11": Diagram(
        {"i": (0, 0, "input\n3 × 640²"), "3": (1.1, 0, "P3\n128 × 80²"),
         "4": (1.1, 1.3, "P4\n128 × 40²"), "5": (1.1, 2.6, "P5\n256 × 20²"),
         "m": (2.6, 1.3, "join, C3K2\n128 × 40²"), "a": (3.4, 0, "join, C3K2\n64 × 80²"),
         "b": (4.2, 1.3, "join, C3K2\n128 × 40²"), "c": (4.2, 2.6, "join, C3K2\n256 × 20²"),
         "x": (5.7, 0, "head\nsmall objects"), "y": (5.7, 1.3, "head\nmedium"),
         "z": (5.7, 2.6, "head\nlarge")},
        ["i345mabcz", "4mby", "3ax", "5c"],
        ((0.3, 1.95, "BACKBONE"), (3.2, 2.2, "NECK"), (0.95, 0.65, "÷ 2"), (0.95, 1.95, "÷ 2"),
         (2.1, 2.05, "× 2"), (2.8, 0.62, "× 2"), (4.0, 0.62, "÷ 2"), (4.35, 1.95, "÷ 2"))),
    "Head": Diagram(
        {"i": (0, 0.5, "input\none level"), "a": (1.1, 0, "two Convs\n3 × 3"),
         "b": (2.3, 0, "1 × 1\n4 × 16 bins"), "d": (3.5, 0, "DFL"),
         "o": (4.7, 0, "output\n4 distances"),
         "c": (1.1, 1, "twice: depthwise\n3 × 3, and 1 × 1"),
         "l": (2.3, 1, "1 × 1\na logit per class"), "s": (3.5, 1, "sigmoid"),
         "p": (4.7, 1, "output\nclass scores")},
        ["iabdo", "iclsp"]),
}
# fmt: on


@styled
def block(name: str) -> Figure:
    """The diagram of that name. A second line in a box gives its output's channels."""
    nodes, paths, notes = DIAGRAMS[name]
    columns, rows = max(x for x, _, _ in nodes.values()), max(y for _, y, _ in nodes.values())
    width, height = (columns + 1) * COLUMN, (rows + 0.9) * ROW
    figure, (axes,) = fixed_panels(width, height, (0, 0, width, height))
    axes.set(xlim=(-0.5, columns + 0.5), ylim=(rows + 0.45, -0.45))
    axes.set_axis_off()
    for column, row, note in notes:
        axes.text(column, row, note, ha="center", va="center", size=9, color="#555555")
    texts = {}
    for key, (column, row, label) in nodes.items():
        face, edge = ("#FDF0D5", ORANGE) if label in JOINS else ("#E3F1FA", BLUE)
        if label.startswith(("input", "output", "buffer")):
            face, edge = "white", GREY
        frame = {"boxstyle": "round,pad=0.45", "fc": face, "ec": edge}
        texts[key] = axes.text(column, row, label, ha="center", va="center", size=9, bbox=frame)
    for start, end in (pair for path in paths for pair in pairwise(path)):
        ends = {"patchA": texts[start].get_bbox_patch(), "patchB": texts[end].get_bbox_patch()}
        arrow = {"arrowstyle": "->", "color": INK, "shrinkA": 0, "shrinkB": 1} | ends
        axes.annotate("", nodes[end][:2], nodes[start][:2], arrowprops=arrow, zorder=4)
    return figure
