import pytest
import torch
from torchvision.ops import masks_to_boxes

from helpers.boxes import Detections
from helpers.datasets.augment import augment, recolour, warp_boxes, warp_images


def bright_boxes(count, channels):
    """Images that are not square, each with one bright box left of the centre."""
    images = torch.full((count, channels, 60, 100), 26, dtype=torch.uint8)
    images[:, :, 4:24, 6:26] = 153
    return images, Detections([[6, 4, 26, 24]] * count, image_ids=range(count))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("flip", [False, True])
def test_boxes_follow_their_pixels(flip, channels):
    torch.manual_seed(0)
    images, truth = augment(*bright_boxes(200, channels), flip)
    assert 100 < len(truth) < 200  # some have left the picture
    assert images.min() > 0.05 and images.max() <= 1  # the padding is the background, not black
    kept = images[truth.image_ids, 0].float()
    halfway = (kept.amax(dim=(1, 2), keepdim=True) + kept.amin(dim=(1, 2), keepdim=True)) / 2
    seen = masks_to_boxes(kept > halfway) + torch.tensor([0, 0, 1, 1])
    torch.testing.assert_close(truth.boxes, seen, atol=0.6, rtol=0)
    mirrored = (truth.boxes[:, 0] > 45).float().mean()
    assert mirrored == pytest.approx(0.5 if flip else 0, abs=0.12)


def test_a_mirror_and_a_shift_by_hand():
    images, truth = bright_boxes(1, 3)
    window = torch.tensor([[100, -6, 0, 54]])
    expected = images.flip(3).roll(6, dims=2)
    assert warp_images(images, window, (100, 60)).equal(expected)
    assert warp_boxes(truth, window, (100, 60)).boxes.tolist() == [[74, 10, 94, 30]]


def test_recolouring_by_hand():
    pixel = torch.tensor([0.2, 0.4, 0.6]).view(1, 3, 1, 1)
    result = recolour(pixel, exposure=torch.tensor([1.5]), saturation=torch.tensor([1.5]))
    assert result.flatten().tolist() == pytest.approx([0.15, 0.6, 1])
