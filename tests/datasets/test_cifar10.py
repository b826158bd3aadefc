import hashlib
import io
import pickle
import tarfile

import numpy as np
import pytest

from helpers.datasets import cifar10, cifar_format
from helpers.datasets.cifar10 import ARCHIVE, FILES, load_cifar10
from helpers.datasets.cifar_format import read_batch
from helpers.datasets.download import UnreachableError
from helpers.errors import VisionError
from helpers.lesson import Lesson

RECORD = bytes([7]) + bytes([10] * 1024 + [20] * 1024 + [30] * 1023 + [99])


@pytest.fixture
def archive(monkeypatch):
    """The six files with two records each, packed as the mirror packs them."""
    monkeypatch.setattr(cifar_format, "RECORDS_PER_BATCH", 2)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name in (*FILES, "._test_batch.bin", "readme.html"):
            member = tarfile.TarInfo(f"./{name}")
            member.size = 2 * len(RECORD)
            tar.addfile(member, io.BytesIO(2 * RECORD))
    return packed.getvalue()


def test_a_record_by_hand(tmp_path):
    (tmp_path / "batch.bin").write_bytes(RECORD * 10_000)
    images, labels = read_batch(tmp_path / "batch.bin")
    assert images.shape == (10_000, 3, 32, 32) and set(labels) == {7}
    assert images[5, :, 0, 0].tolist() == [10, 20, 30] and images[5, 2, 31, 31] == 99


BAD_BATCHES = {
    "is empty": lambda: b"",
    "is cut off: it has 30,729,999": lambda: (RECORD * 10_000)[:-1],
    "is cut off: it has 3,073 ": lambda: RECORD,
    "is too long": lambda: RECORD * 10_001,
    "gives record 9999 the label 10": lambda: RECORD * 9_999 + b"\x0a" + RECORD[1:],
    "is a Python pickle": lambda: pickle.dumps({"data": b""}, protocol=2),
    "is from CIFAR-100": lambda: (b"\x03" + RECORD) * 10_000,
}


@pytest.mark.parametrize("cause", BAD_BATCHES)
def test_a_bad_batch_is_named_with_its_cause(tmp_path, cause):
    (tmp_path / "data_batch_1.bin").write_bytes(BAD_BATCHES[cause]())
    with pytest.raises(VisionError, match=rf"data_batch_1\.bin {cause}"):
        load_cifar10(tmp_path)


@pytest.mark.parametrize(
    ("name", "edition"),
    [
        ("data_batch_1", "pickle"),
        ("cifar-10-batches-py", "pickle"),
        ("cifar-10-python.tar.gz", "pickle"),
        ("cifar-100-binary", "CIFAR-100"),
        ("train.bin", "CIFAR-100"),
    ],
)
def test_another_edition_in_the_named_root(tmp_path, name, edition):
    (tmp_path / name).touch()
    with pytest.raises(VisionError, match=f"{name} is from .*{edition}"):
        load_cifar10(tmp_path)


def test_an_archive_fetched_by_hand_is_unpacked(archive, tmp_path):
    (tmp_path / ARCHIVE).write_bytes(archive)
    dataset = load_cifar10(tmp_path)
    assert [len(part.labels) for part in (dataset.train, dataset.val, dataset.test)] == [8, 2, 2]
    assert {path.name for path in dataset.folder.iterdir()} == set(FILES)
    (dataset.folder / FILES[3]).unlink()
    with pytest.raises(VisionError, match=f"no file at .*{FILES[3]}"):
        load_cifar10(dataset.folder)


def test_a_cut_off_archive_unpacks_nothing(archive, tmp_path):
    (tmp_path / ARCHIVE).write_bytes(archive[: len(archive) // 2])
    with pytest.raises(VisionError, match="cut off or damaged"):
        load_cifar10(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [ARCHIVE]


def test_each_mirror_has_its_own_checksum(archive, mirrors, monkeypatch):
    mirrors.files[ARCHIVE] = archive
    sources = {mirrors("good") + "other": "0" * 64}
    sources[mirrors("good") + ARCHIVE] = f"sha1:{hashlib.sha1(archive).hexdigest()}"
    monkeypatch.setattr(cifar10, "SOURCES", sources)
    assert load_cifar10().origin == "real"


def test_only_a_notebook_goes_on_with_a_stand_in(capsys):
    assert Lesson("test", needs="cifar10").cifar10.origin == "stand-in"
    assert "CIFAR-10 could not be downloaded" in capsys.readouterr().out
    with pytest.raises(UnreachableError):
        load_cifar10()


def test_the_real_dataset_has_the_published_means_and_a_fixed_disjoint_split(real_data):
    dataset = load_cifar10(real_data("cifar-10-batches-bin"))
    parts = dataset.train, dataset.val, dataset.test
    assert [len(part.labels) for part in parts] == [40_000, 10_000, 10_000]
    sums = sum(part.images.sum(axis=(0, 2, 3)) for part in parts[:2])
    assert sums / (50_000 * 1024 * 255) == pytest.approx([0.4914, 0.4822, 0.4465], abs=5e-5)
    assert (np.bincount(dataset.train.labels) + np.bincount(dataset.val.labels) == 5000).all()
    assert len({hash(image.tobytes()) for part in parts[:2] for image in part.images}) == 50_000
    assert np.array_equal(load_cifar10(dataset.folder).val.labels, dataset.val.labels)
