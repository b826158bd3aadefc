"""`vision train` against the published recipe in plain float32 PyTorch"""

import math
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import torch

from benchmarks.timing import header, row, vision
from helpers import api
from helpers.datasets.catalogue import load_splits
from helpers.datasets.pixels import as_colour, to_unit_range
from helpers.detector import DetectorSpec
from helpers.options import DatasetName
from helpers.profiling import interleaved_medians
from helpers.yolov1 import YOLOv1

PUBLISHED: dict[DatasetName, tuple[int, int, float]] = {  # images, epochs, dropout
    "shapes": (2_000, 20, 0.0),
    "mnist": (10_000, 12, 0.3),
}
BATCH_SIZE = 32
SEEDS = (1, 2, 3)


def baseline_step(dataset: DatasetName, dropout: float) -> float:
    """Seconds per step of `small` with torch's defaults, on a batch that is already in memory."""
    batch = load_splits(dataset, {"train": BATCH_SIZE}, 112)["train"]
    images = as_colour(to_unit_range(batch.images)).contiguous()
    model = YOLOv1(DetectorSpec(batch.class_names, "small", dropout=dropout))
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3)

    def step() -> None:
        optimiser.zero_grad()
        torch.stack(list(model.loss(model(images), batch.truth).values())).sum().backward()
        optimiser.step()

    return interleaved_medians({"step": step}, rounds=20)["step"]


def main() -> None:
    header("dataset", "test mAP@0.5 (range)", "whole command", "baseline: step × steps", "ratio")
    for dataset, (images, epochs, dropout) in PUBLISHED.items():
        steps, times, scores = [], [], []
        for seed in SEEDS:
            steps.append(baseline_step(dataset, dropout))
            with TemporaryDirectory() as folder:
                flags = ["--dataset", dataset, "--seed", seed, "--device", "cpu"]
                times.append(vision("train", *flags, "--output-dir", folder))
                scores.append(
                    api.evaluate(checkpoint=Path(folder, "best.pt"), split="test", no_plots=True)[
                        "map50"
                    ]
                )
        step, count = median(steps), epochs * math.ceil(images / BATCH_SIZE)
        cost = sorted(times)[len(times) // 2]
        row(
            dataset,
            f"{fmean(scores):.4f} ({min(scores):.4f} to {max(scores):.4f})",
            cost,
            f"{step:.3f} s × {count:,} = {step * count:.0f} s",
            f"{step * count / cost.seconds:.1f}",
        )
