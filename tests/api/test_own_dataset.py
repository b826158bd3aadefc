import json
import shutil

import pytest
import torch
from PIL import Image

from helpers import api
from helpers.api.evaluation import FIGURES
from helpers.boxes import to_cxcywh
from helpers.datasets.scenes import SHAPE_NAMES, shape_scenes
from helpers.errors import VisionError
from helpers.training.loop import Watcher
from tests.api.test_training import InterruptAt, weights
from tests.export_cases import CASES
from tests.photo_folders import numbered, snapshot, write_photos

QUICK = {"arch": "fast", "width": 0.125, "image_size": 48, "epochs": 2, "device": "cpu"}


def quick(watcher=None, **flags):
    return api.train(watcher or Watcher(), **QUICK | flags)


@pytest.fixture
def shapes_folder(tmp_path):
    """Held-out scenes as wide photos, which a letterbox has to shrink and pad."""
    scenes, root = shape_scenes(30, "test"), tmp_path / "shapes"
    root.mkdir()
    (root / "classes.txt").write_text("\n".join(SHAPE_NAMES))
    for index, pixels in enumerate(scenes.images):
        photo = Image.new("RGB", (336, 280), tuple(pixels[:, 0, 0].tolist()))
        photo.paste(Image.fromarray(pixels.permute(1, 2, 0).numpy()).resize((280, 280)))
        photo.save(root / f"{index}.png")
        truth = scenes.truth.in_image(index)
        shares = to_cxcywh(truth.boxes) * 2.5 / torch.tensor([336, 280, 336, 280])
        rows = torch.column_stack([truth.class_ids, shares]).tolist()
        (root / f"{index}.txt").write_text("\n".join(" ".join(map(str, row)) for row in rows))
    return root


def test_a_checkpoint_is_scored_on_a_folder_with_its_errors_drawn(trained_run, shapes_folder):
    report = api.evaluate(checkpoint=trained_run.best, root=shapes_folder)
    assert report["images"] == 30 and report["map50"] > 0.9 and report["best_f1"]["f1"] > 0.85
    for name in FIGURES:
        assert Image.open(f"{report['figures']}/{name}").width > 300
    (shapes_folder / "classes.txt").write_text("\n".join(reversed(SHAPE_NAMES)))
    with pytest.raises(VisionError, match=r"knows the classes circle.*has triangle"):
        api.evaluate(checkpoint=trained_run.best, root=shapes_folder)


def test_a_few_photos_are_memorised(shapes_folder):
    run = api.train(
        Watcher(), root=shapes_folder, arch="fast", width=0.5, image_size=128, overfit=4
    )
    assert (run.metrics["images"], run.metrics["map50"]) == (4, 1)


def test_a_made_split_is_saved_and_outlives_changes_to_the_folder(tmp_path):
    root = write_photos(tmp_path / "set", numbered(".", range(20)))
    before = snapshot(root)
    first, second = quick(root=root), quick(root=root, seed=3)
    lists = [(run.folder / "split/val.txt").read_text().splitlines() for run in (first, second)]
    assert lists[0] == lists[1] and len(lists[0]) == 4 and snapshot(root) == before

    moved = write_photos(root, numbered(".", range(20, 40))).rename(tmp_path / "moved")
    report = api.evaluate(checkpoint=first.best, root=moved, no_plots=True)
    assert (report["images"], report["map50"]) == (4, first.metrics["map50"])
    assert api.evaluate(checkpoint=first.best, root=moved, split="train")["images"] == 16
    reused = quick(root=moved, split_dir=first.folder / "split")
    assert reused.data.val.images.hashes.equal(first.data.val.images.hashes)
    with pytest.raises(VisionError, match="has no test split"):
        api.evaluate(checkpoint=first.best, root=moved, split="test")


