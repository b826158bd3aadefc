import pytest
import torch
from torchvision.ops import box_iou

from helpers.boxes import Detections, from_xywh
from helpers.metrics import pairs


@pytest.mark.parametrize("at_a_time", [1, 70, 10_000])
def test_every_pair_is_found_however_many_are_taken_at_a_time(monkeypatch, at_a_time):
    monkeypatch.setattr(pairs, "MOST_PAIRS", at_a_time)
    torch.manual_seed(0)
    found, truth = (
        Detections(from_xywh(1 + 30 * torch.rand(count, 4)), image_ids=torch.randint(3, (count,)))
        for count in (60, 40)
    )
    expected = box_iou(found.boxes, truth.boxes) >= 0.2
    expected &= found.image_ids[:, None] == truth.image_ids
    rows, objects, _ = pairs.candidate_pairs(found, truth, 0.2)
    assert [rows.tolist(), objects.tolist()] == expected.nonzero().T.tolist() and len(rows) > 20
