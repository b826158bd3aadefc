import numpy as np
import pytest
import torch

from helpers import api
from helpers.api import exporting
from helpers.datasets.scenes import shape_scenes
from helpers.errors import VisionError
from helpers.training.loop import Watcher
from tests.photo_folders import picture


@pytest.fixture(scope="module")
def yolo11_run(tmp_path_factory):
    flags = {"image_size": 64, "train_size": 640, "val_size": 100, "epochs": 5, "device": "cpu"}
    return api.train(Watcher(), arch="yolo11n", output_dir=tmp_path_factory.mktemp("run"), **flags)


@pytest.fixture(scope="module", params=["yolo11_run", "trained_run"])
def exported(request, tmp_path_factory):
    run = request.getfixturevalue(request.param)
    return run, api.export(checkpoint=run.best, output=tmp_path_factory.mktemp("x") / "a.onnx").path


def test_yolo11_learns_shapes(yolo11_run):
    assert yolo11_run.metrics["map50"] > 0.8 and yolo11_run.metrics["nms_iou"] == 0.7
    assert {"box_loss", "class_loss", "dfl_loss"} < set(yolo11_run.history[0])


def test_onnx_runtime_opens_it_and_agrees(exported, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    session = pytest.importorskip("onnxruntime").InferenceSession(exported[1])
    detector = exported[0].detector
    images = shape_scenes(5, "test", detector.spec.image_size).images / 255
    (found,) = session.run(None, {"images": np.ascontiguousarray(images)})
    expected = detector.predictions(detector(images)).detach()
    torch.testing.assert_close(torch.from_numpy(found), expected, atol=2e-3, rtol=1e-4)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("auto", 0.02)])
def test_it_scores_as_its_checkpoint_does(exported, monkeypatch, precision, tolerance):
    monkeypatch.setenv("VISION_PRECISION", precision)
    flags = {"no_plots": True, "protocol": "coco", "device": "cpu"}
    before, after = (
        api.evaluate(checkpoint=path, **flags) for path in (exported[0].best, exported[1])
    )
    assert after["images"] == 100
    assert after["stats"][:3] == pytest.approx(before["stats"][:3], abs=tolerance)


@pytest.mark.parametrize("size", [(500, 120), (33, 47), (1, 900)])
def test_a_photo_of_any_size_gives_the_same_boxes(exported, monkeypatch, tmp_path, size):
    monkeypatch.setenv("VISION_PRECISION", "float32")
    picture(0, size).save(path := tmp_path / "a.png")
    run, file = exported
    before, after = (api.Predictor(each, "cpu")(path, 0.002)[:3] for each in (run.best, file))
    torch.testing.assert_close(after.boxes, before.boxes, atol=0.05, rtol=0)
    rows = api.predict(checkpoint=file, images=path, conf_threshold=0.002).detections[:3]
    assert [row["score"] for row in rows] == pytest.approx(after.scores.tolist(), abs=1e-4)


def test_the_file_names_no_source_code_and_is_not_replaced_unasked(exported):
    run, path = exported
    assert b"site-packages" not in path.read_bytes() and b"helpers/" not in path.read_bytes()
    with pytest.raises(VisionError, match="--overwrite"):
        api.export(checkpoint=run.best, output=path)
    with pytest.raises(VisionError, match=r"needs a \.pt file"):
        api.train(weights=path)


def test_an_export_that_computes_something_else_is_not_written(exported, monkeypatch, tmp_path):
    run, path = exported
    monkeypatch.setattr(exporting, "to_onnx", lambda _: path.read_bytes())
    other = torch.load(run.best, weights_only=True)
    next(iter(other["weights"].values())).mul_(1.1)
    torch.save(other, tmp_path / "other.pt")
    with pytest.raises(VisionError, match="differs from PyTorch"):
        api.export(checkpoint=tmp_path / "other.pt")
    assert not (tmp_path / "other.onnx").exists()


def test_somebody_elses_onnx_file(exported, tmp_path):
    whole = exported[1].read_bytes()
    for content in (whole[:5000], whole.replace(b"vision-from-scratch", b"something-different")):
        (tmp_path / "other.onnx").write_bytes(content)
        with pytest.raises(VisionError, match="not written by `vision export`"):
            api.Predictor(tmp_path / "other.onnx")


def test_a_changed_byte_among_the_weights_is_noticed(exported, tmp_path):
    content = bytearray(exported[1].read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "changed.onnx").write_bytes(content)
    with pytest.raises(VisionError, match=r"changed\.onnx is damaged"):
        api.Predictor(tmp_path / "changed.onnx")


def test_a_file_without_a_checksum_opens(exported, tmp_path):
    graph = pytest.importorskip("onnx").load(exported[1])
    assert graph.metadata_props.pop().key == "checksum"
    (tmp_path / "plain.onnx").write_bytes(graph.SerializeToString())
    assert api.Predictor(tmp_path / "plain.onnx").class_names == exported[0].data.train.class_names
