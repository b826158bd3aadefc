"""CIFAR-10 (Krizhevsky, Nair and Hinton, 2009): finding it, downloading it and splitting it."""

import gzip
import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from helpers.datasets.cifar_format import read_batch
from helpers.datasets.download import download
from helpers.datasets.examples import Examples, random_split
from helpers.datasets.kaggle import attached_holding
from helpers.datasets.labelled import Origin, origin_of
from helpers.errors import VisionError, require
from helpers.runtime.files import replacing
from helpers.runtime.paths import data_folder, root_or_data_folder

ARCHIVE = "cifar-10-binary.tar.gz"
SOURCES = {  # the first is a faster host, whose archive packs the same six files anew
    f"https://apache-mxnet.s3-accelerate.dualstack.amazonaws.com/gluon/dataset/cifar10/{ARCHIVE}": (
        "sha1:fab780a1e191a7eda0f345501ccd62d20f7ed891"
    ),
    f"https://www.cs.toronto.edu/~kriz/{ARCHIVE}": (
        "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"
    ),
}
SUBFOLDER = "cifar-10-batches-bin"
FILES = (*(f"data_batch_{number}.bin" for number in range(1, 6)), "test_batch.bin")
CLASS_NAMES = (
    "airplane",
    "automobile",
    "bird",
    "cat",
    "deer",
    "dog",
    "frog",
    "horse",
    "ship",
    "truck",
)
LOOKALIKES = {
    "CIFAR-10's Python-pickle edition": ("data_batch_1", "cifar-10-batches-py", "cifar-10-python*"),
    "CIFAR-100": ("cifar-100*", "fine_label_names.txt", "train.bin", "meta"),
}
VAL_SHARE, SPLIT_SEED = 0.2, 0


@dataclass(frozen=True, eq=False, repr=False)
class Cifar10:
    """Images are (N, 3, 32, 32) bytes. The 50,000 training images are split 80 / 20."""

    train: Examples
    val: Examples
    test: Examples
    folder: Path
    origin: Origin


def load_cifar10(root: Path | None = None) -> Cifar10:
    """Read CIFAR-10 from `root` or the data folder, downloading it if it is not there."""
    folder = _find(root_or_data_folder(root))
    folder = folder or (None if root else attached_holding(FILES[0])) or _fetch(root)
    *training, test = (read_batch(folder / name) for name in FILES)
    joined = Examples(*(np.concatenate(parts) for parts in zip(*training, strict=True)))
    return Cifar10(*random_split(joined, VAL_SHARE, SPLIT_SEED), test, folder, origin_of(folder))


def _find(root: Path) -> Path | None:
    # The second is what unpacking the archive by a double click can leave.
    folders = root / SUBFOLDER, root / "cifar-10-binary" / SUBFOLDER, root
    return next((f for f in folders if any((f / name).exists() for name in FILES)), None)


def _fetch(root: Path | None) -> Path:
    archive = (root or data_folder()) / ARCHIVE
    if not archive.exists():
        if root:  # in the data folder, other editions may simply lie beside ours
            _refuse_lookalikes(root)
        download(SOURCES, archive)
    folder = archive.with_name(SUBFOLDER)
    for name, content in _unpack(archive).items():
        with replacing(folder / name) as file:
            file.write(content)
    return folder


def _refuse_lookalikes(root: Path) -> None:
    for edition, patterns in LOOKALIKES.items():
        for path in (path for pattern in patterns for path in root.glob(pattern)):
            raise VisionError(
                f"{path} is from {edition}. The course reads CIFAR-10's binary edition: put "
                f"{ARCHIVE} in {root}, or leave the root out to download it."
            )


def _unpack(archive: Path) -> dict[str, bytes]:
    """Only the six batches, by name, so an archive never decides where a file goes."""
    contents = {}
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                if (name := Path(member.name).name) in FILES and (file := tar.extractfile(member)):
                    contents[name] = file.read()
    except (tarfile.TarError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise VisionError(f"{archive} is cut off or damaged. Fetch it again.") from error
    missing = [name for name in FILES if name not in contents]
    require(not missing, f"{archive} is not CIFAR-10's binary edition: it lacks {missing}.")
    return contents
