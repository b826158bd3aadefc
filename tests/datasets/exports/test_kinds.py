"""More of each kind than the sample cases hold."""

import json
import random
import shutil
import struct
import unicodedata
import zlib
from dataclasses import replace

import pytest
from pycocotools.coco import COCO

from helpers.datasets.exports.yolo_rows import parse_row
from helpers.datasets.photo_set import inspect_photos, load_photos, problems_text
from helpers.datasets.source import Source, source_values
from helpers.errors import VisionError
from helpers.options import TrainOptions
from tests.export_cases import CASES, NAMES, SCENES, draw, encode, voc_xml, write, write_pairs
from tests.photo_folders import ROW, numbered, picture, write_photos


def read(root, **flags):
    return inspect_photos(Source(**source_values(TrainOptions(root=root, **flags))))


def summary(photos):
    assert not photos.export.problems, problems_text(photos.export)
    rows = zip(photos.paths, photos.splits, strict=True)
    return {
        (path.stem, split): photos.truth.in_image(i).boxes.round().tolist()
        for i, (path, split) in enumerate(rows)
    }


RIGHT = {(s.stem, s.split): [list(box[1:]) for box in s.boxes] for s in SCENES}


@pytest.mark.parametrize(
    "row",
    [
        "1.0 .5 5e-1 2.5E-01 +0.5",
        "1\t0.5\t0.5\t0.25\t0.5\t",
        "1;0,5;0,5;0,25;0,5;",
        "1, 0,5, 0,5, 0,25, 0,5",
        "1 0.5,0.5,0.25,0.5",
        '"1","0.5","0.5","0.25","0.5"',
        "1\xa00,5\xa00,5\xa00,25\xa00,5",
        "1 0.5 0.5 0.25 0.5 17",
        "1 0.375 0.25 0.625 0.25 0.625 0.75 0.375 0.75 0.93",
    ],
)
def test_a_row_as_any_tool_writes_it(row):
    assert parse_row(row, 1, 3)[:5] == (1, 0.375, 0.25, 0.625, 0.75)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0 nan 0.5 0.2 0.2", "'nan' is not a number"),
        ("cat 0.5 0.5 0.2 0.2", "'cat' is not a number"),
        ("0.5 0.5 0.2 0.2 1", "no class 0.5"),
        ("-1 0.5 0.5 0.2 0.2", "no class -1"),
        ("0 50 50 20 20", "50 is not a share"),
        ("0 0,5 0,5 0,2", "has 4 in all"),
        ("0 0.5 0.5 0.2 0.2 1.57", "no confidence"),
        ("0 0.5 0.5 0.2 0.2 0.5 0.5 2", "kpt_shape"),
        ("0 0.5 0.5 0.2 0.2 0.5 0.5 2 0.4 0.4 2", "kpt_shape"),
    ],
)
def test_a_row_that_cannot_be_trusted(row, message):
    with pytest.raises(ValueError, match=message):
        parse_row(row, 1, 3)


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        ("{split}/photos", "{split}/darknet_out"),
        ("zip/My Set [v2]/Images/{split}", "zip/My Set [v2]/Labels/{split}"),
        ("obj_{split}_data", "obj_{split}_data"),
        ("images/{split}2017", "labels/{split}2017"),
        ("images/{split}", "labels"),
    ],
)
def test_other_layouts(tmp_path, images, labels):
    write_pairs(tmp_path, SCENES, images, labels)
    assert summary(read(tmp_path)) == RIGHT


def test_one_name_in_two_splits_keeps_its_own_labels(tmp_path):
    write_photos(
        tmp_path,
        {"train/1.png": 0, "test/1.png": 2, "test/9.png": 9} | numbered("train", range(3, 9)),
    )
    write_photos(tmp_path, {"val/1.png": 1}, "0 0.25 0.25 0.5 0.5")
    (tmp_path / "labels/test/1.txt").unlink()
    found = summary(read(tmp_path))
    boxes = [found["1", split] for split in ("train", "val", "test")]
    assert boxes == [[[16, 12, 48, 36]], [[0, 0, 32, 24]], []]


