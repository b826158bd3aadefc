"""What each of two processes does for test_distributed.py, and what one does to compare."""

import sys
from pathlib import Path
from unittest import mock

import torch

from helpers import api
from helpers.datasets.scenes import shape_scenes
from helpers.detector import DetectorSpec
from helpers.inference.architectures import build_detector
from helpers.runtime import distributed
from helpers.training import detection
from helpers.training.loop import Trainer, Watcher
from helpers.training.optimising import Schedule

FLAGS = {"width": 0.125, "image_size": 48, "train_size": 21, "val_size": 7, "batch_size": 7}
FLAGS |= {"epochs": 3, "device": "cpu"}


def gradients(arch):
    """Of one step on five images, which two processes cannot share evenly."""
    torch.manual_seed(0)
    scenes = shape_scenes(5, size=64)
    model = build_detector(DetectorSpec(scenes.class_names, arch, 64), torch.device("cpu"))
    trainer = Trainer(detection.DetectionTask(model, scenes, scenes), Schedule(1, 5, 1e-3))
    model.eval()  # batch norm is frozen
    trainer.train_step(torch.arange(5))
    return torch.cat(
        [tensor.grad.flatten() for tensor in model.parameters() if tensor.requires_grad]
    )


def validation(checkpoint, count):
    """The figures, and the hashes of the images that this process looked at."""
    model = api.Predictor(checkpoint, "cpu").detector
    val = shape_scenes(count, "val", crowded=True)
    with mock.patch.object(detection, "detect_in", wraps=detection.detect_in) as spy:
        figures = detection.DetectionTask(model, val, val).validate()
    return figures, spy.call_args.args[1].hashes.tolist()


def interrupted_and_resumed(folder):
    original = detection.DetectionTask.start_epoch

    def stop(task, progress):
        if progress == 1:
            raise KeyboardInterrupt
        original(task, progress)

    try:
        with mock.patch.object(detection.DetectionTask, "start_epoch", stop):
            api.train(Watcher(), output_dir=folder, **FLAGS)
    except KeyboardInterrupt:
        distributed.gathered("the leader has saved")
    return api.train(Watcher(), resume=folder, device="cpu")


if __name__ == "__main__":
    folder, checkpoint = map(Path, sys.argv[1:])
    seen = {arch: gradients(arch) for arch in ("fast", "yolo11n")}
    seen |= {count: validation(checkpoint, count) for count in (1, 21)}
    with distributed.own_randomness(torch.device("cpu")):
        seen["within"] = float(torch.rand(()))
    seen["after"] = float(torch.rand(()))
    runs = {"whole": api.train(**FLAGS), "resumed": interrupted_and_resumed(folder / "cut")}
    seen |= {name: (run.history, run.detector.state_dict()) for name, run in runs.items()}
    torch.save(seen, folder / f"{distributed.rank()}.pt")
