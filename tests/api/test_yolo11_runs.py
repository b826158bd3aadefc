import pytest
import torch

from helpers import api
from helpers.detector import DetectorSpec
from helpers.inference.architectures import build_detector, copy_weights
from helpers.training.loop import Watcher
from tests.api.test_training import InterruptAt, weights
from tests.photo_folders import numbered, write_photos


def test_yolo11_is_the_default_for_photos_and_resumes_exactly(tmp_path):
    root = write_photos(tmp_path / "set", numbered(".", range(10)))
    flags = {"root": root, "image_size": 64, "epochs": 4, "batch_size": 4, "device": "cpu"}
    whole = api.train(Watcher(), **flags)
    with pytest.raises(KeyboardInterrupt):
        api.train(InterruptAt(6), output_dir=tmp_path / "cut", **flags)
    resumed = api.train(Watcher(), resume=tmp_path / "cut", device="cpu")
    assert whole.detector.spec.arch == "yolo11n" and resumed.history == whole.history
    assert weights(resumed.folder / "last.pt").equal(weights(whole.folder / "last.pt"))


def test_yolo11_memorises_four_pale_photos(real_data):
    run = api.train(Watcher(), root=real_data("bccd"), image_size=224, overfit=4, device="cpu")
    assert run.metrics["map50"] == 1


def test_other_classes_get_a_new_last_layer_even_if_they_are_as_many():
    cpu, last = torch.device("cpu"), "network.head.classes.0.2.weight"
    source = build_detector(DetectorSpec(("a", "b"), "yolo11n", 64), cpu)
    for names, is_copied in ((("a", "b"), True), (("b", "a"), False)):
        copy_weights(source, target := build_detector(DetectorSpec(names, "yolo11n", 64), cpu))
        differing = {
            n for n, t in target.state_dict().items() if not t.equal(source.state_dict()[n])
        }
        assert (last not in differing) == is_copied and len(differing) <= 3


def test_the_last_epoch_has_no_mosaics(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr("helpers.training.detection.mosaic", lambda *a: calls.append(1) or a[:2])
    root = write_photos(tmp_path / "set", numbered(".", range(5)))
    api.train(Watcher(), root=root, image_size=64, epochs=3, device="cpu")
    assert len(calls) == 2
