"""Timing a command, and printing tables."""

import subprocess
import sys
from pathlib import Path

from helpers.profiling import seconds


def vision(*arguments: object, check: bool = True) -> float:
    """Seconds for a whole command, from starting Python to its exit."""
    command = [Path(sys.executable).with_name("vision"), *map(str, arguments)]
    return seconds(lambda: subprocess.run(command, check=check, stdout=subprocess.DEVNULL))


def header(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
