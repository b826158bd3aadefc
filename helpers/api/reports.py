"""The content of a metrics file, and its summary as text."""

from dataclasses import asdict
from typing import Any

from helpers.datasets.labelled import LabelledImages
from helpers.inference.checkpoint import Checkpoint
from helpers.metrics import Score
from helpers.metrics.coco import STAT_NAMES

Report = dict[str, Any]


def score_report(score: Score, split: str, num_images: int) -> Report:
    figures = {name: value for name, value in asdict(score).items() if value is not None}
    return {"split": split, "images": num_images} | figures


def detector_report(
    score: Score,
    checkpoint: Checkpoint,
    images: LabelledImages,
    split: str,
    conf_threshold: float,
    nms_iou: float,
) -> Report:
    origin = "stand-in" if checkpoint.data == "stand-in" else images.origin
    thresholds = {"conf_threshold": conf_threshold, "nms_iou": nms_iou}
    source = {"data": origin, "epoch": checkpoint.epoch}
    return source | thresholds | score_report(score, split, len(images))


def report_text(report: Report) -> str:
    mark = " [stand-in data]" if report.get("data") == "stand-in" else ""
    width = max(map(len, ["class", *report["per_class_ap"]]))
    lines = [f"{'class':<{width}}  AP@0.5"]
    for name, ap in report["per_class_ap"].items():
        lines.append(f"{name:<{width}}  " + ("no objects" if ap is None else f"{ap:.4f}"))
    if "stats" in report:
        stats = ["n/a" if value < 0 else f"{value:.3f}" for value in report["stats"]]
        lines += ["".join(f"{cell:<7}" for cell in row).rstrip() for row in (STAT_NAMES, stats)]
    if skipped := report.get("training_images_left_out"):
        lines.append(f"Left out {skipped:,} images that the checkpoint was trained on.")
    strict = f", mAP@0.5:0.95 {report['map50_95']:.4f} (coco)" if "map50_95" in report else ""
    lines.append(
        f"mAP@0.5 {report['map50']:.4f} ({report['protocol']}){strict} "
        f"on {report['images']:,} images of {report['split']}{mark}"
    )
    return "\n".join(lines)
