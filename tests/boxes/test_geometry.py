import pytest
import torch
from torchvision import ops

from helpers import boxes
from helpers.boxes import Detections


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ([0, 0, 10, 10], 1),
        ([5, 5, 15, 15], 25 / 175),
        ([2, 2, 7, 7], 25 / 100),
        ([10, 0, 20, 10], 0),  # touching
        ([20, 20, 30, 30], 0),  # apart along both axes
        ([8, 8, 2, 2], 0),  # crossed corners
    ],
)
def test_iou_by_hand(second, expected):
    square = torch.tensor([0.0, 0, 10, 10])
    assert boxes.iou(square, torch.tensor(second).float()) == pytest.approx(expected)


def test_two_empty_boxes_give_zero():
    assert boxes.iou(torch.zeros(4), torch.zeros(4)) == 0


@pytest.mark.parametrize("seed", range(5))
def test_iou_and_conversions_equal_torchvision(seed):
    torch.manual_seed(seed)
    first, second = (boxes.from_xywh(torch.rand(count, 4) * 50 + 0.1) for count in (17, 9))
    torch.testing.assert_close(boxes.pairwise_iou(first, second), ops.box_iou(first, second))
    for name in ("xywh", "cxcywh"):
        converted = ops.box_convert(first, "xyxy", name)
        torch.testing.assert_close(getattr(boxes, f"to_{name}")(first), converted)
        torch.testing.assert_close(getattr(boxes, f"from_{name}")(converted), first)
    assert boxes.clip(first - 9, 60, 30).equal(ops.clip_boxes_to_image(first - 9, (30, 60)))


def test_the_empty_table_works_like_any_other():
    empty = Detections()
    assert boxes.pairwise_iou(empty.boxes, torch.ones(3, 4)).shape == (0, 3)
    assert len(boxes.nms(empty, 0.5)) == len(Detections.join([])) == len(empty.in_image(2)) == 0
    assert len(Detections.join([empty, Detections([[0, 0, 1, 1]])])) == 1


def test_columns_of_the_wrong_shape_are_refused():
    with pytest.raises(ValueError, match=r"boxes must have shape \(N, 4\)"):
        Detections([0, 0, 1, 1])
    with pytest.raises(ValueError, match=r"scores must have shape \(1,\)"):
        Detections([[0, 0, 1, 1]], scores=[0.5, 0.4])


def test_new_boxes_get_new_areas_and_other_changes_keep_stated_ones():
    table = Detections([[0, 0, 2, 2]], areas=[3])
    assert table.replace(scores=[0.1]).areas == 3
    assert table.replace(boxes=table.boxes * 2).areas == 16


def test_one_row_by_any_kind_of_index():
    table = Detections([[0, 0, 1, 1], [0, 0, 2, 2]], scores=[0.1, 0.9])
    for index in (1, -1, table.scores.argmax(), table.scores.numpy().argmax()):
        assert table[index].areas.tolist() == [4]
