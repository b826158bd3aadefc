"""Figures of what a network costs."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from helpers.plots.charts import MARKERS
from helpers.plots.style import INK, PALETTE, fixed_panels, panels, styled
from helpers.profiling import LayerCost


@styled
def roofline(kinds: Mapping[str, Sequence[LayerCost]], peak: float, bandwidth: float) -> Figure:
    """Each named kind of layer under the two limits: FLOPs per second, and bytes per second."""
    figure, (axes,) = panels(1, 7.6, 4)
    intensities = np.geomspace(0.4, 200, 200)
    axes.plot(intensities, np.minimum(peak, bandwidth * intensities) / 1e9, color=INK)
    axes.text(190, 1.08 * peak / 1e9, "limited by arithmetic", ha="right", size=9)
    axes.text(1.6, 1.8 * bandwidth / 1e9, "limited by memory", ha="right", size=9)
    for index, (kind, costs) in enumerate(kinds.items()):
        speeds = [cost.flops / cost.seconds / 1e9 for cost in costs]
        axes.plot([cost.intensity for cost in costs], speeds, MARKERS[index % 6], label=kind)
    axes.set(xscale="log", yscale="log", xlabel="intensity: FLOPs per byte moved (log scale)")
    axes.set_ylabel("GFLOPs per second (log scale)")
    axes.margins(y=0.1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.grid()
    axes.legend(loc="lower right")
    return figure


@styled
def cost_by_part(gflops: Mapping[str, float], title: str) -> Figure:
    """GFLOPs of each part on a scale that never moves."""
    figure, (axes,) = fixed_panels(7.2, 2.6, (1, 0.55, 6, 1.6))
    rows = range(len(gflops))
    drawn = axes.barh(rows, list(gflops.values()), color=PALETTE[: len(gflops)])
    axes.bar_label(drawn, fmt="%.1f", padding=3)
    axes.set(xscale="log", xlim=(0.05, 1500), ylim=(len(gflops) - 0.4, -0.6))
    axes.set_xticks([0.1, 1, 10, 100, 1000], ["0.1", "1", "10", "100", "1,000"])
    axes.minorticks_off()
    axes.set_yticks(rows, list(gflops))
    axes.set_xlabel("GFLOPs (log scale)")
    figure.text(0.55, 0.9, title, ha="center")
    return figure
