"""Every figure of the course. A function here takes data and returns a Figure; it runs no model."""

from helpers.plots.anchors import (
    anchor_choice,
    anchor_levels,
    attention_map,
    bin_distribution,
    chosen_points,
    head_extras,
)
from helpers.plots.arrays import (
    confusion,
    image_grid,
    image_rows,
    kernel_walk,
    memory_strips,
    number_grids,
)
from helpers.plots.blocks import block
from helpers.plots.cells import cell_layout, cell_maps, loss_of_box, on_grid
from helpers.plots.charts import bars, budget_bar, curves, descents, histograms, history, rankings
from helpers.plots.costs import cost_by_part, roofline
from helpers.plots.datasets import box_sizes, class_balance
from helpers.plots.diagrams import flow, head_wiring, measured_boxes, neurons, receptive_field
from helpers.plots.evidence import estimates, list_ranges, per_class, waterfall
from helpers.plots.mistakes import curve_grid, detection_confusion, false_alarms, misses
from helpers.plots.overlap import conventions, suppression, two_boxes
from helpers.plots.ranking import class_curves, curve_by_rows, judged_boxes, sampled_curves
from helpers.plots.scenes import gallery, side_by_side, through_window
from helpers.plots.style import Figure, save, to_png

__all__ = [
    "Figure",
    "anchor_choice",
    "anchor_levels",
    "attention_map",
    "bars",
    "bin_distribution",
    "block",
    "box_sizes",
    "budget_bar",
    "cell_layout",
    "cell_maps",
    "chosen_points",
    "class_balance",
    "class_curves",
    "confusion",
    "conventions",
    "cost_by_part",
    "curve_by_rows",
    "curve_grid",
    "curves",
    "descents",
    "detection_confusion",
    "estimates",
    "false_alarms",
    "flow",
    "gallery",
    "head_extras",
    "head_wiring",
    "histograms",
    "history",
    "image_grid",
    "image_rows",
    "judged_boxes",
    "kernel_walk",
    "list_ranges",
    "loss_of_box",
    "measured_boxes",
    "memory_strips",
    "misses",
    "neurons",
    "number_grids",
    "on_grid",
    "per_class",
    "rankings",
    "receptive_field",
    "roofline",
    "sampled_curves",
    "save",
    "side_by_side",
    "suppression",
    "through_window",
    "to_png",
    "two_boxes",
    "waterfall",
]
