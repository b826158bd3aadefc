import sys

import cv2
import numpy as np
import pytest
import torch
from torchvision.ops import box_iou

from helpers import api
from helpers.errors import VisionError


def square_at(frame):
    return [20 + 30 * frame, 60, 100 + 30 * frame, 140]


@pytest.fixture
def film(tmp_path):
    """A square crosses a picture that is wider than it is high."""
    path = tmp_path / "film.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 12, (320, 180))
    for frame in range(6):
        pixels, (x1, y1, x2, y2) = np.full((180, 320, 3), 220, np.uint8), square_at(frame)
        pixels[y1:y2, x1:x2] = 110, 20, 20
        writer.write(pixels)
    writer.release()
    return path


@pytest.fixture
def camera(film, monkeypatch):
    """Camera 0 plays the film, and there is no other."""
    real = cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: real() if number else real(str(film)))


def test_a_video_file(trained_run, film):
    result = api.predict(checkpoint=trained_run.best, video=film, conf_threshold=0.4)
    assert [row["frame"] for row in result.detections] == list(range(6))
    boxes = torch.tensor([row["box"] for row in result.detections])
    assert box_iou(boxes, torch.tensor([square_at(n) for n in range(6)])).diag().min() > 0.6
    drawn = cv2.VideoCapture(str(result.drawn[film]))
    assert (drawn.get(cv2.CAP_PROP_FRAME_COUNT), drawn.get(cv2.CAP_PROP_FPS)) == (6, 12)
    frame = drawn.read()[1]
    assert frame.shape == (180, 320, 3) and frame[100, 60] == pytest.approx([110, 20, 20], abs=12)


def test_a_camera_runs_until_q(trained_run, camera, monkeypatch):
    shown, keys = [], iter([-1, -1, ord("q")])
    monkeypatch.setenv("DISPLAY", ":99")
    for name in ("namedWindow", "destroyWindow"):
        monkeypatch.setattr(cv2, name, lambda _: None)
    monkeypatch.setattr(cv2, "imshow", lambda _, frame: shown.append(frame.shape))
    monkeypatch.setattr(cv2, "waitKey", lambda _: next(keys))
    result = api.predict(checkpoint=trained_run.best, camera=0)
    assert shown == [(180, 320, 3)] * 3 and result.detections[-1]["frame"] == 2
    assert [path.name for path in result.folder.iterdir()] == ["detections.json"]


def test_no_camera_and_no_display_are_told_apart(trained_run, camera, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    for number, message in ((1, "no camera 1"), (0, "no display")):
        with pytest.raises(VisionError, match=message):
            api.predict(checkpoint=trained_run.best, camera=number)
    assert not (tmp_path / "runs").exists()


def test_no_video_and_no_opencv(trained_run, tmp_path, monkeypatch):
    (tmp_path / "text.mp4").write_text("not a film")
    with pytest.raises(VisionError, match="cannot be read as a video"):
        api.predict(checkpoint=trained_run.best, video=tmp_path / "text.mp4")
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(VisionError, match="pip install opencv-python"):
        api.predict(checkpoint=trained_run.best, video=tmp_path / "text.mp4")
