import json
from pathlib import Path

import pytest
import torch

from helpers import api
from helpers.errors import VisionError
from helpers.inference.checkpoint import FORMAT_VERSION, load_checkpoint

CPU = torch.device("cpu")
STORED = [f"format_{version}" for version in range(1, FORMAT_VERSION + 1)]


class TouchesAFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("foreign", [torch.ones(3), {"model": {}}, torch.nn.Linear(1, 1)])
def test_somebody_elses_checkpoint(tmp_path, foreign):
    torch.save(foreign, tmp_path / "other.pt")
    with pytest.raises(VisionError, match=r"other\.pt is not a checkpoint written by"):
        load_checkpoint(tmp_path / "other.pt", CPU)


def test_opening_a_file_runs_none_of_its_code(tmp_path):
    torch.save(TouchesAFile(tmp_path / "ran"), tmp_path / "other.pt")
    with pytest.raises(VisionError):
        load_checkpoint(tmp_path / "other.pt", CPU)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("length", [0, 10, 5000, -10])
def test_a_cut_off_checkpoint(trained_run, tmp_path, length):
    (tmp_path / "cut.pt").write_bytes(trained_run.best.read_bytes()[:length])
    with pytest.raises(VisionError, match="cut off or damaged"):
        load_checkpoint(tmp_path / "cut.pt", CPU)


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 4}, "format 4"), ({"weights": {}}, "damaged")]
)
def test_a_newer_format_and_missing_parts(trained_run, tmp_path, change, message):
    torch.save(torch.load(trained_run.best, weights_only=True) | change, tmp_path / "odd.pt")
    with pytest.raises(VisionError, match=message):
        load_checkpoint(tmp_path / "odd.pt", CPU)


@pytest.mark.parametrize("name", STORED)
def test_a_stored_checkpoint_still_predicts_the_same(monkeypatch, name):
    monkeypatch.setenv("VISION_PRECISION", "float32")
    folder = Path(__file__).with_name(name)
    flags = {
        "images": folder.with_name("format_1") / "scene.png",
        "conf_threshold": 0.1,
        "device": "cpu",
    }
    found = api.predict(checkpoint=folder / "last.pt", **flags).detections
    rows = [[row["class_id"], row["score"], *row["box"]] for row in found]
    expected = json.loads((folder / "predictions.json").read_text())
    torch.testing.assert_close(rows, expected, atol=0.02, rtol=0)


@pytest.mark.parametrize("name", STORED)
def test_a_stored_run_is_scored_and_goes_on(tmp_path, name):
    last = Path(__file__).with_name(name) / "last.pt"
    saved = load_checkpoint(last, CPU)
    assert api.evaluate(checkpoint=last, no_plots=True)["images"] == saved.recipe["val_size"]
    run = api.train(resume=last, epochs=saved.epoch + 1, output_dir=tmp_path, device="cpu")
    assert run.history[:-1] == saved.trainer["history"]
