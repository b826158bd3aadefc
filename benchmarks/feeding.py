"""Reading and augmenting real photos, as a share of a training step with the default recipe"""

import time
from statistics import median
from unittest import mock

import torch

from benchmarks.timing import header, row
from helpers.api import run_setup
from helpers.options import TrainOptions
from helpers.profiling import seconds
from helpers.runtime.paths import data_folder
from helpers.training import detection

STEPS = 40


def measure(dataset: str, arch: str) -> None:
    """Within real steps: all that happens before the network is called."""
    options = TrainOptions(root=data_folder() / dataset, arch=arch, flip=True)
    setup = run_setup.start(options, torch.device("cpu"))
    trainer, run_network, clock, steps = setup.trainer, detection.run_network, [], []
    trainer.task.start_epoch(0)

    def timed(*arguments: object) -> object:
        clock.append(time.perf_counter())
        return run_network(*arguments)

    with mock.patch.object(detection, "run_network", timed):
        for _ in range(STEPS):
            indices = torch.randperm(len(trainer.task))[: setup.recipe.batch_size]
            start = time.perf_counter()
            steps.append((seconds(lambda i=indices: trainer.train_step(i)), clock[-1] - start))
    step, feeding = map(median, zip(*steps, strict=True))
    row(dataset, arch, f"{1000 * feeding:.1f} ms", f"{1000 * step:.0f} ms", f"{feeding / step:.0%}")


def main() -> None:
    header("photos", "model", "reading and augmenting", "whole step", "share")
    for dataset in ("bccd", "traffic-signs", "voc100"):
        for arch in ("yolo11n", "fast"):
            measure(dataset, arch)
