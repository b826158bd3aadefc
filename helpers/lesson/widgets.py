"""Sliders around a pure drawing function."""

import gc
import html
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ipywidgets
from torch.nn.modules.module import register_module_forward_pre_hook

from helpers.errors import VisionError
from helpers.plots import Figure, to_png

Draw = Callable[..., Figure]


@dataclass(frozen=True)
class Slider:
    low: float
    high: float
    value: float
    step: float = 1

    @property
    def extremes(self) -> Sequence[Any]:
        return self.low, self.high

    def widget(self) -> ipywidgets.Widget:
        is_whole = all(isinstance(n, int) for n in (self.low, self.high, self.value, self.step))
        kind = ipywidgets.IntSlider if is_whole else ipywidgets.FloatSlider
        return kind(value=self.value, min=self.low, max=self.high, step=self.step)


@dataclass(frozen=True)
class Choice:
    options: Sequence[Any]

    @property
    def value(self) -> Any:
        return self.options[0]

    @property
    def extremes(self) -> Sequence[Any]:
        return self.options

    def widget(self) -> ipywidgets.Widget:
        return ipywidgets.Dropdown(options=self.options)


@dataclass(frozen=True)
class Switch:
    value: bool = False
    extremes = False, True

    def widget(self) -> ipywidgets.Widget:
        return ipywidgets.Checkbox(self.value, indent=False, layout={"width": "165px"})


Control = Slider | Choice | Switch
Controls = Mapping[str, Control]


def starting_values(controls: Controls) -> dict[str, Any]:
    return {name: control.value for name, control in controls.items()}


def try_extremes(draw: Draw, controls: Controls) -> None:
    """Draw with each control at each of its ends, then with all of them low and all high."""

    def refuse(*_: object) -> None:
        raise VisionError(f"{draw.__name__} runs a network. A slider must draw from stored output.")

    start = starting_values(controls)
    singly = [start | {name: end} for name, each in controls.items() for end in each.extremes]
    jointly = [{name: each.extremes[i] for name, each in controls.items()} for i in (0, -1)]
    with register_module_forward_pre_hook(refuse):
        for values in singly + jointly:
            to_png(draw(**values))


def _exempt_from_garbage_collection() -> None:
    """Else each collection would sweep all of torch's objects, and take longer than a redraw."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


class Explorer:
    """Controls over a picture that follows them. `drag` names the x and y that the mouse sets."""

    def __init__(
        self, draw: Draw, controls: Controls, data: str, drag: tuple[str, str] | None = None
    ) -> None:
        self.draw, self.data, self.drag = draw, data, drag
        self.inputs = {name: control.widget() for name, control in controls.items()}
        self.image = ipywidgets.Image(format="png", layout={"max_width": "100%"})
        self.failure = ipywidgets.HTML()
        self.shown: dict[str, Any] = {}
        self.is_dragging = False
        _exempt_from_garbage_collection()
        self.redraw()
        for name, widget in self.inputs.items():
            widget.description = name.replace("_", " ")
            widget.style.description_width = "110px"
            widget.layout.width = widget.layout.width or "400px"
            widget.observe(self.on_change, "value")
        if drag:
            from ipyevents import Event  # here, so that no other notebook needs it installed

            self.image.layout.max_width = None  # so that the mouse's pixels are the picture's
            events = ["mousedown", "mousemove", "dragstart"]
            self.mouse = Event(
                source=self.image, watched_events=events, prevent_default_action=True, wait=120
            )
            self.mouse.on_dom_event(self.on_mouse)
        row = ipywidgets.Box(list(self.inputs.values()), layout={"flex_flow": "row wrap"})
        layout = {"align_items": "flex-start"}
        self.widget = ipywidgets.VBox([row, self.image, self.failure], layout=layout)

    def redraw(self) -> None:
        values = {name: widget.value for name, widget in self.inputs.items()}
        if values != self.shown:
            self.figure = self.draw(**values)
            self.image.value, self.shown = to_png(self.figure, self.data), values
            gc.collect()  # one old figure is quick to free; fifty at once would be a stutter

    def on_change(self, _: object = None) -> None:
        if self.is_dragging:
            return
        try:
            self.redraw()
            self.failure.value = ""
        except Exception as error:  # a widget would swallow it, and the picture would just freeze
            self.failure.value = (
                f"<b>The picture could not be drawn:</b> {html.escape(repr(error))}"
            )

    def on_mouse(self, event: dict[str, Any]) -> None:
        if not (self.drag and event.get("buttons") and "dataX" in event):
            return
        axes, point = (
            self.figure.axes[0],
            (event["dataX"], self.figure.bbox.height - event["dataY"]),
        )
        if not axes.bbox.padded(20).contains(*point):
            return
        self.is_dragging = True  # two sliders move, and one redraw serves both
        for name, value in zip(self.drag, axes.transData.inverted().transform(point), strict=True):
            self.inputs[name].value = round(value)
        self.is_dragging = False
        self.on_change()
