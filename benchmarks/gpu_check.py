"""The CUDA path in under ten minutes: every notebook, YOLOv1 at full size, and images per second.

It needs no Jupyter and no network: BCCD in the data folder, and the other datasets if they are to
be real. `--rehearse` runs the same steps, shrunk, on any device.
"""

import argparse
import importlib.util
import os
import runpy
import sys
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import torch

from benchmarks import ultralytics_peer
from benchmarks.timing import header, row
from helpers import api
from helpers.datasets.photo_set import load_photos
from helpers.datasets.pixels import to_unit_range
from helpers.datasets.published import fetch_bccd
from helpers.datasets.source import Source
from helpers.detector import DetectorSpec
from helpers.inference.architectures import build_detector
from helpers.profiling import interleaved_medians, seconds
from helpers.runtime.device import choose_device, describe, tuned_convolutions
from helpers.training.detection import DetectionTask
from helpers.training.loop import Trainer, Watcher
from helpers.training.optimising import Schedule

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
ONLY_NUMPY = ("01", "02", "03")  # a GPU changes nothing in these, so their smoke profile will do


def run_notebooks(profile: str) -> None:
    header("notebook", "profile", "seconds")
    for source in sorted(NOTEBOOKS.glob("*.py")):
        os.environ["VISION_PROFILE"] = "smoke" if source.name.startswith(ONLY_NUMPY) else profile
        with redirect_stdout(StringIO()), torch.enable_grad():  # a notebook may switch it off
            time = seconds(partial(runpy.run_path, str(source)))
        row(source.stem, os.environ["VISION_PROFILE"], f"{time:.0f}")


def train_paper_network(folder: Path, **shape: float) -> None:
    run = api.train(Watcher(), root=fetch_bccd(), arch="yolov1", output_dir=folder, **shape)
    first, last = run.history[0]["loss"], run.history[-1]["loss"]
    print(f"\nYOLOv1 on BCCD: loss {first:.1f} to {last:.1f}, mAP@0.5 {run.metrics['map50']:.3f}")
    assert last < first


def plain_steps(task: DetectionTask, batches: list[torch.Tensor], device: torch.device) -> Callable:
    """The same network and loss with torch's defaults, on batches that are ready on the device."""
    model = build_detector(task.model.spec, device).to(memory_format=torch.contiguous_format)
    optimiser, batch = torch.optim.AdamW(model.parameters(), lr=1e-4), task.train[batches[0]]
    images = to_unit_range(batch.images[:]).contiguous().to(device)

    def steps() -> None:
        for _ in batches:
            optimiser.zero_grad()
            sum(model.loss(model(images), batch.truth).values()).backward()
            optimiser.step()

    return steps


def check_no_waiting(steps: Callable[[], None]) -> None:
    with warnings.catch_warnings(record=True, action="always") as waits:
        torch.cuda.set_sync_debug_mode("warn")
        steps()
        torch.cuda.set_sync_debug_mode("default")
    places = {f"{Path(w.filename).name}:{w.lineno}" for w in waits if "synchronizing" in str(w)}
    assert not places, f"The host waits for the GPU at {sorted(places)}."


def images_per_second(
    spec: DetectorSpec, batch_size: int, steps: int, device: torch.device
) -> list[float]:
    """Ours with reading and augmenting, and plain PyTorch without."""
    model = build_detector(spec, device)
    photos = load_photos(Source(root=str(fetch_bccd())), spec.image_size)
    images = photos.letterboxed(model.size_step)
    task = DetectionTask(model, images, images, True, True, float(spec.arch == "yolo11n"))
    task.start_epoch(0)
    trainer = Trainer(task, Schedule(1_000, batch_size, 1e-4))
    batches = [torch.randperm(len(images))[:batch_size] for _ in range(steps)]

    def ours() -> None:
        with tuned_convolutions():
            for indices in batches:
                trainer.train_step(indices)

    times = interleaved_medians({"ours": ours, "plain": plain_steps(task, batches, device)}, 3)
    if device.type == "cuda":
        check_no_waiting(ours)
    return [steps * batch_size / time for time in times.values()]


def ultralytics_rate(side: int, batch_size: int, device: torch.device, folder: Path) -> float:
    data = ultralytics_peer.write_dataset(load_photos(Source(root=str(fetch_bccd())), side), folder)
    copies = batch_size // 4 if device.type == "cuda" else 1  # for an epoch of 50 steps
    settings = {"imgsz": side, "batch": batch_size, "device": str(device)}
    return ultralytics_peer.images_per_second(data, copies, **settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true")
    rehearse, device = parser.parse_args().rehearse, choose_device()
    if device.type != "cuda" and not rehearse:
        sys.exit("error: there is no CUDA GPU. Add --rehearse to try these steps without one.")
    print(torch.cuda.get_device_name() if device.type == "cuda" else "", describe(device), "\n")
    shrunk = {"image_size": 128, "width": 0.125, "hidden": 64} if rehearse else {}
    names, steps = ("a", "b", "c"), 2 if rehearse else 30
    paper = DetectorSpec(names, "yolov1", **{"image_size": 448, "hidden": 4096} | shrunk)
    sizes = [(64, 32)] if rehearse else [(640, 32), (320, 8)]  # the full and the default recipe
    cases = [(paper, 32), *((DetectorSpec(names, "yolo11n", side), n) for side, n in sizes)]
    with TemporaryDirectory() as name, mock.patch.dict(os.environ, VISION_RUNS=name):
        header("images per second", "ours", "plain PyTorch", "ratio", "Ultralytics", "ratio")
        for spec, batch_size in cases:
            side = spec.image_size
            ours, *peers = images_per_second(spec, batch_size, steps, device)
            if spec.arch == "yolo11n" and importlib.util.find_spec("ultralytics"):
                peers.append(ultralytics_rate(side, batch_size, device, Path(name, str(side))))
            ratios = (f"{peer:,.0f} | {ours / peer:.2f}" for peer in peers)
            row(f"{spec.arch}, {side} pixels, batch {batch_size}", f"{ours:,.0f}", *ratios)
        train_paper_network(Path(name, "paper"), epochs=6, **shrunk)
        print()
        run_notebooks("smoke" if rehearse else "laptop")


if __name__ == "__main__":
    main()
