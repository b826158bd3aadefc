import re

import numpy as np
import pytest
import torch

from helpers.errors import VisionError
from helpers.lesson.exercises import EXERCISES, check
from tests.notebook_sources import sources

FOLDED = re.findall(r"</summary>\s+```python\n(.*?)```", "\n".join(sources("markdown")), re.DOTALL)
SOLUTIONS = {re.search(r"^def (\w+)", code, re.MULTILINE)[1]: code for code in FOLDED}
STUBS = {
    found[1]: code for code in sources("code") if (found := re.search(r"\.check\((\w+)", code))
}

# A plausible slip in each solution, and a part of the hint that it must earn.
SLIPS = {
    "box_centre": ("/ 2", "// 2", "not //"),
    "count_confident": (">=", ">", "equal to the threshold"),
    "enlarge_box": ("* height", "* width", "factor of its own"),
    "byte_offset": (" + 1 + ", " + ", "label byte"),
    "strides_of": ("item_size * ", "", "multiply by the item size"),
    "interleave": ("transpose(1, 2, 0)", "reshape(*planes.shape[1:], 3)", "reshape keeps"),
    "tanh_backward": ("error * ", "", "chain rule"),
    "slope_of": ("(2 * nudge)", "nudge", "two nudges apart"),
    "distance_travelled": ("momentum * velocity + ", "", "carry over"),
    "output_side": ("//", "/", "Round down"),
    "pool_backward_1d": ("+= value", "= value", "win two windows"),
    "kernel_gradient_1d": ("range(size)", "reversed(range(size))", "wrong way round"),
    "normalise_batch": ("axis=0", "axis=1, keepdims=True", "down the batch"),
    "apply_dropout": ("(1 - p)", "p", "share that is kept"),
    "largest_batch": ("2 * ", "", "has a gradient"),
    "from_yolo_row": (" / 2", "", "half the size"),
    "generalised_iou": ("max(0, x2 - x1) * max(0, y2 - y1)", "(x2 - x1) * (y2 - y1)", "Clamp"),
    "soften": ("iou**2", "iou", "Square the IoU"),
    "cell_of": ("grid_size - 1", "grid_size", "no column 7"),
    "size_error": ("**0.5", "", "square roots first"),
    "no_object_term": ("index != chosen", "chosen is None", "other predictor"),
    "precision_and_recall": ("len(is_hit)", "num_objects", "hits per detection"),
    "eleven_point_ap": ("step / 10", "step * 0.1", "a hair above"),
    "best_threshold": ("scores[max(", "range(9)[max(", "index"),
    "mirror_box": ("width - x2, y1, width - x1", "width - x1, y1, width - x2", "crossed"),
    "dense_head_size": (" + 1", "", "biases"),
    "receptive_field": ("field += (kernel - 1)", "field += (kernel - 1) * stride", "own stride"),
    "silu": ("-x", "x", "sign"),
    "expected_distance": ("enumerate(weights)", "enumerate(weights, 1)", "count from 0"),
    "count_anchors": ("(height // stride)", "(width // stride)", "not be square"),
    "c3k2_join": ("parts[-1]", "parts[1]", "the one before"),
    "conv_flops": ("2 * ", "", "multiply-adds"),
    "fold_norm": ("beta - gain * mean", "beta - mean", "scaled by the gain"),
    "least_time": ("max(", "min(", "slower"),
    "two_hot": ("1 - abs(distance - index)", "(abs(distance - index) < 1) / 2", "nearer bin"),
    "aligned_targets": (" * max(overlaps)", "", "best overlap"),
    "moving_average": ("rate * (", "(1 - rate) * (", "towards the new value"),
    "split_edges": ("sum(shares[:part])", "sum(shares[:part][-1:])", "the very fault"),
    "shifted_iou": ("2 - shared", "2", "shared part once"),
    "share_of_hits": ("in drawn", "in set(drawn)", "counts twice"),
    "to_yolo_row": ("(x1 + x2) / 2 / width", "x1 / width", "centre"),
    "letterbox_box": (" / 2", "", "both sides"),
    "count_leaks": ("in val_groups", "in set(val_groups)", "Count images"),
}


def verdict(name, code):
    namespace = {}
    exec(code.split("lesson.check")[0], namespace)
    return check(namespace[name])


def test_every_exercise_has_a_stub_a_solution_and_a_slip():
    assert set(EXERCISES) == set(STUBS) == set(SOLUTIONS) == set(SLIPS)


@pytest.mark.parametrize("name", EXERCISES)
def test_the_solution_passes_the_stub_waits_and_a_slip_gets_its_hint(name):
    assert verdict(name, SOLUTIONS[name]).outcome == "right"
    assert verdict(name, STUBS[name]).outcome == "untouched"
    right, wrong, hint = SLIPS[name]
    slipped = verdict(name, SOLUTIONS[name].replace(right, wrong))
    assert slipped.outcome == "wrong" and hint in slipped.message


@pytest.mark.parametrize(
    "wrap", [list, iter, np.array, torch.tensor, lambda v: tuple(torch.tensor(v))]
)
def test_a_right_answer_in_another_container(wrap):
    def box_centre(box):
        return wrap([(box[0] + box[2]) / 2, (box[1] + box[3]) / 2])

    assert check(box_centre).outcome == "right"


@pytest.mark.parametrize("body", ["1 / 0", "'text'", "[1, [2]]", "30", "[float('nan')] * 2"])
def test_no_answer_stops_the_notebook(body):
    assert verdict("box_centre", f"def box_centre(box): return {body}").outcome == "wrong"


def test_an_index_may_not_be_a_float():
    floats = verdict("split_edges", SOLUTIONS["split_edges"].replace("round(", "1.0 * round("))
    assert floats.outcome == "wrong" and "must be an int" in floats.message


def test_a_large_count_must_be_exact():
    assert (
        "6749821" in verdict("dense_head_size", "def dense_head_size(*_): return 6749820").message
    )


def test_a_renamed_stub():
    with pytest.raises(VisionError, match="Keep the stub's name"):
        check(lambda box: box)
