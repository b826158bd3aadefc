"""What is downloaded on request: PASCAL VOC, BCCD, and the official YOLO11n."""

import shutil
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from helpers.datasets.download import download
from helpers.datasets.exports import Export, read_export
from helpers.datasets.kaggle import attached_holding
from helpers.datasets.source import Source
from helpers.datasets.tree import files_under
from helpers.errors import VisionError, require
from helpers.runtime.paths import data_folder, root_or_data_folder

VOC_MIRRORS = (
    "https://thor.robots.ox.ac.uk/pascal/VOC/voc{year}/",
    "https://pjreddie.com/media/files/",
)
VOC_ARCHIVES = {  # by year and by the list that each one brings
    ("2007", "trainval"): ("VOCtrainval_06-Nov-2007.tar", "md5:c52e279531787c972589f7e41ab4ae64"),
    ("2007", "test"): ("VOCtest_06-Nov-2007.tar", "md5:b6e924de25625d8de591ea690078ad9f"),
    ("2012", "trainval"): ("VOCtrainval_11-May-2012.tar", "md5:6cd6e144f989b92b3379bac3b3de84fd"),
}
VOC_CLASSES = (
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa"),
    *("train", "tvmonitor"),
)
BCCD_COMMIT = "d272fb14cdff6e473fafeeeba32aba5f560e9e43"
BCCD_SOURCES = {
    f"https://github.com/Shenggan/BCCD_Dataset/archive/{BCCD_COMMIT}.zip": (
        "e2ed144a0a2c6dbe351f3ddb09fb8ff2c9ad4f947bdf42b6a52dd4f38a996ba9"
    )
}
YOLO11N_SOURCES = {  # under the AGPL-3.0, so never fetched unasked
    "https://github.com/ultralytics/assets/releases/download/v8.3.0/yolo11n.pt": (
        "0ebbc80d4a7680d14987a577cd21342b65ecfd94632bd9a8da63ae6417644ee1"
    )
}


def fetch_yolo11n() -> Path:
    """Ultralytics' weights, trained on COCO, in the data folder."""
    path = data_folder() / "yolo11n.pt"
    return path if path.exists() else download(YOLO11N_SOURCES, path)


def read_official_voc(source: Source) -> Export:
    """The years asked for, with their official splits. Together, all of 2012 is for training."""
    assert source.voc_year
    base, years = root_or_data_folder(source.root_path), source.voc_year.split("+")
    require(
        not (base / "Annotations").exists(),
        f"{base} is a dataset itself, and nothing is downloaded into one. Leave out --voc-year to "
        "read it as it is, or give the folder that is to hold VOCdevkit as --root.",
    )
    devkit = base if any(base.glob("VOC20??")) or base.name == "VOCdevkit" else base / "VOCdevkit"
    if not source.root and not devkit.exists():
        devkit = _attached_devkit(years) or devkit
    for (year, part), (name, checksum) in VOC_ARCHIVES.items():
        if year in years and not (devkit / f"VOC{year}/ImageSets/Main/{part}.txt").exists():
            sources = {mirror.format(year=year) + name: checksum for mirror in VOC_MIRRORS}
            _fetch(sources, base / name, "VOCdevkit", devkit, last=f"Main/{part}.txt")

    root = devkit if len(years) > 1 else devkit / f"VOC{years[0]}"
    export = read_export(replace(source, root=str(root), classes=source.classes or VOC_CLASSES))
    if len(years) > 1 and not source.split_dir:
        for entry in export.entries:
            if entry.split == "val" and "VOC2012" in entry.image.parts:
                entry.split = "train"
    return mark_official(export)


def _attached_devkit(years: list[str]) -> Path | None:
    """Only one that is complete will do, since nothing can be added to it."""
    lists = [f"VOC{year}/ImageSets/Main/{part}.txt" for year, part in VOC_ARCHIVES if year in years]
    folder = attached_holding(*lists)
    return folder if folder and all((folder / name).exists() for name in lists) else None


def mark_official(export: Export) -> Export:
    """VOC's own photos may be mirrored. Anybody's may lie in a VOC2007, but with other classes."""
    is_in_place = export.root.name in ("VOCdevkit", "VOC2007", "VOC2012")
    export.can_mirror = is_in_place and export.class_names == VOC_CLASSES
    return export


def fetch_bccd() -> Path:
    """BCCD's folder in the data folder, downloading it if it is not there."""
    folder = data_folder() / "bccd"
    if not (folder / "ImageSets/Main/train.txt").exists():
        if attached := attached_holding("Annotations/BloodImage_00000.xml"):
            return attached
        _fetch(BCCD_SOURCES, folder.with_suffix(".zip"), "*/BCCD", folder, last="Main/train.txt")
    return folder


def _fetch(sources: dict[str, str], archive: Path, inner: str, folder: Path, last: str) -> None:
    """Put the archive's `inner` folder into `folder`. The file that marks it as done goes last."""
    if not archive.exists():
        download(sources, archive)
    with TemporaryDirectory(prefix=".unpacking-", dir=archive.parent) as scratch:
        try:
            shutil.unpack_archive(
                archive, scratch, filter="data" if archive.suffix == ".tar" else None
            )
            (unpacked,) = Path(scratch).glob(inner)
        except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, ValueError) as error:
            raise VisionError(f"{archive} is cut off or damaged. Fetch it again.") from error
        for file in sorted(files_under(unpacked), key=lambda file: file.match(last)):
            target = folder / file.relative_to(unpacked)
            target.parent.mkdir(parents=True, exist_ok=True)
            if not target.exists():
                file.rename(target)
