"""MNIST (LeCun, Cortes and Burges): finding it, downloading it and splitting it."""

from dataclasses import dataclass
from pathlib import Path

from helpers.datasets.download import download
from helpers.datasets.examples import Bytes, Examples
from helpers.datasets.idx import read_idx
from helpers.datasets.kaggle import attached_holding
from helpers.datasets.labelled import Origin, origin_of
from helpers.errors import require
from helpers.options import Split
from helpers.runtime.paths import root_or_data_folder

MIRRORS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
SHA256 = {  # of the gzipped files, in the order of Mnist's fields
    "train-images-idx3-ubyte": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1-ubyte": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    "t10k-images-idx3-ubyte": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1-ubyte": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}
SUBFOLDER = Path("MNIST", "raw")  # torchvision's layout, so one copy serves both


@dataclass(frozen=True, eq=False, repr=False)
class Mnist:
    train_images: Bytes  # (N, 28, 28)
    train_labels: Bytes  # (N,)
    test_images: Bytes
    test_labels: Bytes
    origin: Origin

    def split(self, split: Split) -> Examples:
        """Validation is the last twelfth of the training file: 5,000 digits."""
        if split == "test":
            return Examples(self.test_images, self.test_labels)
        boundary = len(self.train_labels) * 11 // 12
        rows = slice(boundary) if split == "train" else slice(boundary, None)
        return Examples(self.train_images, self.train_labels).take(rows)


def load_mnist(root: Path | None = None) -> Mnist:
    """Read MNIST from `root` or the data folder, downloading the files that are missing."""
    folder = root_or_data_folder(root)
    if not root and not (folder / SUBFOLDER).exists():
        folder = _attached() or folder
    paths = [_find(folder, name) or _download(folder, name) for name in SHA256]
    train, test = _read_pair(*paths[:2]), _read_pair(*paths[2:])
    return Mnist(*train, *test, origin=origin_of(paths[0].parent))


def _attached() -> Path | None:
    first = next(iter(SHA256))
    folder = attached_holding(first, f"{first}.gz", first.replace("-idx", ".idx"))
    return folder if folder and all(_find(folder, name) for name in SHA256) else None


def _find(root: Path, name: str) -> Path | None:
    spellings = (name, name.replace("-idx", ".idx"))
    for folder in (root / SUBFOLDER, root / "raw", root / "MNIST", root):
        for spelling in spellings:
            for path in (folder / spelling, folder / f"{spelling}.gz"):
                if path.is_file():
                    return path
    return None


def _download(root: Path, name: str) -> Path:
    sources = {f"{mirror}{name}.gz": SHA256[name] for mirror in MIRRORS}
    return download(sources, root / SUBFOLDER / f"{name}.gz")


def _read_pair(images_path: Path, labels_path: Path) -> tuple[Bytes, Bytes]:
    images, labels = read_idx(images_path), read_idx(labels_path)
    require(
        images.shape[1:] == (28, 28) and len(images) > 1,
        f"{images_path} should hold 28 x 28 images, but its shape is {images.shape}.",
    )
    require(
        labels.shape == (len(images),),
        f"{labels_path} should hold {len(images):,} labels, but its shape is {labels.shape}.",
    )
    require(labels.max() <= 9, f"{labels_path} holds the label {labels.max()}, which is no digit.")
    return images, labels