def test_a_leaking_split_is_judged_by_the_rest(tmp_path):
    seeds = numbered("train", range(10)) | numbered("val", range(7, 12), "{}.jpg")
    run = quick(root=write_photos(tmp_path / "set", seeds | numbered("test", [0, 20, 21])))
    assert run.data.val.images.images.names == ["10.jpg", "11.jpg"]
    for report in (run.metrics, api.evaluate(checkpoint=run.best, no_plots=True)):
        assert (report["images"], report["as_given"]["images"]) == (2, 5)
        assert report["map50"] == run.history[run.metrics["epoch"] - 1]["map50"]
    test = api.evaluate(checkpoint=run.best, split="test", no_plots=True)
    assert (test["images"], test["training_images_left_out"]) == (2, 1)


def test_validating_on_the_training_folder_stops_and_the_advice_works(tmp_path):
    root = write_photos(tmp_path / "set", numbered("all", range(10)))
    (root / "data.yaml").write_text("train: images/all\nval: images/all\nnames: [a]")
    with pytest.raises(VisionError, match=r"no honest score.*--val-fraction 0\.2"):
        quick(root=root)
    run = quick(root=root, val_fraction=0.2)
    assert (len(run.data.train), run.metrics["images"]) == (8, 2) and "as_given" not in run.metrics
    assert api.evaluate(checkpoint=run.best, no_plots=True)["images"] == 2


def test_a_run_on_photos_resumes_exactly_unless_they_changed(tmp_path):
    root = write_photos(tmp_path / "set", numbered(".", range(20)))
    whole = quick(root=root, batch_size=8)
    with pytest.raises(KeyboardInterrupt):
        quick(InterruptAt(3), root=root, batch_size=8, output_dir=tmp_path / "cut")
    shutil.rmtree(tmp_path / "cache")
    resumed = api.train(Watcher(), resume=tmp_path / "cut", device="cpu")
    assert weights(resumed.folder / "last.pt").equal(weights(whole.folder / "last.pt"))
    write_photos(root, {name: 50 + n for name, n in numbered(".", range(8)).items()})
    with pytest.raises(VisionError, match="not those that"):
        api.train(resume=tmp_path / "cut", epochs=3)


@pytest.mark.parametrize("flip", [False, True])
def test_a_folder_is_mirrored_only_on_request(tmp_path, monkeypatch, flip):
    CASES["voc_clean"](tmp_path / "set")
    seen = set()
    monkeypatch.setattr("helpers.training.detection.augment", lambda *a: seen.add(a[2]) or a[:2])
    quick(root=tmp_path / "set", flip=flip)
    assert seen == {flip}


def test_fine_tuning_keeps_the_backbone_and_what_it_has_seen(trained_run, tmp_path):
    root = write_photos(tmp_path / "one", numbered("train", range(8)) | numbered("val", [8, 9]))
    flags = {"epochs": 1, "lr": 1e-9, "device": "cpu"}
    tuned = api.train(Watcher(), root=root, weights=trained_run.best, **flags)
    assert tuned.detector.spec.class_names == ("0",)
    old, new = (run.detector.backbone.parameters() for run in (trained_run, tuned))
    torch.testing.assert_close(list(old), list(new))

    other = write_photos(tmp_path / "two", numbered("train", [20, 21]) | numbered("val", [0, 30]))
    again = api.train(Watcher(), root=other, weights=tuned.best, **flags)
    assert (again.metrics["images"], again.metrics["as_given"]["images"]) == (1, 2)
    with pytest.raises(VisionError, match=r"--weights has --width 0\.5"):
        api.train(root=root, weights=trained_run.best, width=1)
    with pytest.raises(VisionError, match="holds --weights"):
        api.train(root=root, weights=tuned.best, output_dir=tuned.folder, overwrite=True)


def test_a_run_is_never_written_into_its_dataset(tmp_path):
    root = write_photos(tmp_path / "set", numbered(".", range(5)))
    with pytest.raises(VisionError, match="inside the dataset"):
        quick(root=root, output_dir=root / "run")
    assert not (root / "run").exists()


