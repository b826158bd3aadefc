"""The exercises' checkers. An answer is found by its function's name."""

from collections.abc import Callable
from typing import Any

from helpers.errors import require
from helpers.lesson.exercises import classification, detection, practice, yolo11
from helpers.lesson.exercises.checker import Verdict, judge

EXERCISES = classification.EXERCISES | detection.EXERCISES | yolo11.EXERCISES | practice.EXERCISES


def check(answer: Callable[..., Any]) -> Verdict:
    name = answer.__name__
    require(name in EXERCISES, f"There is no exercise called {name}. Keep the stub's name.")
    return judge(answer, EXERCISES[name])
