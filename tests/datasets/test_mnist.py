import gzip
import hashlib

import numpy as np
import pytest
import torchvision

from helpers.datasets.download import UnreachableError
from helpers.datasets.idx import read_idx, write_idx
from helpers.datasets.mnist import SHA256, load_mnist
from helpers.datasets.stand_ins import mnist_stand_in
from helpers.errors import VisionError

TWO_BY_THREE = b"\0\0\x08\x02" + b"\0\0\0\x02\0\0\0\x03" + bytes(range(6))


@pytest.fixture
def small_mnist(tmp_path):
    images, labels = np.ones((24, 28, 28), np.uint8), np.arange(24, dtype=np.uint8) % 10
    for name in SHA256:
        write_idx(tmp_path / "MNIST/raw" / f"{name}.gz", images if "images" in name else labels)
    return tmp_path


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_idx_by_hand(tmp_path, pack):
    (tmp_path / "file.gz").write_bytes(pack(TWO_BY_THREE))
    assert read_idx(tmp_path / "file.gz").tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize("whole", [TWO_BY_THREE, gzip.compress(TWO_BY_THREE)], ids=["raw", "gzip"])
def test_a_file_cut_anywhere_or_too_long_is_named(tmp_path, whole):
    for content in [*(whole[:end] for end in range(len(whole))), whole + b"more", b"<html>"]:
        (tmp_path / "digits").write_bytes(content)
        with pytest.raises(VisionError, match=r"digits is (cut off|too long|not an idx)"):
            read_idx(tmp_path / "digits")


@pytest.mark.parametrize("root", [".", "MNIST", "MNIST/raw"])
def test_root_may_be_any_folder_on_the_way(small_mnist, root):
    assert len(load_mnist(small_mnist / root).test_labels) == 24


def test_unpacked_files_with_a_dot_in_their_names(small_mnist):
    for path in list(small_mnist.rglob("*.gz")):
        (small_mnist / path.stem.replace("-idx", ".idx")).write_bytes(
            gzip.decompress(path.read_bytes())
        )
        path.unlink()
    assert load_mnist(small_mnist).train_labels[13] == 3


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("t10k-labels-idx1", np.zeros(23), "should hold 24 labels"),
        ("t10k-labels-idx1", np.full(24, 26), "label 26"),
        ("train-images-idx3", np.zeros((24, 32, 32)), "28 x 28"),
    ],
)
def test_files_that_do_not_belong_together(small_mnist, name, values, message):
    write_idx(small_mnist / f"MNIST/raw/{name}-ubyte.gz", values.astype(np.uint8))
    with pytest.raises(VisionError, match=f"{name}.*{message}"):
        load_mnist(small_mnist)


def test_library_calls_never_substitute(tmp_path):
    assert load_mnist(mnist_stand_in()).origin == "stand-in"
    with pytest.raises(UnreachableError, match="Fetch https://"):
        load_mnist()
    with pytest.raises(VisionError, match="is not a folder"):
        load_mnist(tmp_path / "mistyped")


def test_real_mnist_equals_torchvisions_reading(real_data, tmp_path):
    folder = real_data("MNIST/raw")
    (tmp_path / "MNIST/raw").mkdir(parents=True)
    for name, checksum in SHA256.items():
        packed = (folder / f"{name}.gz").read_bytes()
        assert hashlib.sha256(packed).hexdigest() == checksum
        (tmp_path / "MNIST/raw" / name).write_bytes(gzip.decompress(packed))
    ours = load_mnist(folder)
    assert ours.origin == "real"
    assert [len(ours.split(split)[1]) for split in ("train", "val", "test")] == [55000, 5000, 10000]
    for is_train, images, labels in (
        (True, ours.train_images, ours.train_labels),
        (False, ours.test_images, ours.test_labels),
    ):
        theirs = torchvision.datasets.MNIST(tmp_path, train=is_train)
        assert np.array_equal(images, theirs.data) and np.array_equal(labels, theirs.targets)
