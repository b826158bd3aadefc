import pytest
import torch

from helpers.boxes import Detections, from_cxcywh
from helpers.yolov1 import Grid, decode, encode

GRID = Grid(size=7, num_boxes=2, num_classes=3, image_size=112)


def test_encoding_by_hand():
    targets = encode(Detections([[22, 70, 50, 98]], [2], image_ids=[1]), GRID, num_images=2)
    assert targets.has_object.nonzero().tolist() == [[1, 5, 2]]  # the centre is (36, 84)
    assert targets.coordinates[1, 5, 2].tolist() == pytest.approx([0.25, 0.25, 0.5, 0.5], abs=1e-6)
    assert targets.classes.nonzero().tolist() == [[1, 5, 2, 2]]


def test_a_centre_at_exactly_one_lands_in_the_last_cell():
    targets = encode(Detections([[102, 102, 122, 122]]), GRID)
    assert targets.has_object.nonzero().tolist() == [[0, 6, 6]]
    assert targets.coordinates[0, 6, 6, :2].tolist() == [1, 1]


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_a_shared_cell_keeps_its_largest_object(order):
    truth = Detections([[20, 20, 28, 28], [10, 10, 40, 40]], [0, 1])[order]
    kept = decode(encode(truth, GRID).as_output(GRID), GRID, 0.5)
    assert kept.class_ids.tolist() == [1]
    assert kept.boxes[0].tolist() == pytest.approx([10, 10, 40, 40], abs=1e-4)


def test_images_without_objects():
    assert not encode(Detections(), GRID, 3).as_output(GRID).any()


def test_decoding_gives_every_predictor_its_confidence_times_the_class_probability():
    output = torch.zeros(1, 7, 7, 13)
    output[0, 1, 3] = torch.tensor([0.1, 0.8, 0.1, 0.5, 0.5, 0.5, 0.5, 0.5, 0, 1, 0.25, 0.5, 0.25])
    found = decode(output, GRID, 0.1)
    assert found.class_ids.tolist() == [1, 1]
    assert found.scores.tolist() == pytest.approx([0.4, 0.2])
    torch.testing.assert_close(found.boxes, torch.tensor([[42, 10, 70, 38], [44.5, 18, 51.5, 46]]))
    assert len(decode(output, GRID)) == 98


def test_two_negative_outputs_do_not_make_a_positive_score_or_size():
    found = decode(-torch.ones(1, 7, 7, 13), GRID)
    assert not found.scores.any() and not found.areas.any()


@pytest.mark.parametrize("num_classes", [1, 20, 76])
@pytest.mark.parametrize("num_boxes", [1, 2, 3])
@pytest.mark.parametrize("size", [1, 7, 13])
def test_decode_undoes_encode(size, num_boxes, num_classes):
    torch.manual_seed(size + num_boxes + num_classes)
    grid = Grid(size, num_boxes, num_classes, image_size=200)
    slots = torch.randperm(4 * size**2)[:30].sort().values
    cells = torch.stack([slots % size, slots // size % size], dim=1)
    centres = (cells + 0.01 + 0.98 * torch.rand(len(slots), 2)) * 200 / size
    sizes = 2 * torch.minimum(centres, 200 - centres) * torch.rand(len(slots), 2)
    truth = Detections(
        from_cxcywh(torch.cat([centres, sizes], dim=1)),
        torch.randint(num_classes, (len(slots),)),
        image_ids=slots // size**2,
    )
    shuffled = truth[torch.randperm(len(truth))]
    found = decode(encode(shuffled, grid, 4).as_output(grid), grid, 0.5)
    torch.testing.assert_close(found.boxes, truth.boxes, atol=1e-3, rtol=0)
    assert found.class_ids.equal(truth.class_ids) and found.image_ids.equal(truth.image_ids)


@pytest.mark.parametrize(
    ("probability", "confidence", "score"), [(0.5, 1.2, 0.5), (1.2, 0.5, 0.5), (-0.5, -0.5, 0)]
)
def test_outputs_that_stray_outside_0_to_1_give_a_score_within(probability, confidence, score):
    output = torch.tensor([probability, 0.5, 0.5, 0.5, 0.5, confidence]).view(1, 1, 1, 6)
    assert decode(output, Grid(1, 1, 1, 32)).scores.tolist() == [score]
