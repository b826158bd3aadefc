import pytest
import torch
from torch.optim.swa_utils import AveragedModel

from helpers import api
from helpers.training.averaging import MEMORY, WeightAverage
from helpers.training.loop import Watcher
from tests.api.test_training import InterruptAt, weights
from tests.photo_folders import numbered, write_photos


def test_the_average_equals_torchs():
    model = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.BatchNorm1d(3))
    theirs = AveragedModel(
        model, avg_fn=lambda old, new, n: old + (new - old) / (1 + MEMORY * n), use_buffers=True
    )
    theirs.update_parameters(model)
    ours = WeightAverage(model)
    for step in range(1, 40):
        model[0].weight.detach().normal_()
        model(torch.randn(4, 3))
        ours.update(step)
        theirs.update_parameters(model)
    last = model[0].weight.detach().clone()
    ours.swap()
    for name in ("0.weight", "1.running_var"):
        torch.testing.assert_close(model.state_dict()[name], theirs.module.state_dict()[name])
    ours.swap()
    assert model[0].weight.equal(last)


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
    run = api.train(Watcher(), root=real_data("bccd"), image_size=160, overfit=4, device="cpu")
    assert run.metrics["map50"] > 0.95
