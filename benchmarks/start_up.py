"""Commands that do no work: the median of nine"""

import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.timing import header, row
from helpers.profiling import interleaved_medians

COMMANDS = ("vision --help", "vision train --help", "vision train --epcohs 3")


def main() -> None:
    scripts, run = Path(sys.executable).parent, partial(subprocess.run, capture_output=True)
    rivals = {line: partial(run, [scripts / "vision", *line.split()[1:]]) for line in COMMANDS}
    header("command", "seconds")
    for line, time in interleaved_medians(rivals, 9).items():
        row(f"`{line}`", f"{time:.2f}")
