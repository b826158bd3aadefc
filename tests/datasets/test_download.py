import hashlib

import pytest

from helpers.datasets import mnist
from helpers.datasets.download import UnreachableError, download
from helpers.datasets.stand_ins import mnist_stand_in
from helpers.errors import VisionError
from helpers.lesson import Lesson

CONTENT = bytes(range(256)) * 40
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def _serve_a_file(mirrors):
    mirrors.files["file"] = CONTENT


def test_bad_mirrors_are_passed_over(mirrors, tmp_path):
    urls = [mirrors(kind) + "file" for kind in ("dead", "missing", "cut", "altered", "good")]
    assert download(dict.fromkeys(urls, SHA256), tmp_path / "new" / "file").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("cut", "cut off"),
        ("stalled", "cut off"),
        ("unannounced", "wrong checksum"),
        ("altered", "wrong checksum"),
        ("missing", "404"),
    ],
)
def test_a_host_that_answers_badly_is_an_error_and_costs_no_file(mirrors, tmp_path, kind, cause):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(VisionError, match=cause) as failure:
        download({mirrors(kind) + "file": SHA256, mirrors("dead"): SHA256}, tmp_path / "file")
    assert not isinstance(failure.value, UnreachableError)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "mine"}


def test_offline_asks_no_host_and_says_what_to_fetch(mirrors, monkeypatch, tmp_path):
    monkeypatch.setenv("VISION_OFFLINE", "1")
    with pytest.raises(UnreachableError, match=r"Fetch http://127\S+/good/file yourself"):
        download({mirrors("good") + "file": SHA256}, tmp_path / "file")


def test_mnist_is_downloaded_once(mirrors, monkeypatch, tmp_path):
    served = {path.name: path.read_bytes() for path in mnist_stand_in().rglob("*.gz")}
    mirrors.files.update(served)
    checksums = {name: hashlib.sha256(served[f"{name}.gz"]).hexdigest() for name in mnist.SHA256}
    monkeypatch.setattr(mnist, "SHA256", checksums)
    for kind in ("good", "dead"):
        monkeypatch.setattr(mnist, "MIRRORS", (mirrors(kind),))
        assert mnist.load_mnist().test_images.shape == (2000, 28, 28)
    assert {path.name for path in (tmp_path / "data/MNIST/raw").iterdir()} == set(served)


def test_a_notebook_uses_a_stand_in_only_when_no_host_answers(mirrors, monkeypatch):
    mirrors.files["train-images-idx3-ubyte.gz"] = CONTENT
    monkeypatch.setattr(mnist, "MIRRORS", (mirrors("cut"),))
    with pytest.raises(VisionError, match="cut off"):
        Lesson("test", needs="mnist")
    monkeypatch.setattr(mnist, "MIRRORS", (mirrors("dead"),))
    assert Lesson("test", needs="mnist").data == "stand-in"
