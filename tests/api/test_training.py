import json

import pytest
import torch

from helpers import api
from helpers.api.run_files import RUN_FILES, best_epoch
from helpers.datasets.stand_ins import mnist_stand_in
from helpers.errors import VisionError
from helpers.training.detection import DetectionTask
from helpers.training.loop import Watcher


class InterruptAt(Watcher):
    def __init__(self, step):
        self.step = step

    def stepped(self, step, total_steps):
        if step == self.step:
            raise KeyboardInterrupt


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def weights(path):
    return torch.cat([t.flatten() for t in torch.load(path, weights_only=True)["weights"].values()])


def test_a_run_learns_and_writes_its_files(trained_run):
    assert set(contents(trained_run.folder)) == set(RUN_FILES)
    metrics = json.loads((trained_run.folder / "best_metrics.json").read_text())
    history = json.loads((trained_run.folder / "history.json").read_text())
    assert metrics["map50"] == history[metrics["epoch"] - 1]["map50"] > 0.9
    assert 0.4 < metrics["map50_95"] < metrics["map50"]
    assert list(metrics["per_class_ap"]) == ["circle", "square", "triangle"]
    described = {"split": "val", "protocol": "voc", "images": 100, "iou_thresholds": [0.5]}
    assert metrics.items() >= (described | {"conf_threshold": 0.001, "nms_iou": 0.45}).items()
    for row in history:
        terms = [row[f"{name}_loss"] for name in ("box", "object", "no_object", "class")]
        assert row["loss"] == pytest.approx(sum(terms))


def test_a_hair_of_map50_does_not_outweigh_much_tighter_boxes():
    figures = [(0.5, 0.2), (1.0, 0.6), (0.999, 0.8), (0.9, 0.8)]
    history = [{"epoch": n, "map50": a, "map50_95": b} for n, (a, b) in enumerate(figures, 1)]
    assert best_epoch(history) == 3


@pytest.mark.parametrize(
    "flags",
    [{}, {"arch": "small", "width": 0.25, "num_boxes": 1}, {"num_boxes": 3, "grid_size": 10}],
    ids=str,
)
def test_four_images_are_memorised(flags):
    run = api.train(Watcher(), overfit=4, **flags)
    assert (run.metrics["split"], run.metrics["images"], run.metrics["map50"]) == ("train", 4, 1)
    assert run.history[-1]["loss"] < 0.02


@pytest.mark.parametrize("step", [2, 5, 9], ids=["first epoch", "second epoch", "last step"])
def test_a_resumed_run_equals_one_never_interrupted(tiny, tmp_path, step):
    flags = tiny | {"epochs": 3, "dropout": 0.3, "seed": 5}
    whole = api.train(Watcher(), **flags)
    with pytest.raises(KeyboardInterrupt, match="--resume"):
        api.train(InterruptAt(step), output_dir=tmp_path / "cut", **flags)
    torch.manual_seed(99)
    resumed = api.train(Watcher(), resume=tmp_path / "cut/last.pt", device="cpu")
    assert resumed.history == whole.history and resumed.metrics == whole.metrics
    for name in ("last.pt", "best.pt"):
        assert weights(resumed.folder / name).equal(weights(whole.folder / name))


def test_the_seed_matters_and_each_run_gets_a_new_folder(tiny):
    first, second = (api.train(Watcher(), seed=seed, **tiny) for seed in (0, 1))
    assert (first.folder.name, second.folder.name) == ("train-1", "train-2")
    assert first.history != second.history


def test_a_run_extended_elsewhere_brings_its_best_epoch_and_leaves_the_original(
    tiny, tmp_path, monkeypatch
):
    scores = iter([0.9, 0.1, 0.2])
    monkeypatch.setattr(DetectionTask, "validate", lambda _: {"map50": next(scores), "map50_95": 0})
    run = api.train(Watcher(), **tiny)
    before = contents(run.folder)
    longer = api.train(Watcher(), resume=run.folder, epochs=3, output_dir=tmp_path / "longer")
    assert longer.history[:2] == run.history and len(longer.history) == 3
    assert longer.metrics["epoch"] == 1 and weights(longer.best).equal(weights(run.best))
    assert contents(run.folder) == before


@pytest.mark.parametrize(
    ("file", "flags", "message"),
    [
        ("best.pt", {}, "Resume from the run's last.pt"),
        ("last.pt", {"lr": 0.5}, "cannot change that to 0.5"),
        ("last.pt", {"epochs": 1}, "less than the 5 done"),
    ],
)
def test_a_resume_that_cannot_be_exact_is_refused(trained_run, file, flags, message):
    before = contents(trained_run.folder)
    with pytest.raises(VisionError, match=message):
        api.train(resume=trained_run.folder / file, **flags)
    assert contents(trained_run.folder) == before


def test_a_run_is_replaced_only_when_asked_and_only_by_one_that_can_start(tiny, tmp_path):
    flags = tiny | {"output_dir": tmp_path / "mine"}
    folder = api.train(Watcher(), **flags).folder
    (folder / "notes.txt").write_text("keep")
    before = contents(folder)
    for change in (
        {},
        {"overwrite": True, "image_size": 50},
        {"overwrite": True, "dataset": "mnist"},
    ):
        with pytest.raises(VisionError):
            api.train(**flags | change)
        assert contents(folder) == before
    api.train(Watcher(), overwrite=True, seed=1, **flags)
    assert contents(folder)["last.pt"] != before["last.pt"]
    assert contents(folder)["notes.txt"] == b"keep"


@pytest.mark.parametrize(
    ("flags", "flips"),
    [({}, {True}), ({"no_augment": True}, set())]
    + [({"dataset": "mnist", "flip": flip}, {flip}) for flip in (False, True)],
)
def test_flips_belong_to_the_dataset(tiny, monkeypatch, flags, flips):
    seen = set()

    def spy(images, truth, flip):
        seen.add(flip)
        return images, truth

    monkeypatch.setattr("helpers.training.detection.augment", spy)
    api.train(Watcher(), root=mnist_stand_in(), **tiny | {"dataset": "shapes"} | flags)
    assert seen == flips


def test_a_refused_resume_leaves_the_folder_that_it_would_have_replaced(tiny, monkeypatch):
    scores = iter([0.9, 0.1] * 2)
    monkeypatch.setattr(DetectionTask, "validate", lambda _: {"map50": next(scores), "map50_95": 0})
    source, target = (api.train(Watcher(), **tiny) for _ in range(2))
    source.best.unlink()
    before = contents(target.folder)
    with pytest.raises(VisionError, match="Put it beside"):
        api.train(resume=source.folder, output_dir=target.folder, overwrite=True)
    assert contents(target.folder) == before
