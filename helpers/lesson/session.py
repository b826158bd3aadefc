"""One run of one notebook."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

import torch
from IPython.display import display

from helpers import api, plots
from helpers.datasets.labelled import Origin, origin_of
from helpers.errors import require
from helpers.lesson import frontend
from helpers.lesson.data import BCCD, CIFAR10, MNIST, SIGNS, real_or_stand_in
from helpers.lesson.exercises import check
from helpers.lesson.keeping import kept_folder, lasting_folder
from helpers.lesson.live import NotebookWatcher
from helpers.lesson.widgets import Control, Draw, Explorer, starting_values, try_extremes
from helpers.runtime.device import choose_device, describe, place
from helpers.runtime.files import write_json
from helpers.runtime.paths import checkout, runs_folder
from helpers.training.loop import Epoch, Task, Trainer
from helpers.training.optimising import Schedule

PROFILES = ("smoke", "laptop", "full")
T = TypeVar("T")


class Lesson:
    """Seeds the run, says how it is set up, and marks all that comes from stand-in data.

    `needs` names the real dataset that the notebook reads. It is fetched at once, so that a
    problem with it shows before any training. `root` is where the reader keeps it; for
    photos, it is the reader's own dataset, and BCCD is used without one. `keep` is a folder for
    checkpoints that outlives this machine, such as one on Google Drive.
    """

    def __init__(
        self,
        name: str,
        profile: str | None = None,
        seed: int = 0,
        needs: Literal["mnist", "cifar10", "photos", "traffic-signs"] | None = None,
        root: str | Path | None = None,
        keep: str | Path | None = None,
    ) -> None:
        self.started_at = time.monotonic()
        self.profile = profile or os.environ.get("VISION_PROFILE") or "laptop"
        require(
            self.profile in PROFILES, f"The profile is one of {PROFILES}, not {self.profile!r}."
        )
        self.name, self.seed, self.device = name, seed, choose_device()
        self.folder = runs_folder(checkout() or Path()) / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.root = Path(root).expanduser() if root else None
        self.keep = lasting_folder(keep) if keep else None
        self.data: Origin = "generated"
        self.results: dict[str, float | str] = {}
        if needs == "mnist":
            self.mnist, self.root = real_or_stand_in(MNIST, self.root)
            self.data = self.mnist.origin
        elif needs == "cifar10":
            self.cifar10, self.root = real_or_stand_in(CIFAR10, self.root)
            self.data = self.cifar10.origin
        elif needs:
            self.root, _ = real_or_stand_in(BCCD if needs == "photos" else SIGNS, self.root)
            self.data = origin_of(self.root)
        torch.manual_seed(seed)
        device = describe(self.device)
        print(f"profile: {self.profile} | data: {self.data} | device: {device} | seed: {seed}")

    @property
    def mark(self) -> str:
        return " [stand-in]" if self.data == "stand-in" else ""

    def pick(self, smoke: T, laptop: T, full: T | None = None) -> T:
        """The value for this profile. `full` is as `laptop` unless given."""
        values = {"smoke": smoke, "laptop": laptop, "full": laptop if full is None else full}
        return values[self.profile]

    def show(self, figure: plots.Figure) -> None:
        display(frontend.picture(plots.to_png(figure, self.data)), raw=True)

    def source(self, *objects: Any) -> None:
        frontend.show_source(objects)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        frontend.show_table([*header[:-1], header[-1] + self.mark], rows)

    def report(self, **figures: float | str) -> None:
        """Print figures of merit, and keep them for results.json."""
        self.results |= figures
        for name, value in figures.items():
            form = "" if isinstance(value, str) else "," if isinstance(value, int) else ".4f"
            print(f"{name}: {value:{form}}{self.mark}")

    def explore(self, draw: Draw, drag: tuple[str, str] | None = None, **controls: Control) -> None:
        """Show `draw(**values)` under its controls. A headless run shows the first picture."""
        if frontend.is_watched():
            explorer = Explorer(draw, controls, self.data, drag)
            view = {"version_major": 2, "version_minor": 0, "model_id": explorer.widget.model_id}
            still = frontend.picture(bytes(explorer.image.value))  # for viewers with no kernel
            display(still | {"application/vnd.jupyter.widget-view+json": view}, raw=True)
            return
        if self.profile == "smoke":  # no test moves a slider, so try the ends here
            try_extremes(draw, controls)
        self.show(draw(**starting_values(controls)))

    def watcher(self, quiet: bool = False) -> NotebookWatcher:
        return NotebookWatcher(self.data, self.mark, quiet)

    def train(self, name: str, quiet: bool = False, **flags: Any) -> api.Run:
        """`vision train` with live curves. A rerun replaces the run or, with `keep`, resumes it."""
        root = None if flags.get("dataset") == "shapes" else self.root
        flags, folder = {"seed": self.seed, "root": root} | flags, self.folder / name
        if self.keep and "output_dir" not in flags:
            folder = kept_folder(self.keep / self.name, name, flags)
            if (folder / "last.pt").exists():
                return api.train(self.watcher(quiet), resume=folder, device=flags.get("device"))
        defaults = {"output_dir": folder, "overwrite": "output_dir" not in flags}
        return api.train(self.watcher(quiet), **defaults | flags)

    def fit(
        self,
        task: Task,
        epochs: int,
        lr: float,
        batch_size: int = 32,
        quiet: bool = True,
        average: bool = False,
        passes: int = 1,
    ) -> list[Epoch]:
        """Train a task that the notebook put together, on the shared loop. Writes no files."""
        place(task.model, self.device)
        return Trainer(task, Schedule(epochs, batch_size, lr, passes, average)).fit(
            self.watcher(quiet)
        )

    def check(self, answer: Callable[..., Any]) -> None:
        """Say whether an exercise's function is right and, if not, what is wrong."""
        print(check(answer).message)

    def finish(self) -> None:
        """Write results.json."""
        seconds = round(time.monotonic() - self.started_at, 1)
        run = {"profile": self.profile, "data": self.data, "seed": self.seed, "seconds": seconds}
        write_json(
            self.folder / "results.json", run | {"device": describe(self.device)} | self.results
        )
        print(f"Finished in {seconds:.0f} s{self.mark}.")
