"""Frames from a video file or a webcam, and frames to a file or a window. Needs OpenCV."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from helpers.datasets.photos import Size
from helpers.errors import VisionError, require

USUAL_FRAME_RATE = 30
WINDOW, STOP_KEYS = "vision predict (q to stop)", (ord("q"), 27)
NO_DISPLAY = "There is no display to show the camera on. Record a file, and use --video."
Sink = Callable[[Image.Image], bool]  # takes a frame, and says whether to go on


def opencv() -> Any:
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")  # its own complaints would bury ours
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        import cv2
    except ImportError as error:
        message = f"Video needs OpenCV, the `video` extra: pip install opencv-python ({error})."
        raise VisionError(message) from error
    return cv2


def frame_size(frame: np.ndarray) -> Size:
    height, width, _ = frame.shape  # an array's height comes first
    return width, height


class Frames:
    """The frames of a file, or of the camera with that number, upright and in RGB."""

    def __init__(self, source: Path | int) -> None:
        cv2 = opencv()
        if isinstance(source, Path):
            require(source.is_file(), f"There is no video file at {source}.")
            failure = f"{source} cannot be read as a video."
        else:
            failure = f"There is no camera {source}, or another program is using it."
        self.capture = cv2.VideoCapture(
            str(source.resolve()) if isinstance(source, Path) else source
        )
        has_frame, self.next = self.capture.read()
        require(has_frame, failure)
        rate, count = map(self.capture.get, (cv2.CAP_PROP_FPS, cv2.CAP_PROP_FRAME_COUNT))
        self.rate = rate if rate > 0 else USUAL_FRAME_RATE
        self.count = int(count) if count > 0 else None
        self.size = frame_size(self.next)

    def __iter__(self) -> Iterator[Image.Image]:
        while self.next is not None:
            yield Image.fromarray(opencv().cvtColor(self.next, opencv().COLOR_BGR2RGB))
            _, self.next = self.capture.read()

    def close(self) -> None:
        self.capture.release()


@contextmanager
def recording(path: Path, frames: Frames) -> Iterator[Sink]:
    cv2 = opencv()
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), frames.rate, frames.size)
    require(writer.isOpened(), f"{path} cannot be written.")

    def write(image: Image.Image) -> bool:
        writer.write(_to_bgr(image))
        return True

    try:
        yield write
    finally:
        writer.release()


@contextmanager
def window() -> Iterator[Sink]:
    cv2 = opencv()
    # Without this check, Qt would end the whole process.
    has_server = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    require(sys.platform != "linux" or has_server, NO_DISPLAY)
    try:
        cv2.namedWindow(WINDOW)
    except cv2.error as error:
        raise VisionError(f"{NO_DISPLAY} A headless OpenCV opens no windows.") from error

    def show(image: Image.Image) -> bool:
        cv2.imshow(WINDOW, _to_bgr(image))
        return cv2.waitKey(1) & 0xFF not in STOP_KEYS

    try:
        yield show
    finally:
        cv2.destroyWindow(WINDOW)


def _to_bgr(image: Image.Image) -> np.ndarray:
    return opencv().cvtColor(np.asarray(image), opencv().COLOR_RGB2BGR)