def test_saved_labels_read_back_and_are_never_replaced(trained_run, shapes_folder, tmp_path):
    Image.open(shapes_folder / "0.png").save(shapes_folder / "1.jpg")  # shares a stem with 1.png
    flags = {"checkpoint": trained_run.best, "images": shapes_folder, "save_labels": True}
    result = api.predict(output_dir=tmp_path / "out", no_draw=True, **flags)
    audit = api.audit(shapes_folder, labels_dir=tmp_path / "out/labels")
    images = json.loads(audit.json.read_text())["images"]
    read_back = {(image["path"], *map(round, box)) for image in images for box in image["boxes"]}
    assert len(images) == 31 and len(read_back) == len(result.detections) > 40
    for row in result.detections:
        wanted = pytest.approx([row["class_id"], *row["box"]], abs=0.51)
        assert any(row["image"] == path and box == wanted for path, *box in read_back)

    (tmp_path / "out/labels/0.txt").write_text("corrected")
    before = snapshot(tmp_path / "out")
    with pytest.raises(VisionError, match="not even --overwrite"):
        api.predict(output_dir=tmp_path / "out", overwrite=True, **flags)
    assert snapshot(tmp_path / "out") == before


def test_a_run_goes_beside_a_data_yaml_that_points_away_but_not_into_its_data(tmp_path):
    data = write_photos(tmp_path / "input", numbered("train", range(5)))
    (tmp_path / "work").mkdir()
    (settings := tmp_path / "work/data.yaml").write_text(
        f"path: {data}\ntrain: images/train\nnames: [a]"
    )
    assert quick(root=settings, output_dir=tmp_path / "work/run").best.is_file()
    with pytest.raises(VisionError, match="inside the dataset"):
        quick(root=settings, output_dir=data / "run")


def test_list_files_in_the_output_folder_are_safe(tmp_path):
    root = write_photos(tmp_path / "set", numbered(".", range(10)))
    lists = api.audit(root, write_split=tmp_path / "out/split").split_folder
    before = snapshot(lists)
    for flags in ({}, {"split_dir": lists, "val_fraction": 0.5, "overwrite": True}):
        with pytest.raises(VisionError, match="another --output-dir"):
            quick(root=root, output_dir=tmp_path / "out", **flags)
    quick(root=root, output_dir=tmp_path / "out", split_dir=lists)
    assert snapshot(lists) == before


def test_a_moved_dataset_keeps_its_grouping(tmp_path):
    seeds = {"train/anna1.png": 0, "train/ben1.png": 1, "val/anna2.png": 2, "val/cleo1.png": 3}
    run = quick(root=write_photos(tmp_path / "set", seeds), group_by="[a-z]+")
    moved = (tmp_path / "set").rename(tmp_path / "moved")
    assert api.evaluate(checkpoint=run.best, root=moved, no_plots=True)["images"] == 1


@pytest.mark.parametrize("is_reused", [False, True])
def test_a_replaced_run_takes_its_split_along_unless_the_new_one_uses_it(tmp_path, is_reused):
    root, folder = write_photos(tmp_path / "set", numbered(".", range(10))), tmp_path / "run"
    quick(root=root, output_dir=folder)
    data = {"root": root, "split_dir": folder / "split"} if is_reused else {"train_size": 8}
    quick(output_dir=folder, overwrite=True, **data)
    assert (folder / "split/train.txt").exists() == is_reused


def test_a_replaced_run_leaves_lists_that_it_did_not_make(tmp_path):
    quick(train_size=8, val_size=8, output_dir=tmp_path)
    (tmp_path / "split").mkdir()
    (tmp_path / "split/train.txt").write_text("mine")
    quick(train_size=8, val_size=8, output_dir=tmp_path, overwrite=True)
    assert (tmp_path / "split/train.txt").read_text() == "mine"
