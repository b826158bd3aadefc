"""Measuring and printing."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def interleaved_medians(
    rivals: Mapping[str, Callable[[], object]], rounds: int
) -> dict[str, float]:
    """Seconds for each rival. They take turns after a warm-up, so noise hits them all alike."""
    times = [[seconds(work) for work in rivals.values()] for _ in range(rounds + 1)][1:]
    return dict(zip(rivals, map(median, zip(*times, strict=True)), strict=True))


def vision(*arguments: object, check: bool = True) -> float:
    """Seconds for a whole command, from starting Python to its exit."""
    command = [Path(sys.executable).with_name("vision"), *map(str, arguments)]
    return seconds(lambda: subprocess.run(command, check=check, stdout=subprocess.DEVNULL))


def header(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
