"""`vision evaluate`: score a checkpoint, or a file of detections, and show where it errs."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from helpers import plots
from helpers.api.folders import holds_only, output_folder, refuse_inside, refuse_to_overwrite
from helpers.api.reports import Report, score_checkpoint, score_report
from helpers.api.scored_images import images_to_score
from helpers.boxes import Detections
from helpers.datasets.coco_files import read_coco_pair
from helpers.datasets.labelled import LabelledImages
from helpers.errors import require
from helpers.inference.opening import open_detector
from helpers.metrics import mean_average_precision
from helpers.metrics.mistakes import Mistakes, find_mistakes
from helpers.metrics.voc import class_curves
from helpers.options import EvaluateOptions, flag
from helpers.runtime.device import choose_device
from helpers.runtime.files import write_json

FILE_FLAGS = {"detections", "ground_truth", "protocol", "report"}
FILE_FLAGS |= {"output_dir", "overwrite", "no_plots"}
FIGURES = ("precision_recall.png", "confusion.png", "false_alarms.png", "misses.png")
METRICS_FILE = "metrics.json"


def evaluate(**flags: Any) -> Report:
    """The figures that `report` would hold. The keywords are the fields of `EvaluateOptions`."""
    options = EvaluateOptions(**flags)
    require(
        not options.report or holds_only(options.report, b'"per_class_ap"'),
        f"--report {options.report} exists and is not a report. Choose another name.",
    )
    require(
        not (options.no_plots and options.output_dir), "--no-plots has no use for --output-dir."
    )
    refuse_to_overwrite(options.output_dir, [*FIGURES, METRICS_FILE], options.overwrite)
    is_from_files = options.detections or options.ground_truth or not options.checkpoint
    report = _evaluate_files(options) if is_from_files else _evaluate_checkpoint(options)
    if "figures" in report:
        write_json(Path(report["figures"], METRICS_FILE), report)
    if options.report:
        write_json(options.report, report)
    return report


def _evaluate_files(options: EvaluateOptions) -> Report:
    require(
        options.detections and options.ground_truth,
        "Give either --checkpoint, or both --detections and --ground-truth.",
    )
    assert options.detections and options.ground_truth
    unused = [flag(name) for name in options.given() if name not in FILE_FLAGS]
    require(not unused, f"--detections are scored as they are, without {', '.join(unused)}.")
    pair = read_coco_pair(options.detections, options.ground_truth)
    score = mean_average_precision(pair.found, pair.truth, pair.class_names, options.protocol)
    report: Report = {"conf_threshold": None, "nms_iou": None}  # the file's author applied them
    report |= score_report(score, options.ground_truth.name, pair.num_images)
    if options.output_dir:
        mistakes = find_mistakes(pair.found, pair.truth, len(pair.class_names))
        folder = output_folder(options.output_dir, "evaluate")
        _draw_charts(folder, pair.found, pair.truth, pair.class_names, mistakes, "real")
        report |= _mistakes_report(mistakes) | {"figures": str(folder)}
    return report


def _evaluate_checkpoint(options: EvaluateOptions) -> Report:
    assert options.checkpoint
    checkpoint = open_detector(options.checkpoint, choose_device(options.device))
    scored = images_to_score(options, checkpoint)
    refuse_inside(scored.root, options.report, options.output_dir)
    settings = options.protocol, options.conf_threshold, options.nms_iou
    found, report = score_checkpoint(checkpoint, scored.held_out, scored.split, *settings)
    images = scored.held_out.images
    mistakes = find_mistakes(found, images.truth, len(images.class_names))
    report |= {"training_images_left_out": scored.left_out, "repairs": scored.notes}
    report |= _mistakes_report(mistakes)
    if not options.no_plots:
        folder = output_folder(options.output_dir, "evaluate", scored.root)
        _draw_charts(folder, found, images.truth, images.class_names, mistakes, report["data"])
        _draw_galleries(folder, images, mistakes, report["data"])
        report["figures"] = str(folder)
    return report


def _mistakes_report(mistakes: Mistakes) -> Report:
    return {"best_f1": asdict(mistakes.best_f1), "confusion": mistakes.confusion.tolist()}


def _draw_charts(
    folder: Path,
    found: Detections,
    truth: Detections,
    names: tuple[str, ...],
    mistakes: Mistakes,
    data: str,
) -> None:
    curves = class_curves(found, truth, len(names))
    plots.save(plots.curve_grid(curves, names), folder / FIGURES[0], data)
    plots.save(plots.detection_confusion(mistakes, names), folder / FIGURES[1], data)


def _draw_galleries(folder: Path, images: LabelledImages, mistakes: Mistakes, data: str) -> None:
    plots.save(plots.false_alarms(images, mistakes), folder / FIGURES[2], data)
    plots.save(plots.misses(images, mistakes), folder / FIGURES[3], data)
