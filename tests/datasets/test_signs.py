import shutil

import kagglehub
import numpy as np
import pytest
import requests
import torch

from helpers.datasets import kaggle
from helpers.datasets.download import UnreachableError
from helpers.datasets.leaks import relate
from helpers.datasets.mapillary import HANDLE, attached_mapillary, write_streets
from helpers.datasets.photo_set import inspect_photos, load_photos
from helpers.datasets.source import Source
from helpers.datasets.stand_ins import traffic_signs_stand_in
from helpers.datasets.tracks import gtsrb_frames, split_by_track
from helpers.errors import VisionError
from helpers.runtime import paths


def test_streets_are_read_as_generated_and_their_two_label_formats_agree(tmp_path):
    root = str(write_streets(tmp_path, 300))
    photos = load_photos(Source(root=root), 112)
    assert photos.export.format == "yolo" and photos.letterboxed().origin == "generated"
    counts = photos.truth.class_ids.bincount(minlength=76)
    assert len(photos.export.class_names) == 76 and counts[:10].sum() > 4 * counts[-10:].sum()
    voc = inspect_photos(Source(root=root, dataset="voc", classes=photos.export.class_names))
    torch.testing.assert_close(voc.truth.boxes, photos.truth.boxes, atol=1e-3, rtol=0)
    assert torch.equal(voc.truth.class_ids, photos.truth.class_ids)


@pytest.mark.parametrize("seed", range(3))
def test_the_three_sets_are_what_they_say_and_have_one_mix(real_data, seed):
    photos = inspect_photos(Source(root=str(real_data("traffic-signs"))))
    frames = gtsrb_frames(photos, relate(photos))
    names = np.array([photos.paths[index].name for index in frames.images])
    stems, tracks = names.astype("U17"), names.astype("U11")
    assert len(set(stems)) == len(stems) == 1789 and len(set(frames.tracks)) == len(set(tracks))
    train, sets = split_by_track(frames, seed)
    seen, same, unseen = sets.values()
    assert set(seen) <= set(train) and set(same).isdisjoint(train)
    assert set(tracks[same]) <= set(tracks[train]) and set(tracks[unseen]).isdisjoint(tracks[train])
    mixes = [np.bincount(frames.class_ids[rows]).tolist() for rows in sets.values()]
    assert mixes[0] == mixes[1] == mixes[2] and sum(mixes[0]) > 250


def test_the_other_images_of_the_full_export_are_no_frames():
    root = traffic_signs_stand_in()
    before = inspect_photos(Source(root=str(root)))
    image = before.paths[0]
    for index, name in enumerate(["FisheyeCamera_1_00123", "000123", "road12", "00014_00003"]):
        copy = image.with_name(f"{name}_png.rf.0.jpg")
        copy.write_bytes(image.read_bytes() + bytes(index + 1))
        label = image.parents[1] / "labels" / f"{image.stem}.txt"
        shutil.copy(label, label.with_stem(copy.stem))
    after = inspect_photos(Source(root=str(root)))
    assert len(after) == len(before) + 4
    assert len(gtsrb_frames(after, relate(after)).images) == 4 * 20 * 6


def test_a_dataset_without_frames_is_named(tmp_path):
    photos = inspect_photos(Source(root=str(write_streets(tmp_path, 5))))
    with pytest.raises(VisionError, match="has no GTSRB frames"):
        gtsrb_frames(photos, relate(photos))


@pytest.mark.parametrize("place", [f"datasets/{HANDLE}", HANDLE.split("/")[1]])
def test_an_attached_dataset_is_found_only_on_kaggle(monkeypatch, tmp_path, place):
    monkeypatch.setattr(paths, "KAGGLE", tmp_path)
    (folder := tmp_path / "input" / place).mkdir(parents=True)
    assert attached_mapillary() is None
    monkeypatch.setenv("KAGGLE_KERNEL_RUN_TYPE", "Interactive")
    assert attached_mapillary() == folder


def test_the_signs_come_from_kagglehub_unless_offline(monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr(kagglehub, "dataset_download", lambda name: asked.append(name) or tmp_path)
    with pytest.raises(UnreachableError, match="VISION_OFFLINE"):
        kaggle.fetch_traffic_signs()
    monkeypatch.delenv("VISION_OFFLINE")
    assert kaggle.fetch_traffic_signs() == tmp_path / "car"
    assert asked == ["pkdarabi/cardetection/versions/5"]


@pytest.mark.parametrize("failure", [requests.ConnectionError, requests.HTTPError])
def test_only_an_unreachable_kaggle_allows_a_stand_in(monkeypatch, failure):
    def fail(_):
        raise failure

    monkeypatch.setattr(kagglehub, "dataset_download", fail)
    monkeypatch.delenv("VISION_OFFLINE")
    with pytest.raises(VisionError, match="save its folder `car`") as raised:
        kaggle.fetch_traffic_signs()
    assert isinstance(raised.value, UnreachableError) == (failure is requests.ConnectionError)
