import json

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.ops import box_iou

from helpers import api
from helpers.errors import VisionError

SQUARE = [500, 100, 700, 300]


@pytest.fixture
def photo():
    image = Image.new("RGB", (800, 480), (220, 220, 220))
    image.paste((60, 60, 60), SQUARE)
    return image


def save_turned(image, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    image.rotate(90, expand=True).save(path, exif=exif)


def save_transparent(image, path):
    pixels = np.array(image.convert("RGBA"))
    pixels[pixels[..., 0] > 200] = 0
    Image.fromarray(pixels).save(path)


SAVERS = {
    "plain.png": lambda image, path: image.save(path),
    "grey.bmp": lambda image, path: image.convert("L").save(path),
    "palette.gif": lambda image, path: image.save(path),
    "print é.JPG": lambda image, path: image.convert("CMYK").save(path),
    "deep.png": lambda image, path: Image.fromarray(np.array(image, "u2")[..., 0] * 257).save(path),
    "phone.jpg": save_turned,
    "cut-out.png": save_transparent,
}


@pytest.mark.parametrize("name", SAVERS)
def test_boxes_are_in_the_pixels_of_the_upright_original(trained_run, photo, tmp_path, name):
    SAVERS[name](photo, tmp_path / name)
    result = api.predict(checkpoint=trained_run.best, images=tmp_path / name, conf_threshold=0.4)
    (row,) = json.loads((result.folder / "detections.json").read_text())
    assert list(row) == ["image", "class_id", "class_name", "score", "box"]
    assert (row["image"], row["class_id"], row["class_name"]) == (str(tmp_path / name), 1, "square")
    assert box_iou(torch.tensor([row["box"]]), torch.tensor([SQUARE])) > 0.7
    drawn = np.array(Image.open(result.drawn[tmp_path / name])).astype(int)
    assert drawn.shape == (480, 800, 3) and np.ptp(drawn, axis=2).max() > 100  # a coloured box


def test_a_folder_with_twins_hidden_files_and_a_broken_one(trained_run, photo, tmp_path):
    folder = tmp_path / "photos"
    (folder / "more").mkdir(parents=True)
    for name in ("a.png", "more/a.png"):
        photo.save(folder / name)
    photo.resize((1, 900)).save(folder / "sliver.png")
    for name in ("._a.png", "notes.txt", "broken.jpg"):
        (folder / name).write_text("not an image")
    result = api.predict(checkpoint=trained_run.best, images=[folder, folder / "a.png"])
    written = {path.name for path in result.folder.iterdir()}
    assert written == {"a.png", "a-2.png", "sliver.png", "detections.json"}
    assert len(result.unreadable) == 1 and "broken.jpg" in result.unreadable[0]


def test_inputs_and_earlier_predictions_are_safe(trained_run, photo, tmp_path):
    photo.save(tmp_path / "a.png")
    flags = {"checkpoint": trained_run.best, "images": [tmp_path / "a.png"]}
    with pytest.raises(VisionError, match="holds some of the input images"):
        api.predict(output_dir=tmp_path, overwrite=True, **flags)
    api.predict(output_dir=tmp_path / "out", **flags)
    with pytest.raises(VisionError, match=r"already holds detections\.json"):
        api.predict(output_dir=tmp_path / "out", **flags)
    assert api.predict(output_dir=tmp_path / "out", overwrite=True, **flags).detections
