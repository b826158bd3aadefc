"""The content of a metrics file, and its summary as text."""

from dataclasses import asdict
from typing import Any

from helpers.boxes import Detections
from helpers.inference.checkpoint import Checkpoint
from helpers.inference.detect import detect_in
from helpers.metrics import Score
from helpers.metrics.coco import STAT_NAMES
from helpers.options import SCORING_CONFIDENCE, Protocol
from helpers.training.data import HeldOut
from helpers.training.detection import score_on

Report = dict[str, Any]


def score_report(score: Score, split: str, num_images: int) -> Report:
    figures = {name: value for name, value in asdict(score).items() if value is not None}
    return {"split": split, "images": num_images} | figures


def score_checkpoint(
    checkpoint: Checkpoint,
    held_out: HeldOut,
    split: str,
    protocol: Protocol = "voc",
    conf_threshold: float = SCORING_CONFIDENCE,
    nms_iou: float | None = None,
) -> tuple[Detections, Report]:
    """Its boxes and its report. If the split leaks, `as_given` has the figure with the leaks."""
    detector, images = checkpoint.detector.for_prediction(), held_out.images
    nms_iou = detector.nms_iou if nms_iou is None else nms_iou
    found = detect_in(detector, images, conf_threshold, nms_iou)
    origin = "stand-in" if checkpoint.data == "stand-in" else images.origin
    report: Report = {"data": origin, "epoch": checkpoint.epoch}
    report |= {"conf_threshold": conf_threshold, "nms_iou": nms_iou}
    report |= score_report(score_on(images, found, protocol), split, len(images))
    if given := held_out.as_given:
        with_leaks = detect_in(detector, given, conf_threshold, nms_iou)
        score = score_on(given, with_leaks, protocol)
        coco = score if protocol == "coco" else score_on(given, with_leaks, "coco")
        report["as_given"] = {"images": len(given), "map50": score.map50, "map50_95": coco.map50_95}
    return found, report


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
        lines.append(
            f"Left out {skipped:,} images that the checkpoint was trained on, or their like."
        )
    lines += [f"{note}: {count:,}" for note, count in report.get("repairs", {}).items()]
    if point := report.get("best_f1"):
        lines.append(
            f"Best F1 {point['f1']:.3f} at --conf-threshold {point['threshold']:.3f}: "
            f"precision {point['precision']:.3f}, recall {point['recall']:.3f}"
        )
    strict = f", mAP@0.5:0.95 {report['map50_95']:.4f} (coco)" if "map50_95" in report else ""
    lines.append(
        f"mAP@0.5 {report['map50']:.4f} ({report['protocol']}){strict} "
        f"on {report['images']:,} images of {report['split']}{mark}"
    )
    if given := report.get("as_given"):
        lines.append(
            f"As given, leaks included: {given['map50']:.4f} on {given['images']:,} images"
        )
    if "figures" in report:
        lines.append(f"Curves, confusion and the worst mistakes: {report['figures']}")
    return "\n".join(lines)
