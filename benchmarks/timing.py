"""Timing a command, and printing tables."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SECONDS_BETWEEN_SAMPLES = 0.1


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # at its peak

    def __str__(self) -> str:
        return f"{self.seconds:.{1 if self.seconds > 5 else 2}f} s, {self.gigabytes:.2f} GB"


def cost_of(command: Sequence[object], check: bool = True) -> Cost:
    """Of a whole command, from its start to its exit. The memory is its largest process's."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": None if check else subprocess.DEVNULL}
    process = psutil.Popen(list(map(str, command)), **quiet)
    while True:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, *(each.memory_info().rss for each in family))
        with suppress(psutil.TimeoutExpired):
            status = process.wait(SECONDS_BETWEEN_SAMPLES)
            assert not (check and status), f"{command} failed."
            return Cost(time.perf_counter() - start, peak / 1e9)


def vision(*arguments: object, check: bool = True) -> Cost:
    return cost_of([Path(sys.executable).with_name("vision"), *arguments], check)


def header(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