def test_any_file_name(tmp_path):
    names = ["a.b.c.JPG", "with space.jpeg", "images.png", "猫.webp", "classes.png", "é.bmp"]
    write_photos(tmp_path, dict(zip(names, range(6), strict=True)))
    (tmp_path / "labels/é.txt").rename(tmp_path / unicodedata.normalize("NFD", "labels/é.txt"))
    (tmp_path / "labels/a.b.c.txt").rename(tmp_path / "labels/a.b.c.JPG.txt")
    photos = read(tmp_path)
    assert len(summary(photos)) == len(photos.truth) == 6 and photos.export.class_names == ("0",)


def test_a_data_yaml_far_from_its_data_and_linked_folders(tmp_path):
    CASES["yolo_clean"](tmp_path / "elsewhere")
    settings = (tmp_path / "elsewhere/data.yaml").read_text()
    write(tmp_path / "config/mine.yaml", f"path: ../elsewhere\n{settings}")
    assert summary(read(tmp_path / "config/mine.yaml")) == RIGHT
    for name in ("images", "labels"):
        (tmp_path / "config" / name).symlink_to(tmp_path / "elsewhere" / name)
    (tmp_path / "elsewhere/images/loop").symlink_to(tmp_path / "elsewhere/images")
    (tmp_path / "config/mine.yaml").unlink()
    assert summary(read(tmp_path / "config")) == RIGHT


def test_a_copied_dataset_uses_its_own_files(tmp_path):
    CASES["yolo_clean"](old := tmp_path / "old")
    write(
        old / "data.yaml", f"train: {old}/images/train\nval: C:\\set\\images\\val\nnames: {NAMES}"
    )
    photos = read(shutil.copytree(old, tmp_path / "new"))
    assert len(summary(photos)) == 5 and all("new" in path.parts for path in photos.paths)


def test_names_stay_exactly_as_written(tmp_path):
    write_photos(tmp_path, {"a.png": 0})
    write(tmp_path / "data.yaml", "names: [no, 010, 1.10, null, 'a: b', 1e3, Straße]")
    assert read(tmp_path).export.class_names == (
        "no",
        "010",
        "1.10",
        "null",
        "a: b",
        "1e3",
        "Straße",
    )
    assert read(tmp_path, classes=["z", "y"]).export.class_names == ("z", "y")
    write(tmp_path / "mine.txt", "first class\r\nsecond\r\n")
    assert read(tmp_path, classes=tmp_path / "mine.txt").export.class_names == (
        "first class",
        "second",
    )


def test_two_sets_of_labels_need_a_choice(tmp_path):
    write_photos(tmp_path, {"a.png": 0})
    write(tmp_path / "annotations/a.txt", "0 0.25 0.25 0.5 0.5")
    assert "--labels-dir" in problems_text(read(tmp_path).export)
    assert summary(read(tmp_path, labels_dir="annotations")) == {("a", None): [[0, 0, 32, 24]]}


def test_half_labelled_starts_above_a_fifth(tmp_path):
    root = write_photos(tmp_path / "set", numbered("train", range(10)))
    for seed in range(3):
        assert len(load_photos(Source(root=str(root)), 32)) == 10
        (root / f"labels/train/photo{seed}.txt").unlink()
    with pytest.raises(VisionError, match=r"half-labelled: 3 of its 10.*--backgrounds"):
        load_photos(Source(root=str(root), skip_bad=True), 32)
    assert len(load_photos(Source(root=str(root), backgrounds=True), 32)) == 10


