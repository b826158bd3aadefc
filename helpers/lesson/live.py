"""Training as a notebook shows it: a progress bar, and curves that grow."""

import math
import time

import ipywidgets
from IPython.display import DisplayHandle, display

from helpers import plots
from helpers.api.progress import epoch_line
from helpers.lesson.frontend import is_watched, picture
from helpers.training.loop import Epoch, Watcher

SECONDS_BETWEEN_PLOTS = 2
MOST_LINES = 8


class NotebookWatcher(Watcher):
    """For a person, a bar and live curves. Headless, a few lines and the final curves."""

    def __init__(self, data: str, mark: str, quiet: bool) -> None:
        self.data, self.mark, self.quiet = data, mark, quiet
        self.bar: ipywidgets.FloatProgress | None = None
        self.curves: DisplayHandle | None = None
        self.plotted_at, self.is_live = 0.0, is_watched()

    def started(self, summary: str) -> None:
        if not self.quiet:
            print(summary)

    def stepped(self, step: int, total_steps: int) -> None:
        if not self.is_live:
            return
        if self.bar is None:
            self.bar = ipywidgets.FloatProgress(max=1, description="training")
            self.bar_place = display(self.bar, display_id=True)
        self.bar.value = round(step / total_steps, 2)  # rounded, so at most 100 messages are sent

    def finished_epoch(self, history: list[Epoch], epochs: int) -> None:
        if self.quiet:
            return
        is_listed = not self.is_live and len(history) % math.ceil(epochs / MOST_LINES) == 0
        if is_listed or len(history) == epochs:
            print(epoch_line(history[-1], epochs) + self.mark)
        is_due = self.is_live and time.monotonic() - self.plotted_at > SECONDS_BETWEEN_PLOTS
        if is_due or len(history) == epochs:
            content = picture(plots.to_png(plots.history(history, epochs), self.data))
            if self.curves is None:
                self.curves = display(content, raw=True, display_id=True)
            else:
                self.curves.update(content, raw=True)
            self.plotted_at = time.monotonic()

    def stopped(self) -> None:
        if self.bar is not None:
            self.bar_place.update({"text/plain": ""}, raw=True)  # a saved notebook keeps no widget
            self.bar.close()
        self.bar = None
