"""Decoding a photo once, for all that the audit and training need of it."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from helpers.datasets.duplicates import THUMBNAIL_SIDE, thumbnail
from helpers.datasets.letterbox import fitted_size, scaled
from helpers.datasets.photos import Size, open_upright
from helpers.errors import FileError
from helpers.runtime.files import file_stamp, replacing
from helpers.runtime.paths import cache_folder

HEADER = np.dtype(
    [
        ("stamp", "<i8", 3),
        ("size", "<i4", 2),
        ("content_hash", "<i8"),
        ("thumbnail", "u1", (THUMBNAIL_SIDE, THUMBNAIL_SIDE)),
    ]
)


class Scan(NamedTuple):
    size: Size  # upright
    content_hash: int  # 64 bits of the file's SHA-256
    thumbnail: np.ndarray


def scan(path: Path) -> Scan:
    """Decodes every pixel, so a file that is cut off fails here and not in epoch three."""
    image, size = open_upright(path, 3 * THUMBNAIL_SIDE)
    return Scan(size, content_hash(path.read_bytes()), thumbnail(image))


def content_hash(content: bytes | memoryview) -> int:
    """64 bits of the SHA-256."""
    return int.from_bytes(hashlib.sha256(content).digest()[:8], signed=True)


class PhotoCache:
    """Photos scaled to one length, a file each: a header, then raw pixels.

    They are read, not mapped, so a dataset of any size takes no more memory than a batch.
    """

    def __init__(self, side: int) -> None:
        self.side, self.folder = side, cache_folder() / f"photos-{side}"

    def file_for(self, path: Path) -> Path:
        return self.folder / hashlib.sha256(bytes(path)).hexdigest()[:32]

    def scan(self, path: Path) -> Scan:
        """As `scan`, but a photo that has not changed since the last time is not opened."""
        try:
            stamp, file = file_stamp(path), self.file_for(path)
        except OSError as error:
            raise FileError(path, f"cannot be read: {error.strerror}.") from error
        if file.exists() and (length := file.stat().st_size) > HEADER.itemsize:
            (header,) = np.fromfile(file, HEADER, count=1)
            size = tuple(header["size"].tolist())
            if header["stamp"].tolist() == stamp and length == self._length(size):
                return Scan(size, int(header["content_hash"]), header["thumbnail"])

        image, size = open_upright(path, self.side)
        result = Scan(size, content_hash(path.read_bytes()), thumbnail(image))
        with replacing(file, durable=False) as record:
            record.write(np.array((stamp, *result), HEADER).tobytes())
            record.write(scaled(image, fitted_size(size, self.side)).tobytes())
        return result

    def _length(self, size: Size) -> int:
        width, height = fitted_size(size, self.side)
        return HEADER.itemsize + 3 * width * height


def read_picture(file: Path, width: int, height: int, buffer: np.ndarray) -> np.ndarray:
    """(height, width, 3) bytes from a file of the cache, in the start of a flat buffer."""
    picture = buffer[: height * width * 3].reshape(height, width, 3)
    with file.open("rb", buffering=0) as record:
        record.seek(HEADER.itemsize)
        if record.readinto(picture.data) != picture.size:
            raise FileError(file, "has changed since it was cached. Run again.")
    return picture