def test_every_problem_is_listed_at_once(tmp_path):
    write_photos(tmp_path, numbered("train", range(4)))
    write(
        tmp_path / "labels/train/photo0.txt", f"0 1 1\n{ROW}0 0.5 0.5 -0.2 0.2\n0 1.3 0.5 0.1 0.1"
    )
    write(tmp_path / "labels/train/photo1.txt", ROW.encode("utf-16"))
    write(tmp_path / "images/train/photo2.png", "<html>")
    text = problems_text(read(tmp_path).export)
    parts = [
        "5 problems",
        "0.txt, line 1",
        "line 3: a box has a negative",
        "line 4: a box lies out",
    ]
    assert all(part in text for part in [*parts, "1.txt: is not UTF-8", "2.png: cannot be read"])


def huge_png():
    header = b"IHDR" + struct.pack(">IIBBBBB", 30_000, 30_000, 8, 2, 0, 0, 0)
    chunks = [header, b"IDAT"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
MONSTERS = {
    "pixels": ("yolo", "images/train/alpha.jpg", huge_png, "250,000,000 pixels"),
    "boxes": ("yolo", "labels/train/alpha.txt", lambda: ROW * 20_001, "limit is 20,000"),
    "yaml size": ("yolo", "data.yaml", lambda: "#" * 2**21, "limit of 1 MB"),
    "yaml depth": ("yolo", "data.yaml", lambda: "names: " + "[" * 5000, "deeper than"),
    "yaml aliases": ("yolo", "data.yaml", lambda: ALIASES + "names: *a12", "not plain text"),
    "yaml twice": ("yolo", "data.yaml", lambda: "names:\n 0: a\n 0: b", "line 3"),
    "yaml gap": ("yolo", "data.yaml", lambda: "names: {1: a, 2: b, 3: c}", "count from 0"),
    "xml size": ("voc", "Annotations/alpha.xml", lambda: " " * 2**25, "limit of 16 MB"),
    "xml depth": ("voc", "Annotations/alpha.xml", lambda: "<a>" * 9000, "depth"),
    "xml entities": (
        "voc",
        "Annotations/alpha.xml",
        lambda: f'<!DOCTYPE a [<!ENTITY e0 "x">{ENTITIES}]><annotation>&e9;</annotation>',
        "entity",
    ),
}


@pytest.mark.parametrize("monster", MONSTERS)
def test_limits(tmp_path, monster):
    kind, name, content, message = MONSTERS[monster]
    CASES[f"{kind}_clean"](tmp_path)
    write(tmp_path / name, content())
    (error,) = read(tmp_path).export.errors()
    assert error.file == tmp_path / name and message in str(error)


def test_voc_parts_floats_and_a_list_with_only_trainval(tmp_path):
    def box(*corners):
        sides = zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True)
        return "<bndbox>" + "".join(f"<{k}> {v} </{k}>" for k, v in sides) + "</bndbox>"

    write(tmp_path / "JPEGImages/a b.jpg", encode(picture(0)))
    person = f"<part><name>hand</name>{box(1, 1, 5, 5)}</part><name>person</name>"
    xml = f"<annotation><object>{person}{box(11.5, '3,5', 40, 99)}</object></annotation>"
    write(tmp_path / "Annotations/a b.xml", xml)
    write(tmp_path / "SegmentationClass/a b.png", encode(picture(0), "PNG"))
    write(tmp_path / "ImageSets/Main/trainval.txt", "a b\n")
    photos = read(tmp_path)
    assert (photos.export.class_names, photos.splits) == (("person",), ["train"])
    assert photos.truth.boxes.tolist() == [[10.5, 2.5, 40, 48]]


