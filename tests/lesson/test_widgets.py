import pytest
import torch

from helpers import plots
from helpers.errors import VisionError
from helpers.lesson.widgets import Explorer, Slider, try_extremes

CONTROLS = {"x": Slider(0, 112, 10), "y": Slider(0, 112, 20)}


@pytest.fixture
def explorer():
    def draw(x, y):
        drawn.append((x, y))
        return plots.two_boxes(torch.tensor([x, y, 112.0, 112]), torch.ones(4) * (1 / (112 - x)))

    drawn = []
    return Explorer(draw, CONTROLS, "real", drag=("x", "y")), drawn


def test_a_slider_redraws_and_a_failure_shows_until_the_next_good_picture(explorer):
    explorer, drawn = explorer
    first = bytes(explorer.image.value)
    explorer.inputs["x"].value = 112
    assert "ZeroDivisionError" in explorer.failure.value
    explorer.inputs["x"].value = 50
    assert drawn[-1] == (50, 20) and explorer.image.value != first and not explorer.failure.value


def test_dragging_sets_both_sliders_with_one_redraw(explorer):
    explorer, drawn = explorer
    # The axes are 288 pixels square, 67 from the left and 10 from the top.
    event = {"dataX": 67 + 144, "dataY": 10 + 216}
    explorer.on_mouse(event | {"buttons": 0})
    explorer.on_mouse(event | {"buttons": 1})
    assert drawn == [(10, 20), (56, 84)]


def test_a_slider_that_runs_a_network_is_caught():
    with pytest.raises(VisionError, match="runs a network"):
        try_extremes(lambda x, y: torch.nn.ReLU()(torch.ones(1)), CONTROLS)
