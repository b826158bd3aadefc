import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers.datasets import published
from helpers.datasets.photo_set import inspect_photos
from helpers.datasets.source import Source
from helpers.errors import VisionError
from tests.export_cases import CASES, write


def packed(folder, kind):
    return Path(shutil.make_archive(folder, kind, folder)).read_bytes()


@pytest.fixture
def voc_mirror(mirrors, monkeypatch, tmp_path):
    """Serves the three official archives, with six pictures in each year."""
    archives = {}
    for year, part in published.VOC_ARCHIVES:
        CASES["voc_clean"](home := tmp_path / f"{year}{part}/VOCdevkit/VOC{year}")
        for file in home.glob("Annotations/*"):
            text = file.read_text().replace("ellipse", "cat").replace("rectangle", "bus")
            write(file, text.replace("triangle", "dog"))
        for file in list(home.rglob("*.*")):
            if (file.stem in ("test", "foxtrot")) != (part == "test"):
                file.unlink()
        mirrors.files[name := f"{year}{part}.tar"] = packed(home.parents[1], "tar")
        archives[year, part] = name, hashlib.sha256(mirrors.files[name]).hexdigest()
    monkeypatch.setattr(published, "VOC_ARCHIVES", archives)
    monkeypatch.setattr(published, "VOC_MIRRORS", (mirrors("altered"), mirrors("good")))


@pytest.mark.parametrize(
    ("year", "sizes"), [("2007", [4, 1, 1]), ("2012", [4, 1, 0]), ("2007+2012", [9, 1, 1])]
)
def test_official_voc_is_downloaded_once_with_its_splits(voc_mirror, monkeypatch, year, sizes):
    for _ in range(2):
        photos = inspect_photos(Source(dataset="voc", voc_year=year))
        assert [photos.splits.count(split) for split in ("train", "val", "test")] == sizes
        assert photos.export.can_mirror and not photos.export.problems
        assert set(photos.truth.class_ids.tolist()) == {5, 7, 11}
        monkeypatch.setenv("VISION_OFFLINE", "1")


def test_somebodys_own_photos_in_a_voc2007_folder_are_not_mirrored(tmp_path):
    CASES["voc_clean"](tmp_path / "VOC2007")
    assert not inspect_photos(Source(root=str(tmp_path / "VOC2007"))).export.can_mirror


def test_bccd(mirrors, monkeypatch, tmp_path):
    CASES["voc_clean"](tmp_path / "repository/BCCD_Dataset-abc/BCCD")
    mirrors.files["bccd.zip"] = packed(tmp_path / "repository", "zip")
    checksum = hashlib.sha256(mirrors.files["bccd.zip"]).hexdigest()
    monkeypatch.setattr(published, "BCCD_SOURCES", {mirrors("good") + "bccd.zip": checksum})
    assert len(inspect_photos(Source(root=str(published.fetch_bccd())))) == 6


def test_a_cut_off_archive_that_was_put_there_by_hand(tmp_path):
    write(tmp_path / "data/bccd.zip", b"PK\x03\x04 and no more")
    with pytest.raises(VisionError, match="cut off or damaged"):
        published.fetch_bccd()
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["bccd.zip"]


def test_the_official_weights_are_fetched_once(mirrors, monkeypatch):
    mirrors.files["yolo11n.pt"] = b"weights"
    sources = {mirrors("good") + "yolo11n.pt": hashlib.sha256(b"weights").hexdigest()}
    monkeypatch.setattr(published, "YOLO11N_SOURCES", sources)
    assert published.fetch_yolo11n().read_bytes() == b"weights"
    monkeypatch.setenv("VISION_OFFLINE", "1")
    assert published.fetch_yolo11n().name == "yolo11n.pt"


def test_two_processes_that_fetch_one_dataset_both_get_it_whole(mirrors, tmp_path):
    CASES["voc_clean"](tmp_path / "repository/BCCD_Dataset-abc/BCCD")
    mirrors.files["bccd.zip"] = packed(tmp_path / "repository", "zip")
    sources = {mirrors("slow") + "bccd.zip": hashlib.sha256(mirrors.files["bccd.zip"]).hexdigest()}
    code = f"""
from helpers.datasets import published
published.BCCD_SOURCES = {sources}
print(sum(file.is_file() for file in published.fetch_bccd().rglob("*")))
"""
    pair = [
        subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) for _ in range(2)
    ]
    files = sum(file.is_file() for file in (tmp_path / "repository").rglob("*"))
    assert [int(process.communicate()[0]) for process in pair] == [files, files]
    assert {path.name for path in (tmp_path / "data").iterdir()} == {"bccd", "bccd.zip"}
    assert mirrors.asked == ["bccd.zip"]
