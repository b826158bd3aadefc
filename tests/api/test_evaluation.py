import json
from dataclasses import replace

import pytest
import torch

from helpers import api
from helpers.datasets.scenes import shape_scenes
from helpers.datasets.stand_ins import mnist_stand_in
from helpers.errors import VisionError
from helpers.inference.checkpoint import load_checkpoint
from helpers.training.detection import DetectionTask
from helpers.yolov1 import encode

CPU = torch.device("cpu")


def test_the_default_repeats_the_runs_own_validation(trained_run):
    report = api.evaluate(checkpoint=trained_run.best, device="cpu")
    for key in ("split", "images", "map50", "per_class_ap"):
        assert report[key] == trained_run.metrics[key]


def test_a_coco_report_on_test_scenes(trained_run, tmp_path):
    for _ in range(2):  # an earlier report may be replaced
        flags = {"split": "test", "protocol": "coco", "report": tmp_path / "new/report.json"}
        report = api.evaluate(checkpoint=trained_run.best, **flags)
    assert json.loads(flags["report"].read_text()) == report
    assert (report["split"], report["images"], len(report["stats"])) == ("test", 1000, 12)
    assert report["map50"] > 0.9


def test_a_report_never_replaces_another_kind_of_file(trained_run):
    for name in ("best.pt", "history.json"):
        with pytest.raises(VisionError, match="is not a report"):
            api.evaluate(checkpoint=trained_run.best, report=trained_run.folder / name)


def test_training_images_are_scored_only_on_request(trained_run, tmp_path):
    saved = load_checkpoint(trained_run.best, CPU)
    replace(saved, training_hashes=shape_scenes(30, "val").hashes).save(tmp_path / "leaky.pt")
    report = api.evaluate(checkpoint=tmp_path / "leaky.pt")
    assert (report["images"], report["training_images_left_out"]) == (70, 30)
    with pytest.raises(VisionError, match="trained on every one"):
        api.evaluate(checkpoint=tmp_path / "leaky.pt", val_size=30)
    assert api.evaluate(checkpoint=trained_run.best, split="train")["images"] == 1500


def test_other_classes_are_an_error(trained_run):
    with pytest.raises(VisionError, match="knows the classes circle"):
        api.evaluate(checkpoint=trained_run.best, dataset="mnist", root=mnist_stand_in())


def test_objects_that_the_grid_loses_count_as_missed(trained_run, monkeypatch):
    scenes, grid = shape_scenes(60, crowded=True), trained_run.detector.grid
    targets = encode(scenes.truth, grid, len(scenes))
    monkeypatch.setattr("helpers.inference.detect.raw_output", lambda *_: targets.as_output(grid))
    ceiling = float(targets.has_object.sum()) / len(scenes.truth)
    score = DetectionTask(trained_run.detector, scenes, scenes).validate()["map50"]
    assert score < 1 and score == pytest.approx(ceiling, abs=0.005)