def write_coco(root, images, annotations):
    for split in ("train", "val", "test"):
        scenes = [scene for scene in SCENES if scene.split == split]
        ids = [7, 20, 90] if split != "val" else [3, 2, 1]
        content = {"categories": [{"id": i, "name": n} for i, n in zip(ids, NAMES, strict=True)]}
        content |= {"images": [], "annotations": []}
        for number, scene in enumerate(scenes):
            write(root / images.format(split) / f"{number}.jpg", encode(draw(scene)))
            size = dict(zip(("width", "height"), scene.size, strict=True))
            content["images"].append({"id": number, "file_name": f"D:\\x\\{number}.jpg", **size})
            for class_id, x1, y1, x2, y2 in scene.boxes:
                row = {"id": len(content["annotations"]), "image_id": number, "area": 77}
                row |= {"category_id": ids[class_id], "bbox": [x1, y1, x2 - x1, y2 - y1]}
                content["annotations"].append(row | {"iscrowd": int(class_id == 2)})
        write(root / annotations.format(split), json.dumps(content))


@pytest.mark.parametrize(
    ("images", "annotations"),
    [("{}2017", "annotations/instances_{}2017.json"), ("{}", "{}/_annotations.coco.json")],
)
def test_coco_agrees_with_pycocotools(tmp_path, images, annotations):
    write_coco(tmp_path, images, annotations)
    photos = read(tmp_path)
    assert photos.export.format == "coco" and len(summary(photos)) == 6
    for index, (path, split) in enumerate(zip(photos.paths, photos.splits, strict=True)):
        reference, truth = COCO(tmp_path / annotations.format(split)), photos.truth.in_image(index)
        rows = reference.imgToAnns[int(path.stem)]
        names = [photos.export.class_names[class_id] for class_id in truth.class_ids]
        assert names == [reference.cats[row["category_id"]]["name"] for row in rows]
        boxes = [[x, y, x + w, y + h] for x, y, w, h in (row["bbox"] for row in rows)]
        assert truth.boxes.tolist() == boxes and (truth.areas == 77).all()
        assert truth.crowd.tolist() == [row["iscrowd"] for row in rows]
    assert read(tmp_path / annotations.format("val")).splits in (["val"], [None])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"category_id": 7', '"category_id": 8', "annotation 1: no class has the id 8"),
        ("[10, 12, 40, 32]", "[10, 12, 40]", "annotation 1: its bbox is not four"),
        ("[10, 12, 40, 32]", "[0.1, 0.1, -4, 3]", "negative width"),
        ("3.jpg", "9.jpg", "there is no image"),
        ('"width": 128', '"width": 256', "is 256 x 96, but it is 128 x 96"),
        ('"categories"', '"kinds"', "'categories' is missing"),
        ('"images": [', '"images": [[', "is not valid JSON"),
    ],
)
def test_broken_coco(tmp_path, old, new, message):
    write_coco(tmp_path, "{}", "{}.json")
    write(tmp_path / "train.json", (tmp_path / "train.json").read_text().replace(old, new, 1))
    (error,) = read(tmp_path).export.errors()
    assert error.file.name == "train.json" and message in error.message


@pytest.mark.parametrize(
    "name", ["yolo_list_files", "yolo_cvat_darknet", "yolo_mapillary_kaggle", "voc_clean", "coco"]
)
def test_damaged_bytes_give_a_result_or_a_message(tmp_path, name):
    write_coco(tmp_path, "{}", "{}.json") if name == "coco" else CASES[name](tmp_path)
    files, chance, outcomes = (
        sorted(filter(lambda p: p.is_file(), tmp_path.rglob("*"))),
        random.Random(0),
        set(),
    )
    for _ in range(60):
        file = chance.choice(files)
        whole = file.read_bytes()
        start = chance.randrange(len(whole))
        noise = bytes(chance.choices(b'\0\xff\n:,[{"<-9e./\\', k=chance.randrange(4)))
        file.write_bytes(whole[:start] + noise + whole[start + chance.choice([0, 1, 9, 9999]) :])
        photos = read(tmp_path)
        outcomes.add(bool(photos.export.problems))
        assert (photos.truth.areas > 0).all() and photos.truth.boxes.isfinite().all()
        file.write_bytes(whole)
    assert outcomes == {True, False}


