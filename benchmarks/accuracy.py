"""Test accuracy of the classifier notebooks' own recipes, over three seeds"""

from statistics import fmean
from typing import Any

from benchmarks.notebook_runs import NOTEBOOKS, run_until
from benchmarks.timing import header, row

SEEDS = (1, 2, 3)


def has_tested(variables: dict[str, Any]) -> bool:
    return "lesson" in variables and "test_accuracy" in variables["lesson"].results


def main() -> None:
    header("notebook", "data", "test accuracy (range)", "training time")
    for source in sorted(NOTEBOOKS.glob("0[234]*.py")):
        lessons = [run_until(source, has_tested, seed=seed)["lesson"] for seed in SEEDS]
        scores = [lesson.results["test_accuracy"] for lesson in lessons]
        times = [lesson.results["training_seconds"] for lesson in lessons]
        spread = f"{fmean(scores):.2%} ({min(scores):.2%} to {max(scores):.2%})"
        row(source.stem, lessons[0].data, spread, f"{min(times)} to {max(times)} s")
