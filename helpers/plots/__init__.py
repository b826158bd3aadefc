"""Every figure of the course. A function here takes data and returns a Figure; it runs no model."""

from helpers.plots.arrays import (
    confusion,
    image_grid,
    image_rows,
    kernel_walk,
    memory_strips,
    number_grids,
)
from helpers.plots.cells import cell_layout, cell_maps, loss_of_box, on_grid
from helpers.plots.charts import bars, budget_bar, curves, histograms, history, rankings
from helpers.plots.datasets import box_sizes, class_balance
from helpers.plots.diagrams import flow, head_wiring
from helpers.plots.mistakes import curve_grid, detection_confusion, false_alarms, misses
from helpers.plots.overlap import conventions, suppression, two_boxes
from helpers.plots.ranking import class_curves, curve_by_rows, judged_boxes, sampled_curves
from helpers.plots.scenes import gallery, side_by_side
from helpers.plots.style import Figure, save, to_png

__all__ = [
    "Figure",
    "bars",
    "box_sizes",
    "budget_bar",
    "cell_layout",
    "cell_maps",
    "class_balance",
    "class_curves",
    "confusion",
    "conventions",
    "curve_by_rows",
    "curve_grid",
    "curves",
    "detection_confusion",
    "false_alarms",
    "flow",
    "gallery",
    "head_wiring",
    "histograms",
    "history",
    "image_grid",
    "image_rows",
    "judged_boxes",
    "kernel_walk",
    "loss_of_box",
    "memory_strips",
    "misses",
    "number_grids",
    "on_grid",
    "rankings",
    "sampled_curves",
    "save",
    "side_by_side",
    "suppression",
    "to_png",
    "two_boxes",
]
