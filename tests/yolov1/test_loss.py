import pytest
import torch

from helpers.boxes import Detections
from helpers.yolov1 import Grid, encode, yolo_loss

GRID = Grid(size=2, num_boxes=2, num_classes=2, image_size=100)
TRUTH = Detections([[12.5, 12.5, 37.5, 37.5]], [1])  # cell (0, 0), every coordinate 0.5


def worked_output():
    output = torch.zeros(1, 2, 2, 12)
    output[0, 0, 0, :2] = torch.tensor([0.2, 0.7])
    output[0, 0, 0, 2:7] = torch.tensor([0.9, 0.9, 0.1, 0.1, 0.9])  # confident, and far off
    output[0, 0, 0, 7:] = torch.tensor([0.5, 0.5, 0.4, 0.5, 0.6])  # 16 x 25 in 25 x 25: IoU 0.64
    output[0, 1, 1] = 0.2  # an empty cell, of which only the two confidences count
    return output


def terms(output, truth=TRUTH, grid=GRID, **options):
    loss = yolo_loss(output, encode(truth, grid, len(output)), grid, **options)
    return {name: float(term) for name, term in loss.items()}


def test_each_term_by_hand():
    no_object = 0.5 * (0.9**2 + 2 * 0.2**2)
    expected = {"box": 5 * 0.1**2, "object": 0.4**2, "no_object": no_object, "class": 0.04 + 0.09}
    assert terms(worked_output()) == pytest.approx(expected, abs=1e-6)


def test_the_iou_target_is_a_constant():
    output = worked_output().requires_grad_()
    term = yolo_loss(output, encode(TRUTH, GRID), GRID, "iou")["object"]
    assert term.item() == pytest.approx(0.04**2, abs=1e-6)
    term.backward()
    assert output.grad.nonzero().tolist() == [[0, 0, 0, 11]]


def test_the_loss_is_a_mean_over_the_batch():
    twice = Detections.join([TRUTH, TRUTH.replace(image_ids=[1])])
    assert terms(worked_output().repeat(2, 1, 1, 1), twice) == pytest.approx(terms(worked_output()))


@pytest.mark.parametrize(("num_boxes", "num_classes"), [(1, 2), (3, 76)])
def test_one_predictor_answers_for_an_object_and_all_others_for_none(num_boxes, num_classes):
    grid = Grid(2, num_boxes, num_classes, 100)
    perfect = encode(TRUTH, grid).as_output(grid)
    assert sum(terms(perfect, grid=grid).values()) == 0
    grid.split(perfect)[2].fill_(1)
    assert terms(perfect, grid=grid)["no_object"] == 0.5 * (4 * num_boxes - 1)


@pytest.mark.parametrize("truth", [TRUTH, Detections()], ids=["one object", "none"])
def test_gradients_equal_finite_differences_with_negative_sizes_too(truth):
    torch.manual_seed(0)
    output = torch.randn(1, 2, 2, 12, dtype=torch.float64, requires_grad=True)
    targets = encode(truth, GRID)
    assert torch.autograd.gradcheck(lambda o: sum(yolo_loss(o, targets, GRID).values()), output)
