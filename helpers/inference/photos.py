"""From photos of any size to boxes in their own pixels."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from helpers.boxes import Detections
from helpers.datasets.letterbox import Letterbox, fitted_size, scaled
from helpers.datasets.photos import Size
from helpers.detector import Detector
from helpers.inference.detect import detect


class Fitted(NamedTuple):
    """A photo scaled for a network, which is slow enough to be worth doing in another thread."""

    size: Size  # of the original
    picture: np.ndarray


def fit(image: Image.Image, size: Size, detector: Detector) -> Fitted:
    return Fitted(size, scaled(image, fitted_size(size, detector.spec.image_size)))


def detect_in_photos(
    detector: Detector, photos: Sequence[Fitted], conf_threshold: float, nms_iou: float | None
) -> list[Detections]:
    """A table for each photo. Only photos of one shape share a batch, so none affects another."""
    batches = defaultdict(list)
    for index, photo in enumerate(photos):
        batches[photo.picture.shape].append(index)
    tables: dict[int, Detections] = {}
    for indices in batches.values():
        sizes, pictures = zip(*(photos[index] for index in indices), strict=True)
        letterbox = Letterbox(sizes, detector.spec.image_size, detector.size_step)
        with detector.working():
            found = detect(detector, letterbox.paste(pictures), conf_threshold, nms_iou)
            found = letterbox.to_original(found)
            tables |= {index: found.in_image(place) for place, index in enumerate(indices)}
    return [tables[index] for index in range(len(photos))]
