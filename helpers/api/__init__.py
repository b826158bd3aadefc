"""The public calls. Each takes its command's flags as keywords.

audit("my-dataset")
run = train(root="my-dataset")
evaluate(checkpoint=run.best, split="test")
predict(checkpoint=run.best, images=["photo.png"])
"""

from helpers.api.auditing import Audit, audit
from helpers.api.evaluation import evaluate
from helpers.api.exporting import Export, export
from helpers.api.prediction import Predictions, predict
from helpers.api.predictor import Predictor
from helpers.api.training import Run, train
from helpers.errors import VisionError

__all__ = [
    "Audit",
    "Export",
    "Predictions",
    "Predictor",
    "Run",
    "VisionError",
    "audit",
    "evaluate",
    "export",
    "predict",
    "train",
]