def test_a_folder_that_is_no_dataset_says_what_it_holds(tmp_path):
    write(tmp_path / "a.jpg", encode(picture(0)))
    write(tmp_path / "labels.csv", "a.jpg,1,2,3,4")
    assert "holds 1 .jpg, 1 .csv files, but no labels" in problems_text(read(tmp_path).export)


@pytest.mark.parametrize(
    ("images", "labels"), [("{}_images", "{}_labels"), ("{}Images", "{}Labels"), ("{}set", "{}set")]
)
def test_role_and_split_in_one_folder_name_with_repeating_stems(tmp_path, images, labels):
    for seed, split in enumerate(["Train", "Val", "Test"]):
        write(tmp_path / images.format(split) / "1.jpg", encode(picture(seed)))
        write(tmp_path / labels.format(split) / "1.txt", ROW * (seed + 1))
    assert summary(read(tmp_path)) == {
        ("1", s): [[16, 12, 48, 36]] for s in ("train", "val", "test")
    }


def test_a_label_that_cannot_be_placed_makes_no_background(tmp_path):
    write_photos(tmp_path, numbered("a", range(9)) | {"b/photo0.png": 9})
    (tmp_path / "labels/b").rename(tmp_path / "labels/other")
    assert "but there is labels/other/photo0.txt" in problems_text(read(tmp_path).export)


def test_one_coco_file_over_split_folders(tmp_path):
    write_photos(tmp_path, {"train/a.png": 0, "test/b.png": 1}, row="")
    images = [{"id": i, "file_name": name} for i, name in enumerate(["train/a.png", "test/b.png"])]
    rows = [{"image_id": 0, "category_id": 1, "segmentation": [[1, 2, 9, 2, 5, 8]]}]
    content = {"images": images, "annotations": rows, "categories": [{"id": 1, "name": "x"}]}
    write(tmp_path / "all.json", json.dumps(content))
    assert summary(read(tmp_path / "all.json")) == {
        ("a", "train"): [[1, 2, 9, 8]],
        ("b", "test"): [],
    }


def test_voc_with_converted_labels_beside_it_keeps_its_splits_and_names(tmp_path):
    CASES["voc_clean"](tmp_path)
    write_pairs(tmp_path, SCENES, "JPEGImages", "labels")
    photos = read(tmp_path)
    assert summary(photos) == RIGHT and list(photos.export.class_names) == NAMES


def test_voc_lists_that_name_folders(tmp_path):
    for camera, scene, split in zip("ab", SCENES, ["train", "val"], strict=False):
        write(tmp_path / f"JPEGImages/{camera}/1.jpg", encode(draw(scene)))
        write(tmp_path / f"Annotations/{camera}/1.xml", voc_xml(scene))
        write(tmp_path / f"ImageSets/Main/{split}.txt", f"{camera}/1\n")
    photos = read(tmp_path)
    assert (photos.splits, photos.sizes) == (["train", "val"], [(128, 96), (80, 120)])


def test_a_null_split_a_secret_test_set_and_our_own_predictions_are_no_data(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(write_photos(tmp_path / "home", {"private.png": 9})))
    root = write_photos(tmp_path / "set", numbered("train", [0, 1]) | numbered("test", [2, 3]))
    shutil.rmtree(root / "labels/test")
    write(write_photos(root / "runs/predict-1", {"drawn.png": 5}) / "detections.json", "[]")
    assert [split for _, split in summary(read(root))] == ["train"] * 2
    write(root / "data.yaml", "path: ~\ntrain: images/train\nval: ~\ntest: images/test\nnames: [a]")
    assert [split for _, split in summary(read(root))] == ["train"] * 2


def test_a_photo_called_train_and_labels_one_folder_up(tmp_path):
    write_pairs(tmp_path / "flat", [replace(SCENES[0], stem="train")], ".", ".")
    assert len(summary(read(tmp_path / "flat"))) == 1
    root = write_photos(tmp_path / "set", {"a.png": 0})
    assert len(read(root / "images", labels_dir="../labels").truth) == 1
