import pytest
import torch
from torchvision import ops

from helpers.boxes import Detections, find_suppressors, from_xywh, iou, nms
from helpers.boxes.nms import strips

CHAIN = [[0, 0, 10, 10], [3, 0, 13, 10], [6, 0, 16, 10]]  # neighbours: 7/13; the ends: 4/16


def test_a_suppressed_box_suppresses_nothing():
    found = Detections(CHAIN, scores=[0.9, 0.8, 0.7])
    assert find_suppressors(found, 0.5).tolist() == [0, 0, 2]
    assert find_suppressors(found, 0.2).tolist() == [0, 0, 0]
    assert find_suppressors(found.replace(scores=[0.1, 0.8, 0.7]), 0.5).tolist() == [1, 1, 1]


def test_an_overlap_equal_to_the_threshold_is_kept():
    assert len(nms(Detections([CHAIN[0], CHAIN[2]]), 0.25)) == 2


def test_classes_and_images_do_not_compete():
    found = Detections([CHAIN[0]] * 4, class_ids=[0, 1, 0, 0], image_ids=[0, 0, 1, 0])
    assert find_suppressors(found, 0.5).tolist() == [0, 1, 2, 0]  # and a tie goes to the first


@pytest.mark.parametrize("threshold", [0, 0.3, 0.5, 1])
def test_empty_boxes_end_the_loop(threshold):
    assert len(nms(Detections(torch.zeros(3, 4)), threshold)) == 3


@pytest.mark.parametrize("seed", range(25))
def test_equals_torchvision(seed):
    torch.manual_seed(seed)
    count, threshold = 1 + 12 * seed, [0.0, 0.2, 0.45, 0.7, 1.0][seed % 5]
    found = Detections(
        from_xywh(torch.rand(count, 4) * 40 + 1),
        class_ids=torch.randint(3, (count,)),
        scores=torch.randperm(count) / count,
        image_ids=torch.randint(2, (count,)),
    )
    expected = ops.batched_nms(
        found.boxes, found.scores, found.image_ids * 3 + found.class_ids, threshold
    )
    assert nms(found, threshold).boxes.equal(found.boxes[expected])
    blamed = find_suppressors(found, threshold)
    lost = blamed != torch.arange(count)
    assert (iou(found.boxes, found.boxes[blamed])[lost] > threshold).all()
    assert torch.isin(blamed, expected).all() and (found.scores[blamed] >= found.scores).all()


@pytest.mark.parametrize("threshold", [0, 0.2, 0.5, 0.7, 0.9])
def test_strips_part_no_rivals(threshold):
    torch.manual_seed(0)
    sizes = 1 + 40 * torch.rand(600)
    boxes = from_xywh(torch.stack([torch.rand(600) * 4000, 0 * sizes, sizes, 0 * sizes + 9], dim=1))
    boxes = torch.cat([boxes, boxes + torch.rand(600, 1) * torch.tensor([3, 0, 3, 0])])
    numbers = strips(boxes, threshold)
    first, second = torch.where(ops.box_iou(boxes, boxes) > threshold)
    assert numbers[first].equal(numbers[second]) and len(numbers.unique()) > 10
