"""Ten times the images, the boxes or the classes: time, and added memory"""

import sys
from collections.abc import Callable
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import torch

from benchmarks.timing import header, row
from helpers.boxes import Detections, from_xywh, nms
from helpers.datasets.cifar10 import load_cifar10
from helpers.datasets.duplicates import find_copies
from helpers.detector import DetectorSpec
from helpers.metrics import mean_average_precision
from helpers.profiling import interleaved_medians
from helpers.yolo11 import YOLO11
from helpers.yolov1 import YOLOv1

SIDE = 320
Job = Callable[[int, int, int], Callable[[], object]]  # from images, objects in each, and classes


def objects(images: int, each: int, classes: int) -> Detections:
    """More objects are smaller, so that they cover as much of the image."""
    count = images * each
    sizes = (0.5 + torch.rand(count, 2)) * SIDE / (2 * each**0.5)
    boxes = from_xywh(torch.cat([torch.rand(count, 2) * (SIDE - sizes), sizes], dim=1))
    return Detections(
        boxes, torch.randint(classes, (count,)), image_ids=torch.arange(count) // each
    )


def guesses(truth: Detections) -> Detections:
    """Five boxes near each object."""
    found = truth[torch.arange(len(truth)).repeat(5)]
    noise = 0.1 * found.areas.sqrt()[:, None] * torch.randn(len(found), 4)
    return found.replace(boxes=found.boxes + noise, scores=torch.rand(len(found)))


def suppression(images: int, each: int, classes: int) -> Callable[[], object]:
    return partial(nms, guesses(objects(100 * images, each, classes)), 0.7)


def scoring(protocol: str, images: int, each: int, classes: int) -> Callable[[], object]:
    truth, names = objects(100 * images, each, classes), list(map(str, range(classes)))
    return partial(mean_average_precision, guesses(truth), truth, names, protocol)


def copy_search(images: int, *_: int) -> Callable[[], object]:
    """Among real pictures, since each near rival costs a closer look."""
    planes = torch.from_numpy(load_cifar10().train.images[: 125 * images])
    return partial(find_copies, planes.float().mean(dim=1).byte())


def loss(arch: str, images: int, each: int, classes: int) -> Callable[[], object]:
    spec = DetectorSpec(("a",) * classes, arch, SIDE, grid_size=SIDE // 16)
    model = YOLOv1(spec) if arch == "fast" else YOLO11(spec)
    with torch.no_grad():
        output = model(torch.rand(1, 3, SIDE, SIDE))
    parts = [output] if arch == "fast" else output
    parts = [part.repeat(images, 1, 1, 1) for part in parts]
    return partial(
        model.loss, parts[0] if arch == "fast" else parts, objects(images, each, classes)
    )


JOBS: dict[str, Job] = {
    "NMS": suppression,
    "VOC mAP": partial(scoring, "voc"),
    "COCO mAP": partial(scoring, "coco"),
    "YOLOv1 loss": partial(loss, "fast"),
    "YOLO11 loss": partial(loss, "yolo11n"),
    "search for copies": copy_search,
}
BASE = (16, 10, 10)


def megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1000


def cost(name: str, sizes: tuple[int, int, int]) -> tuple[float, float]:
    """Milliseconds, and the megabytes that the first call adds to a new process."""
    torch.manual_seed(0)
    JOBS[name](1, 2, 2)()  # loads the libraries' code, which would count as memory
    work = JOBS[name](*sizes)
    Path("/proc/self/clear_refs").write_text("5")  # the peak so far is forgotten
    before = megabytes("VmRSS")
    work()
    added = megabytes("VmHWM") - before
    return 1000 * interleaved_medians({name: work}, 7)[name], added


def main() -> None:
    if sys.platform != "linux":
        return print("This one reads its memory from /proc, which only Linux has.")
    header("job", "base", "10 × images", "10 × boxes", "10 × classes")
    sizes = [BASE, *(tuple(n * 10 ** (i == k) for i, n in enumerate(BASE)) for k in range(3))]
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in JOBS:
            has_boxes = JOBS[name] is not copy_search
            costs = [pool.apply(cost, (name, each)) for each in sizes[: 4 if has_boxes else 2]]
            row(name, *(f"{time:,.0f} ms, {memory:,.0f} MB" for time, memory in costs))
