"""A detector that stays loaded, for programs that find objects in one image after another."""

from pathlib import Path

from PIL import Image

from helpers.boxes import Detections
from helpers.datasets.photos import in_rgb, open_upright
from helpers.inference.opening import open_detector
from helpers.inference.photos import detect_in_photos, fit
from helpers.options import DRAWING_CONFIDENCE
from helpers.runtime.device import choose_device


class Predictor:
    """`Predictor("best.pt")("photo.jpg")` gives `Detections`, and writes nothing."""

    def __init__(self, checkpoint: str | Path, device: str | None = None) -> None:
        opened = open_detector(Path(checkpoint).expanduser(), choose_device(device))
        self.detector = opened.detector.for_prediction()
        self.class_names = self.detector.spec.class_names

    def __call__(
        self,
        image: str | Path | Image.Image,
        conf_threshold: float = DRAWING_CONFIDENCE,
        nms_iou: float | None = None,
    ) -> Detections:
        """Best first, in the pixels of the upright file, or of the image as it is given."""
        if isinstance(image, Image.Image):
            picture, size = in_rgb(image), image.size
        else:
            picture, size = open_upright(Path(image).expanduser(), self.detector.spec.image_size)
        fitted = fit(picture, size, self.detector)
        return detect_in_photos(self.detector, [fitted], conf_threshold, nms_iou)[0]
