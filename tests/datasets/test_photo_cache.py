import os

import pytest
import torch
from PIL import Image

from helpers.boxes import Detections
from helpers.datasets import scanning
from helpers.datasets.letterbox import Letterbox
from helpers.datasets.photo_set import load_photos
from helpers.datasets.source import Source
from helpers.errors import VisionError
from tests.photo_folders import numbered, picture, write_photos


def test_each_photo_is_decoded_once_until_it_changes(tmp_path, monkeypatch):
    root, opened = write_photos(tmp_path / "set", numbered(".", range(3), "{}.bmp")), []
    real = scanning.open_upright
    monkeypatch.setattr(scanning, "open_upright", lambda p, s: opened.append(p.name) or real(p, s))

    def pixels():
        return load_photos(Source(root=str(root)), 64).letterboxed().images[:]

    first = pixels()
    assert first.equal(pixels()) and sorted(opened) == ["0.bmp", "1.bmp", "2.bmp"]

    changed = root / "images/1.bmp"  # to the same length and date, as some copying tools leave it
    before = changed.stat()
    picture(0).save(changed)
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert pixels().equal(first[[0, 0, 2]]) and opened[3:] == ["1.bmp"]

    for record in scanning.PhotoCache(64).folder.iterdir():
        record.write_bytes(record.read_bytes()[:-5])
    assert pixels().equal(first[[0, 0, 2]])


def test_the_cache_never_lies_in_the_dataset(tmp_path):
    with pytest.raises(VisionError, match="VISION_CACHE"):
        load_photos(Source(root=str(write_photos(tmp_path, {"a.png": 0}))), 64)


def test_a_letterbox_there_and_back():
    letterbox = Letterbox([(640, 480), (1000, 300)], 320, step=32)
    assert (letterbox.width, letterbox.height) == (320, 256)
    truth = Detections([[0, 0, 640, 480], [500, 0, 1000, 150]], image_ids=[0, 1])
    moved = letterbox.to_canvas(truth)
    torch.testing.assert_close(moved.boxes, torch.tensor([[0, 8, 320, 248.0], [160, 80, 320, 128]]))
    torch.testing.assert_close(letterbox.to_original(moved).boxes, truth.boxes)
    clipped = letterbox.clip(Detections([[0, 0, 320, 256], [0, 0, 320, 5]]))
    assert clipped.boxes.tolist() == [[0, 8, 320, 248]] and clipped.areas == 640 * 480


def test_any_slice_of_pictures_lands_in_the_middle_of_its_own_colour(tmp_path):
    sizes, colours = [(64, 30), (20, 64), (64, 64)], [(200, 0, 0), (0, 90, 0), (5, 6, 7)]
    root = write_photos(tmp_path / "set", numbered(".", range(3), "{}.png"))
    for index, (size, colour) in enumerate(zip(sizes, colours, strict=True)):
        image = Image.new("RGB", size, colour)
        image.putpixel((0, 0), (255, 255, 255))
        image.save(root / f"images/{index}.png")
    images = load_photos(Source(root=str(root)), 64).letterboxed().images
    expected = torch.tensor(colours, dtype=torch.uint8)[..., None, None].repeat(1, 1, 64, 64)
    expected[0, :, 17, 0] = expected[1, :, 0, 22] = expected[2, :, 0, 0] = 255
    assert images[:].equal(expected) and images[1:].equal(expected[1:])
