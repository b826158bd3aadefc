"""YOLO11n from scratch beside Ultralytics: whole commands, then one scorer on the test split"""

import os
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest import mock

from benchmarks import ultralytics_peer as peer
from benchmarks.timing import header, row, vision
from helpers import api
from helpers.datasets.photo_set import inspect_photos
from helpers.datasets.source import Source
from helpers.runtime.paths import data_folder

SEEDS = (1, 2, 3)


class Contest(NamedTuple):
    dataset: str
    image_size: int
    flip: bool  # for both sides
    resplit: bool


CONTESTS = [Contest("bccd", 320, True, False), Contest("traffic-signs", 160, False, True)]


def spread(values: list[float], digits: int = 3) -> str:
    return f"{fmean(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def compare(contest: Contest, folder: Path) -> None:
    root, size, lists = data_folder() / contest.dataset, contest.image_size, None
    flags: list[object] = ["--root", root, "--arch", "yolo11n", "--image-size", size]
    if contest.resplit:
        lists = api.audit(
            root, json=folder / "audit.json", write_split=folder / "lists"
        ).split_folder
        flags += ["--split-dir", lists]
    photos = inspect_photos(Source(root=str(root), split_dir=lists and str(lists)))
    data = peer.write_dataset(photos, folder / "peer")

    def theirs(label: str, name: str, **settings: object) -> float:
        weights, cost = peer.train(data, name, imgsz=size, fliplr=0.5 * contest.flip, **settings)
        score = peer.score(weights, data, photos, "test", size)
        row(contest.dataset, label, cost, f"{score.map50:.3f}", f"{score.map50_95:.3f}")
        return cost.seconds

    their_time, costs, reports = theirs("Ultralytics, 60 epochs", "full", epochs=60), [], []
    for seed in SEEDS:
        run = folder / f"seed-{seed}"
        with mock.patch.dict(os.environ, VISION_CACHE=str(run.with_suffix(".cache"))):  # a cold one
            own = ["--seed", seed, "--output-dir", run, *["--flip"] * contest.flip]
            costs.append(vision("train", *flags, *own))
            scoring = {"split": "test", "protocol": "coco", "no_plots": True}
            report = api.evaluate(checkpoint=run / "best.pt", **scoring)
        reports.append(report.get("as_given", report))  # the same images as the peer
    times, peaks = map(list, zip(*costs, strict=True))
    scores = (spread([report[key] for report in reports]) for key in ("map50", "map50_95"))
    row(
        contest.dataset,
        f"ours, in {fmean(times) / their_time:.0%} of that",
        f"{spread(times, 0)} s, {max(peaks):.2f} GB",
        *scores,
    )
    theirs("Ultralytics, given our time", "brief", time=fmean(times) / 3600)


def main() -> None:
    header("dataset", "trainer", "whole command", "test mAP@0.5", "test mAP@0.5:0.95")
    for contest in CONTESTS:
        with TemporaryDirectory() as name:
            compare(contest, Path(name))
