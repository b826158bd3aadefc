import pytest
import torch
from torchvision import ops

from helpers.boxes import Detections, find_suppressors, from_xywh, iou, nms
from helpers.boxes.neighbours import overlapping_pairs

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
@pytest.mark.parametrize("spread", [30, 400, 40_000])
def test_no_overlapping_pair_is_missed(threshold, spread):
    torch.manual_seed(0)
    boxes = from_xywh(
        torch.cat([(torch.rand(400, 2) - 0.5) * spread, 1 + 90 * torch.rand(400, 2) ** 3], 1)
    )
    boxes, groups = torch.cat([boxes, boxes + torch.rand(400, 4)]), torch.arange(800) % 2 << 32
    expected = (ops.box_iou(boxes, boxes) > threshold) & (groups[:, None] == groups)
    found = torch.zeros_like(expected)
    found[overlapping_pairs(boxes, groups, threshold)] = True
    assert found.equal(expected.triu(1)) and found.sum() > 20


def test_a_long_chain_keeps_every_other_box():
    chain = torch.tensor(CHAIN[0]) + torch.arange(200)[:, None] * torch.tensor([3, 0, 3, 0])
    assert nms(Detections(chain), 0.5).boxes.equal(chain[::2].float())


def test_boxes_that_are_not_numbers_or_inside_out_disturb_no_others():
    found = Detections([*CHAIN, [torch.nan] * 4, [9, 9, 1, 1], [0, 0, torch.inf, 9]])
    assert find_suppressors(found, 0.5).tolist() == [0, 0, 2, 3, 4, 5]
