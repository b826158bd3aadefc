"""Progress as text: a line per epoch, and in a terminal a bar as well."""

import sys

from tqdm import tqdm

from helpers.training.loop import Epoch, Watcher


def epoch_line(row: Epoch, epochs: int) -> str:
    counters = ("epoch", "step")
    figures = (
        f"{name.removesuffix('_loss')} {value:.{3 if name.endswith('loss') else 4}f}"
        for name, value in row.items()
        if name not in counters
    )
    return "  ".join([f"epoch {row['epoch']:>{len(str(epochs))}}/{epochs}", *figures])


class ConsoleWatcher(Watcher):
    def __init__(self) -> None:
        self.bar: tqdm | None = None

    def started(self, summary: str) -> None:
        print(summary, flush=True)

    def stepped(self, step: int, total_steps: int) -> None:
        if self.bar is None:  # disable=None hides the bar from logs and pipes
            self.bar = tqdm(total=total_steps, initial=step - 1, leave=False, disable=None)
        self.bar.update()

    def finished_epoch(self, history: list[Epoch], epochs: int) -> None:
        tqdm.write(epoch_line(history[-1], epochs))
        sys.stdout.flush()

    def stopped(self) -> None:
        if self.bar is not None:
            self.bar.close()
        self.bar = None
