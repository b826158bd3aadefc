"""CIFAR-10's binary format: records of one label byte and three 32 x 32 planes, with no header."""

from pathlib import Path

import numpy as np

from helpers.datasets.examples import Bytes, Examples
from helpers.errors import require

RECORD_SIZE = 1 + 3 * 32 * 32
RECORDS_PER_BATCH = 10_000
PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
CIFAR_100_SIZES = (10_000 * (RECORD_SIZE + 1), 50_000 * (RECORD_SIZE + 1))  # two label bytes


def parse_records(content: Bytes) -> Examples:
    """Bytes (N x 3073,) -> images (N, 3, 32, 32) and labels (N,). Both are views: nothing moves."""
    records = content.reshape(-1, RECORD_SIZE)
    return Examples(images=records[:, 1:].reshape(-1, 3, 32, 32), labels=records[:, 0])


def read_batch(path: Path) -> Examples:
    """One of CIFAR-10's six files. With no header to go by, its size and labels must prove it."""
    require(path.is_file(), f"There is no file at {path}.")
    content, expected = np.fromfile(path, np.uint8), RECORDS_PER_BATCH * RECORD_SIZE
    _refuse_other_kinds(path, content)
    require(
        len(content) == expected,
        f"{path} is {'cut off' if len(content) < expected else 'too long'}: it has "
        f"{len(content):,} bytes, and a batch has {expected:,}. Fetch it again.",
    )
    batch = parse_records(content)
    worst = int(batch.labels.argmax())
    require(
        batch.labels[worst] <= 9,
        f"{path} gives record {worst} the label {batch.labels[worst]}, and the classes are 0 to 9.",
    )
    return batch


def _refuse_other_kinds(path: Path, content: Bytes) -> None:
    is_pickle = content[:2].tobytes() in PICKLE_STARTS
    require(not is_pickle, f"{path} is a Python pickle. Fetch CIFAR-10's binary edition instead.")
    require(len(content) not in CIFAR_100_SIZES, f"{path} is from CIFAR-100, not CIFAR-10.")
    require(len(content), f"{path} is empty. Fetch it again.")
