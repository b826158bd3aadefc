import subprocess
import sys

import pytest
import torch

from helpers import api
from helpers.errors import VisionError
from helpers.inference.opening import open_detector
from helpers.training.loop import Watcher
from tests.inference.test_checkpoint import TouchesAFile
from tests.photo_folders import numbered, picture, write_photos
from tests.yolo11.references import enliven, official_output, random_images

CPU = torch.device("cpu")


@pytest.fixture
def saved_by_ultralytics(tasks, tmp_path):
    def save(name):
        from ultralytics import YOLO

        wrapper = YOLO(f"{name}.yaml")
        enliven(wrapper.model, random_images(dtype=torch.float32))
        wrapper.model.names = {index: f"class {index}" for index in range(80)}
        wrapper.ckpt = {"train_args": {"imgsz": 160}}
        wrapper.save(tmp_path / f"{name}.pt")
        return tmp_path / f"{name}.pt"

    return save


@pytest.mark.parametrize("scale", "nml")
def test_an_official_file_gives_the_official_output(saved_by_ultralytics, scale):
    path, images = saved_by_ultralytics(f"yolo11{scale}"), random_images()
    detector = open_detector(path, CPU).detector.double()
    assert (detector.spec.arch, detector.spec.image_size) == (f"yolo11{scale}", 160)
    assert detector.spec.class_names[79] == "class 79"
    theirs = torch.load(path, weights_only=False)["model"].double().eval()
    expected = official_output(theirs, images)
    torch.testing.assert_close(detector.predictions(detector(images)), expected, atol=1e-7, rtol=0)


def test_the_commands_take_one_without_importing_ultralytics(saved_by_ultralytics, tmp_path):
    path = saved_by_ultralytics("yolo11n")
    root = write_photos(tmp_path / "set", numbered("train", range(4)) | numbered("val", [4, 5]))
    tuned = api.train(Watcher(), root=root, weights=path, epochs=1, lr=1e-9, device="cpu")
    stems = (
        d.network.backbone.to_p3[0].conv.weight
        for d in (tuned.detector, open_detector(path, CPU).detector)
    )
    torch.testing.assert_close(*stems)
    assert tuned.detector.spec.class_names == ("0",)
    names = ["class 7"]
    assert api.evaluate(checkpoint=path, root=root, classes=names, no_plots=True)["images"] == 2
    with pytest.raises(VisionError, match="names no dataset"):
        api.evaluate(checkpoint=path, classes=names)

    picture(0, (333, 77)).save(tmp_path / "a.jpg")
    code = (
        "import sys; from helpers.cli import main; sys.modules['ultralytics'] = None; "
        f"sys.exit(main(['predict', '--checkpoint', r'{path}', '--images', r'{tmp_path}/a.jpg']))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("yolov8n", "is a YOLOv8"),
        ("yolov5n", "is a YOLOv5"),
        ("yolov10n", "is a YOLOv10"),
        ("yolo12n", "is a YOLO12"),
        ("yolo26n", "is a YOLO26"),
        ("yolo11n-seg", "has a Segment head"),
    ],
)
def test_other_models_are_refused_by_name(saved_by_ultralytics, name, message):
    with pytest.raises(VisionError, match=message):
        open_detector(saved_by_ultralytics(name), CPU)


def test_unexpected_code_is_named_and_not_run(saved_by_ultralytics, tmp_path):
    content = torch.load(path := saved_by_ultralytics("yolo11n"), weights_only=False)
    torch.save(content | {"extra": TouchesAFile(tmp_path / "ran")}, path)
    with pytest.raises(VisionError, match=r"names code that no checkpoint needs: .*getattr"):
        open_detector(path, CPU)
    assert not (tmp_path / "ran").exists()


def test_a_cut_off_file(saved_by_ultralytics):
    path = saved_by_ultralytics("yolo11n")
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(VisionError, match="cut off or damaged"):
        open_detector(path, CPU)
