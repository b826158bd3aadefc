"""MNIST's idx format: two zero bytes, a type, a dimension count, big-endian sizes, the values."""

import gzip
import math
import struct
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from helpers.errors import VisionError, require
from helpers.runtime.files import replacing

UNSIGNED_BYTES = b"\x00\x00\x08"
GZIP_MAGIC = b"\x1f\x8b"


def read_idx(path: Path) -> NDArray[np.uint8]:
    """The array in an idx file of bytes, gzipped or not."""
    content = path.read_bytes()
    if content.startswith(GZIP_MAGIC):  # browsers unpack a download and keep its name
        try:
            content = gzip.decompress(content)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise VisionError(f"{path} is cut off or damaged. Fetch it again.") from error
    is_idx = len(content) > 3 and content.startswith(UNSIGNED_BYTES) and 0 < content[3] <= 4
    require(is_idx, f"{path} is not an idx file of bytes: it starts with {content[:8]!r}.")
    header_size = 4 + 4 * content[3]
    require(len(content) >= header_size, f"{path} is cut off in its header. Fetch it again.")
    shape = struct.unpack(f">{content[3]}I", content[4:header_size])
    promised, found = math.prod(shape), len(content) - header_size
    require(
        found == promised,
        f"{path} is {'cut off' if found < promised else 'too long'}: its header promises "
        f"{promised:,} values and it holds {found:,}. Fetch it again.",
    )
    return np.frombuffer(content, np.uint8, offset=header_size).reshape(shape).copy()


def write_idx(path: Path, values: NDArray[np.uint8]) -> None:
    """Write a gzipped idx file."""
    header = UNSIGNED_BYTES + struct.pack(f">B{values.ndim}I", values.ndim, *values.shape)
    with replacing(path) as file:
        file.write(gzip.compress(header + values.tobytes(), compresslevel=1, mtime=0))
