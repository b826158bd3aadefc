"""From a slider's new value to the finished PNG, along each slider's whole range"""

from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.notebook_runs import NOTEBOOKS, run_until
from benchmarks.timing import header, row
from helpers.lesson import Lesson, Slider
from helpers.lesson.widgets import Controls, Draw, Explorer
from helpers.profiling import seconds


def stops(slider: Slider) -> list[float]:
    """Twelve places along it, at which a mouse could leave it."""
    steps = np.linspace(0, (slider.high - slider.low) / slider.step, 12).round()
    return (slider.low + slider.step * steps).tolist()


def move_times(draw: Draw, controls: Controls) -> list[float]:
    explorer, times = Explorer(draw, controls, "real"), []
    for name, control in controls.items():
        values = stops(control) if isinstance(control, Slider) else control.extremes
        for value in dict.fromkeys(type(control.value)(v) for v in [*values, control.value]):
            if value != explorer.inputs[name].value:
                times.append(seconds(partial(setattr, explorer.inputs[name], "value", value)))
                assert not explorer.failure.value, explorer.failure.value
        explorer.inputs[name].value = control.value
    return times


def time_notebook(source: Path) -> dict[str, list[float]]:
    """Seconds per move, for each of the notebook's pictures."""
    times: dict[str, list[float]] = {}

    def explore(_: Lesson, draw: Draw, drag: object = None, **controls: Any) -> None:
        times[draw.__name__] = move_times(draw, controls)

    count = source.read_text("utf-8").count("lesson.explore(")
    with mock.patch.object(Lesson, "explore", explore):
        run_until(source, lambda _: len(times) == count)
    return times


def main() -> None:
    header("notebook", "picture", "median", "slowest")
    for source in sorted(NOTEBOOKS.glob("*.py")):
        for name, times in time_notebook(source).items():
            row(source.stem[:2], name, *(f"{1000 * f(times):.0f} ms" for f in (median, max)))
