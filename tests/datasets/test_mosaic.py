import pytest
import torch

from helpers.boxes import Detections
from helpers.datasets.mosaic import mosaic


@pytest.mark.parametrize("count", [1, 3, 8, 16])
def test_boxes_follow_their_pixels(count):
    torch.manual_seed(count)
    images, class_ids = torch.zeros(count, 3, 64, 96).byte(), torch.arange(count) % 3
    corners = torch.randint(4, 36, (count, 2))
    truth = Detections(torch.cat([corners, corners + 20], 1), class_ids, image_ids=range(count))
    for image, class_id, (x, y) in zip(images, class_ids, corners, strict=True):
        image[class_id, y : y + 20, x : x + 20] = 255
    checked = 0
    for _ in range(10):
        windows, moved = mosaic(images, truth, flip=True)
        assert windows.shape == images.shape
        for row in moved:
            x1, y1, x2, y2 = row.boxes[0].round().int().tolist()
            colour = windows[int(row.image_ids), :, y1:y2, x1:x2]
            assert colour.mean((1, 2)).argmax() == row.class_ids
            assert (colour.amax(0) > 0.25).float().mean() > 0.8
        unboxed = windows.amax(1) > 0.4
        for row in moved:
            x1, y1, x2, y2 = row.boxes[0].round().int().tolist()
            unboxed[int(row.image_ids), max(0, y1 - 1) : y2 + 1, max(0, x1 - 1) : x2 + 1] = False
        assert not unboxed[:, 24:-24, 24:-24].any()  # only a sliver at the edge may lose its label
        checked += len(moved)
    assert checked > 5 * count


def test_no_objects():
    assert len(mosaic(torch.ones(4, 3, 32, 32).byte(), Detections(), flip=False)[1]) == 0
