import shutil

import pytest

from helpers.datasets import published
from helpers.datasets.download import UnreachableError
from helpers.datasets.mnist import load_mnist
from helpers.datasets.source import Source
from helpers.datasets.stand_ins import mnist_stand_in
from helpers.runtime import paths


@pytest.fixture
def inputs(monkeypatch, tmp_path):
    monkeypatch.setattr(paths, "KAGGLE", tmp_path / "kaggle")
    monkeypatch.setenv("KAGGLE_KERNEL_RUN_TYPE", "Batch")
    return tmp_path / "kaggle/input"


def test_mnist_is_found_under_any_name_but_only_if_it_is_whole(inputs):
    folder = shutil.copytree(mnist_stand_in() / "MNIST/raw", inputs / "datasets/somebody/digits")
    assert len(load_mnist().test_labels) == 2_000
    next(folder.glob("t10k-labels*")).unlink()
    with pytest.raises(UnreachableError) as raised:
        load_mnist()
    assert str(inputs) not in str(raised.value)  # nothing can be saved there


def test_voc_is_found_with_its_lists(inputs, real_data):
    year = shutil.copytree(real_data("voc100"), inputs / "pascal/VOCdevkit/VOC2007")
    for name in ("trainval", "test"):
        (year / f"ImageSets/Main/{name}.txt").touch()
    assert published.read_official_voc(Source(dataset="voc", voc_year="2007")).root == year
    with pytest.raises(UnreachableError):
        published.read_official_voc(Source(dataset="voc", voc_year="2007+2012"))
