import json

import numpy as np
import pytest

from helpers import api
from helpers.cli import main
from helpers.datasets.photo_set import inspect_photos, load_photos
from helpers.datasets.source import Source
from helpers.errors import VisionError
from tests.export_cases import CASES
from tests.photo_folders import snapshot

BROKEN = [name for name in CASES if "_error_" in name]
SKIPPABLE = ["pixel_coordinates", "unknown_class", "short_row", "truncated_jpeg", "shared_stem"]
SKIPPABLE = [f"yolo_error_{name}" for name in SKIPPABLE] + [n for n in BROKEN if "voc" in n]


@pytest.mark.parametrize("name", [name for name in CASES if name not in BROKEN])
def test_an_ordinary_export_gives_its_boxes_and_pixels(name, tmp_path):
    expected = CASES[name](root := tmp_path / "set")
    before = snapshot(root)
    photos = load_photos(Source(root=str(root)), side=128)
    assert photos.export.format == name.split("_")[0]
    assert list(photos.export.class_names) == (expected["classes"] or ["0", "1", "2"])
    assert sorted(path.stem for path in photos.paths) == sorted(expected["images"])
    images = photos.letterboxed()
    for index, path in enumerate(photos.paths):
        wanted, truth = expected["images"][path.stem], photos.truth.in_image(index)
        assert (photos.splits[index], photos.sizes[index]) == (wanted["split"], wanted["size"])
        rows = np.column_stack([truth.class_ids, truth.boxes]).round(2)
        assert sorted(map(tuple, rows.tolist())) == sorted(wanted["boxes"])
        # The bright pixels that a network gets are where its boxes say.
        is_bright, is_boxed = images.images[index].float().mean(0) > 115, np.zeros((128, 128), bool)
        for x1, y1, x2, y2 in images.truth.in_image(index).boxes.round().int().tolist():
            assert is_bright[y1:y2, x1:x2].float().mean() > 0.45
            is_boxed[max(0, y1 - 1) : y2 + 1, max(0, x1 - 1) : x2 + 1] = True
        assert not is_bright[~is_boxed].any()
    assert snapshot(root) == before


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_export_stops_training_and_fails_the_audit(name, tmp_path, capsys):
    expected = CASES[name](root := tmp_path / "set")
    with pytest.raises(VisionError) as stop:
        api.train(root=root)
    assert not (tmp_path / "runs").exists()
    assert main(["audit", str(root), "--json", str(tmp_path / "audit.json")]) == 2
    problems = json.dumps(json.loads((tmp_path / "audit.json").read_text())["problems"])
    for text in (str(stop.value), capsys.readouterr().out, problems):
        text = text.replace(str(root), "")
        assert all(mention in text for mention in expected["error_mentions"]), text


@pytest.mark.parametrize("name", BROKEN)
def test_skip_bad_leaves_out_bad_images_and_gets_round_nothing_else(name, tmp_path):
    CASES[name](root := tmp_path / "set")
    source = Source(root=str(root), skip_bad=True)
    if name in SKIPPABLE:
        photos = load_photos(source, 32)
        counts = {path.stem: len(photos.truth.in_image(i)) for i, path in enumerate(photos.paths)}
        assert counts == {"alpha": 2, "charlie": 2, "delta": 1, "echo": 3, "foxtrot": 2}
    else:
        with pytest.raises(VisionError):
            load_photos(source, 32)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("yolo_clean", {}),
        ("yolo_duplicate_rows", {"duplicate boxes were dropped": 12}),
        ("yolo_boxes_past_edge", {"boxes were clipped to their image": 2}),
        (
            "yolo_backgrounds",
            {
                "label files without an image were left out": 1,
                "images without a label file are backgrounds": 1,
            },
        ),
    ],
)
def test_repairs_are_counted(name, counts, tmp_path):
    CASES[name](tmp_path)
    assert inspect_photos(Source(root=str(tmp_path))).export.note_counts() == counts


def test_difficult_is_only_what_says_so(tmp_path):
    CASES["voc_difficult_variants"](tmp_path)
    truth = inspect_photos(Source(root=str(tmp_path))).truth
    assert truth.difficult.equal(truth.class_ids == 2)


@pytest.mark.parametrize(
    ("name", "splits", "boxes", "classes", "difficult", "dropped"),
    [
        ("traffic-signs", [1848, 466, 332], 2777, 15, 0, 0),
        ("bccd", [205, 87, 72], 4886, 3, 0, 2),
        ("voc100", [80, 20, 0], 273, 20, 38, 0),
    ],
)
def test_public_datasets_open_as_they_are(
    real_data, name, splits, boxes, classes, difficult, dropped
):
    photos = inspect_photos(Source(root=str(real_data(name))))
    assert not photos.export.problems and not photos.export.can_mirror
    assert [photos.splits.count(split) for split in ("train", "val", "test")] == splits
    assert (len(photos.truth), len(photos.export.class_names)) == (boxes, classes)
    assert photos.truth.difficult.sum() == difficult
    assert sum(photos.export.note_counts().values()) == dropped
