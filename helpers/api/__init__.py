"""The public calls. Each takes its command's flags as keywords.

run = train(dataset="shapes")
evaluate(checkpoint=run.best, split="test")
predict(checkpoint=run.best, images=["photo.png"])
"""

from helpers.api.evaluation import evaluate
from helpers.api.prediction import Predictions, predict
from helpers.api.training import Run, train
from helpers.errors import VisionError

__all__ = ["Predictions", "Run", "VisionError", "evaluate", "predict", "train"]
