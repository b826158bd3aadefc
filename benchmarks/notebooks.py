"""Each notebook in the laptop profile, as `make run` runs it, from starting Python to its exit"""

import sys

from benchmarks.notebook_runs import NOTEBOOKS
from benchmarks.timing import cost_of, header, row


def main() -> None:
    header("notebook", "seconds", "peak memory")
    total = 0.0
    for source in sorted(NOTEBOOKS.glob("*.py")):
        command = [sys.executable, "-m", "tools.notebooks", "run", source.stem]
        cost = cost_of([*command, "--profile", "laptop"])
        row(source.stem, f"{cost.seconds:.0f}", f"{cost.gigabytes:.1f} GB")
        total += cost.seconds
    row("all", f"{total:.0f}", "")
