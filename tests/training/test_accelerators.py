"""What a GPU needs, as far as it can be shown without one."""

import pytest
import torch

from helpers import api
from helpers.datasets.scenes import shape_scenes
from helpers.detector import DetectorSpec
from helpers.errors import VisionError
from helpers.inference.architectures import outline_of
from helpers.options import TrainOptions
from helpers.runtime import device
from helpers.training import loop
from helpers.training.detection import DetectionTask
from helpers.training.recipes import FULL_RECIPES
from tests.api.test_training import InterruptAt, weights


@pytest.mark.parametrize(
    ("name", "capability", "dtype"),
    [
        ("cuda", (7, 5), torch.float16),
        ("cuda", (8, 0), torch.bfloat16),
        ("mps", None, torch.float32),
    ],
)
def test_each_device_gets_its_precision(monkeypatch, name, capability, dtype):
    monkeypatch.delenv("VISION_PRECISION", raising=False)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert device.network_dtype(torch.device(name)) == dtype


def test_a_gpu_that_is_there_and_fails_is_named_with_the_cure(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: "cuda")
    monkeypatch.setattr(torch, "ones", fail)
    with pytest.raises(VisionError, match=r"no kernel image.*T4"):
        device.choose_device()


@pytest.mark.parametrize("arch", ["fast", "small", "yolo11n"])
@pytest.mark.parametrize("mosaic_share", [0, 1])
def test_a_step_never_reads_from_the_device(arch, mosaic_share):
    """Meta tensors hold no values, so whatever would make the host wait for one fails."""
    scenes = shape_scenes(4, size=64, crowded=True)
    model = outline_of(DetectorSpec(scenes.class_names, arch, 64, grid_size=4))
    task = DetectionTask(model, scenes, scenes, augment=True, flip=True, mosaic_share=mosaic_share)
    task.start_epoch(0)
    sum(task.losses(torch.arange(4)).values()).backward()
    assert all(tensor.grad.is_meta for tensor in model.parameters() if tensor.requires_grad)


def test_float16_scales_its_loss_learns_and_resumes_exactly(monkeypatch, tiny, tmp_path):
    for module in (device, loop):
        monkeypatch.setattr(module, "network_dtype", lambda _: torch.float16)
    flags = tiny | {"epochs": 6}
    whole = api.train(loop.Watcher(), **flags)
    with pytest.raises(KeyboardInterrupt):
        api.train(InterruptAt(8), output_dir=tmp_path / "cut", **flags)
    resumed = api.train(loop.Watcher(), resume=tmp_path / "cut", device="cpu")
    states = [torch.load(run.folder / "last.pt")["trainer"]["scaler"] for run in (whole, resumed)]
    assert states[0] == states[1] and states[0]["scale"] > 1
    assert whole.history[-1]["loss"] < 0.8 * whole.history[0]["loss"]
    assert weights(whole.folder / "last.pt").equal(weights(resumed.folder / "last.pt"))


@pytest.mark.parametrize("arch", FULL_RECIPES)
def test_the_full_recipes_are_valid_flags(arch):
    spec = DetectorSpec(("a",), arch, TrainOptions(arch=arch, **FULL_RECIPES[arch]).image_size)
    assert outline_of(spec).spec.image_size in (448, 640)
