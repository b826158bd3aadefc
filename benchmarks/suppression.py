"""NMS on detectors trained on BCCD, as a share of the time from a file to boxes"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from torchvision.ops import batched_nms

from benchmarks.timing import header, row
from helpers import api
from helpers.boxes import Detections, nms
from helpers.datasets.letterbox import Letterbox
from helpers.datasets.photos import open_upright
from helpers.datasets.published import fetch_bccd
from helpers.inference.detect import candidates
from helpers.inference.photos import fit
from helpers.profiling import interleaved_medians
from helpers.training.loop import Watcher

PHOTOS = 24
MODELS = [("fast", 224, 20), ("yolo11n", 320, 6), ("yolo11n", 640, 3)]  # size and epochs


def before_nms(predictor: api.Predictor, file: Path, confidence: float) -> Detections:
    detector = predictor.detector
    photo = fit(*open_upright(file), detector)
    letterbox = Letterbox([photo.size], detector.spec.image_size, detector.size_step)
    return candidates(detector, letterbox.paste([photo.picture]), confidence)


def compare(predictor: api.Predictor, files: list[Path], confidence: float) -> None:
    tables, spec = (
        [before_nms(predictor, file, confidence) for file in files],
        predictor.detector.spec,
    )
    threshold = predictor.detector.nms_iou
    rivals = {
        "all": lambda: [predictor(file, confidence) for file in files],
        "ours": lambda: [nms(table, threshold) for table in tables],
        "theirs": lambda: [batched_nms(t.boxes, t.scores, t.class_ids, threshold) for t in tables],
    }
    times = interleaved_medians(rivals, 7)
    counts = (sum(map(len, each)) // len(files) for each in (tables, rivals["ours"]()))
    row(
        f"{spec.arch}, {spec.image_size}",
        confidence,
        " to ".join(f"{count:,}" for count in counts),
        *(f"{1000 * time / len(files):.2f} ms" for time in times.values()),
        f"{times['ours'] / times['all']:.0%}",
    )


def main() -> None:
    files = sorted((fetch_bccd() / "JPEGImages").iterdir())[:PHOTOS]
    train = partial(api.train, Watcher(), root=fetch_bccd(), flip=True, val_size=8)
    header("model", "confidence", "boxes", "file to boxes", "`nms`", "`batched_nms`", "our share")
    for arch, side, epochs in MODELS:
        with TemporaryDirectory() as folder:
            run = train(arch=arch, image_size=side, epochs=epochs, output_dir=folder)
            for confidence in (0.25, 0.001):
                compare(api.Predictor(run.best), files, confidence)
