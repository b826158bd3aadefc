import random

import numpy as np
import pytest
import torch
from PIL import Image

from benchmarks.planted_leaks import planted_leak_rates
from helpers.audit import examine
from helpers.datasets.duplicates import find_copies, thumbnail
from helpers.datasets.recordings import find_recordings
from helpers.datasets.source import Source
from helpers.datasets.splitting import choose_splits, clean_split
from helpers.errors import VisionError
from tests.export_cases import CASES
from tests.photo_folders import numbered, picture, write_photos


def findings_of(root, **flags):
    return examine(Source(root=str(root), **flags))


def test_a_copy_and_a_mirror_image(tmp_path):
    CASES["yolo_leaky_splits"](tmp_path)
    findings = findings_of(tmp_path)
    stems = [path.name.split("_")[0] for path in findings.photos.paths]
    found = {(stems[image], stems[matches[0]], why) for image, matches, why in findings.leaks}
    assert found == {("golf", "alpha", "identical file"), ("bravo", "bravo", "same picture")}


def test_the_published_leaks_of_the_traffic_signs(real_data):
    findings = findings_of(real_data("traffic-signs"))
    counts = findings.leak_counts()
    for reason, expected in {"identical file": [33, 20], "same recording": [328, 205]}.items():
        assert [counts[split, "train", reason] for split in ("val", "test")] == expected

    parts = clean_split(findings.photos, findings.relations, None)
    assert torch.cat(list(parts.values())).sort().values.equal(torch.arange(2646))
    assert [len(part) for part in parts.values()] == pytest.approx([1848, 466, 332], rel=0.1)
    names = [[findings.photos.paths[index].name for index in part] for part in parts.values()]
    tracks = [{name[:11] for name in part if name[0] == "0"} for part in names]
    assert sum(map(len, tracks)) == len(set.union(*tracks))


@pytest.mark.parametrize("name", ["bccd", "voc100"])
def test_planted_leaks_in_real_photos(real_data, tmp_path, name):
    photos = sorted(real_data(name).rglob("*.jpg"))[-100:]  # early in BCCD lies a true duplicate
    found, false_alarms = planted_leak_rates(photos, tmp_path)
    assert min(found.values()) >= 0.95 and false_alarms <= 0.01


def thumbnails(images):
    return torch.from_numpy(np.stack([thumbnail(image) for image in images]))


def test_blanks_and_one_scene_with_other_objects_are_no_copies():
    scenes = [picture(0, (320, 240)) for _ in range(2)]
    for scene, left in zip(scenes, (30, 200), strict=True):
        scene.paste("white", (left, 100, left + 30, 130))
    blanks = [Image.new("RGB", (50, 50), colour) for colour in ("red", "grey")]
    assert find_copies(thumbnails(scenes + blanks)) == []


def test_many_copies_are_all_joined_by_few_pairs():
    pairs = find_copies(thumbnails([picture(0)] * 600))
    assert {later for later, _ in pairs} == set(range(1, 600)) and len(pairs) <= 4 * 600


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [
        ("00001_00002_00003.png", "00001_00002_00029_png.rf.0a1b.jpg", "00001_00003_00003.png"),
        (
            "street_mp4-12_jpg.rf.ab.jpg",
            "street_mp4-900_jpg.rf.cd.jpg",
            "park_mp4-12_jpg.rf.ef.jpg",
        ),
        ("video1_0001.jpg", "video1_0500.jpg", "video2_0001.jpg"),
        ("train/cam_frame7.jpg", "val/cam_frame8.jpg", "train/door_frame7.jpg"),
        ("train/a/frame_1.jpg", "val/a/frame_2.jpg", "val/b/frame_3.jpg"),
        ("train/frame_1.jpg", "train/frame_2.jpg", "val/frame_1.jpg"),
    ],
)
def test_frames_of_one_recording(first, same, other):
    recordings = find_recordings([first, same, other])
    assert None not in recordings and recordings[0] == recordings[1] != recordings[2]


@pytest.mark.parametrize(
    "stem",
    [
        *(
            "BloodImage_00012",
            "IMG_0042",
            "2007_000027",
            "000123",
            "road123_png.rf.ab12",
            "track_12",
        ),
        *("IMG_20230105_123456", "IMG_20230105_123456_1", "2023-01-05_12-30-45", "DSC_0001_2"),
        *(
            "COCO_train2014_000000000009",
            "image (3)",
            "davids_photo_3",
            "paper_clip_001",
            "wireframe_7",
        ),
    ],
)
def test_plain_numbered_names_are_no_recording(stem):
    assert find_recordings([f"{stem}.jpg"]) == [None]


def test_group_by():
    names = ["a/anna_1.jpg", "a/anna_2.jpg", "b/ben_1.jpg", "b/3.jpg"]
    assert find_recordings(names, r"^([a-z]+)_\d") == ["anna", "anna", "ben", None]
    assert find_recordings(names, r"^\w+/") == ["a/", "a/", "b/", "b/"]
    assert find_recordings(["clip1_1.jpg"], "off") == [None]
    for pattern, message in (("(", "not a regular expression"), ("zebra", "matches no image")):
        with pytest.raises(VisionError, match=message):
            find_recordings(names, pattern)


@pytest.mark.parametrize("seed", range(4))
def test_a_made_split_keeps_copies_and_recordings_together(tmp_path, seed):
    chance = random.Random(seed)
    seeds = {f"clip{n % 9}_{n}.png": n for n in range(40)} | numbered(".", range(40, 80))
    seeds |= {f"copy{n}.jpg": chance.randrange(80) for n in range(15)}
    findings = findings_of(write_photos(tmp_path, seeds))
    splits = choose_splits(findings.photos, findings.relations, 0.25, None)
    names = [[findings.photos.paths[i].name for i in part] for part in (splits.train, splits.val)]
    pictures = [{seeds.get(name, seeds.get(f"./{name}")) for name in part} for part in names]
    clips = [{name[:5] for name in part if name.startswith("clip")} for part in names]
    assert not pictures[0] & pictures[1] and not clips[0] & clips[1]
    assert sum(map(len, names)) == 95 and len(names[1]) == pytest.approx(24, abs=3)


def test_a_rare_class_reaches_training_and_validation(tmp_path):
    write_photos(tmp_path, numbered(".", range(40)))
    write_photos(tmp_path, numbered(".", range(40, 44)), "1 0.5 0.5 0.2 0.2")
    write_photos(tmp_path, numbered(".", [44]), "2 0.5 0.5 0.2 0.2")
    findings = findings_of(tmp_path)
    val = choose_splits(findings.photos, findings.relations, None, None).val
    assert findings.photos.truth.class_ids[val].bincount(minlength=3).tolist() == [8, 1, 0]


def test_one_recording_cannot_be_split(tmp_path):
    findings = findings_of(write_photos(tmp_path, numbered(".", range(6), "frame_{}.png")))
    with pytest.raises(VisionError, match=r"one recording.*--group-by"):
        choose_splits(findings.photos, findings.relations, None, None)
