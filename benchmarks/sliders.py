"""From a slider's new value to the finished PNG, along each slider's whole range"""

import contextlib
import io
import os
import runpy
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.timing import header, row, seconds
from helpers.lesson import Lesson, Slider
from helpers.lesson.widgets import Controls, Draw, Explorer

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"


class AllTimed(Exception):
    """Ends a notebook after its last slider."""


def move_times(draw: Draw, controls: Controls) -> list[float]:
    explorer, times = Explorer(draw, controls, "real"), []
    for name, control in controls.items():
        is_slider = isinstance(control, Slider)
        values = np.linspace(*control.extremes, 12).tolist() if is_slider else control.extremes
        for value in dict.fromkeys(type(control.value)(v) for v in [*values, control.value]):
            if value != explorer.inputs[name].value:
                times.append(seconds(partial(setattr, explorer.inputs[name], "value", value)))
        explorer.inputs[name].value = control.value
    assert not explorer.failure.value, explorer.failure.value
    return times


def time_notebook(source: Path) -> dict[str, list[float]]:
    """Run the notebook in the laptop profile, as far as its last slider."""
    times: dict[str, list[float]] = {}

    def explore(_: Lesson, draw: Draw, drag: object = None, **controls: Any) -> None:
        times[draw.__name__] = move_times(draw, controls)
        if len(times) == source.read_text().count("lesson.explore("):
            raise AllTimed

    with (
        TemporaryDirectory() as runs,
        mock.patch.dict(os.environ, VISION_RUNS=runs, VISION_PROFILE="laptop"),
        mock.patch.object(Lesson, "explore", explore),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.suppress(AllTimed),
    ):
        runpy.run_path(str(source))
    return times


def main() -> None:
    header("notebook", "picture", "median", "slowest")
    for source in sorted(NOTEBOOKS.glob("*.py")):
        for name, times in time_notebook(source).items():
            row(source.stem[:2], name, *(f"{1000 * f(times):.0f} ms" for f in (median, max)))
