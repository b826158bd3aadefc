"""The files of a training run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from helpers import plots
from helpers.api.folders import output_folder, refuse_to_overwrite
from helpers.api.reports import score_checkpoint
from helpers.api.run_setup import Setup, resumed_file, resumed_folder
from helpers.datasets.splitting import LIST_FILES, write_lists
from helpers.detector import Detector
from helpers.errors import VisionError, require
from helpers.inference.checkpoint import Checkpoint, load_checkpoint
from helpers.options import DRAWING_CONFIDENCE, TrainOptions
from helpers.runtime.device import device_of
from helpers.runtime.files import file_stamp, sole_writer, write_json
from helpers.training.detection import score_on
from helpers.training.loop import Epoch

RUN_FILES = (
    "best.pt",
    "last.pt",
    "history.json",
    "history.png",
    "predictions.png",
    "best_metrics.json",
)
SPLIT_FOLDER = "split"
SPLIT_FILES = tuple(f"{SPLIT_FOLDER}/{name}" for name in LIST_FILES)
SECONDS_BETWEEN_PLOTS = 10
IMAGES_SHOWN = 8


def best_epoch(history: list[Epoch]) -> int:
    """By both figures: mAP@0.5 alone soon reaches its ceiling, and would then choose by luck."""
    return int(max(history, key=lambda row: row["map50"] + row["map50_95"])["epoch"])


def refuse_taken_folder(options: TrainOptions) -> None:
    folder, source = options.output_dir, resumed_folder(options)
    if not (folder and source and folder.resolve() == source.resolve()):
        refuse_to_overwrite(folder, RUN_FILES, options.overwrite)


@contextmanager
def open_run(setup: Setup, options: TrainOptions) -> Iterator["RunFiles"]:
    """The run's folder, which no other run may use meanwhile, with a last.pt to resume from."""
    if setup.new_split and options.output_dir:
        require(
            str((options.output_dir / SPLIT_FOLDER).resolve()) != setup.recipe.split_dir,
            "The new split would replace --split-dir. Choose another --output-dir.",
        )
        refuse_to_overwrite(options.output_dir, SPLIT_FILES, options.overwrite)
    source = resumed_folder(options)
    dataset = setup.photos.export.data_folder if setup.photos else None
    files = RunFiles(output_folder(options.output_dir or source, "train", dataset), setup)
    with sole_writer(files.folder):
        refuse_taken_folder(options)  # another run may have come and gone while this one read
        if source:
            last = resumed_file(options)
            require(
                file_stamp(last) == setup.resumed_stamp,
                f"Another run went on from {last} while this one was reading it. Resume again.",
            )
            files.take_over(source)
        else:
            files.begin()
        yield files


class RunFiles:
    def __init__(self, folder: Path, setup: Setup) -> None:
        self.folder, self.setup, self.trainer = folder, setup, setup.trainer
        self.best, self.last = folder / "best.pt", folder / "last.pt"
        self.device, self.plotted_at = device_of(setup.template.detector), time.monotonic()

    def begin(self) -> None:
        self._clear()  # only now that nothing is left to go wrong with the flags or the data
        if self.setup.photos and self.setup.new_split:
            write_lists(self.folder / SPLIT_FOLDER, self.setup.photos, self.setup.new_split)
        self._save_last()

    def take_over(self, source: Path) -> None:
        """Go on from a restored trainer, whose best epoch so far lies in the `source` folder."""
        history, earlier_best = self.trainer.history, None
        if history and best_epoch(history) < len(history):
            require(
                (source / "best.pt").is_file(),
                f"This run's best epoch was {best_epoch(history)}, but there is no "
                f"best.pt in {source}. Put it beside last.pt.",
            )
            earlier_best = load_checkpoint(source / "best.pt", self.device)
        if not self.folder.samefile(source):
            self._clear()  # only now that nothing is left to refuse
            if earlier_best:
                earlier_best.save(self.best)
        self.record_epoch()

    def record_epoch(self) -> None:
        history = self.trainer.history
        # best.pt goes first: after a crash between the two saves, the epoch is simply repeated.
        if history and best_epoch(history) == len(history):
            self._checkpoint().save(self.best)
        self._save_last()
        write_json(self.folder / "history.json", history)
        if history and time.monotonic() - self.plotted_at > SECONDS_BETWEEN_PLOTS:
            self._plot_history()

    def finish(self) -> tuple[Detector, dict[str, Any]]:
        """Score and draw best.pt. Returns its detector and its metrics."""
        best, held_out = load_checkpoint(self.best, self.device), self.setup.data.val
        val, split = held_out.images, "train" if self.setup.recipe.overfit else "val"
        found, metrics = score_checkpoint(best, held_out, split)
        coco = score_on(val, found, "coco")
        metrics |= {"map50_95": coco.map50_95, "map50_95_protocol": coco.protocol}
        metrics |= {"repairs": self.setup.data.notes}
        write_json(self.folder / "best_metrics.json", metrics)

        confident = found[found.scores >= DRAWING_CONFIDENCE]
        figure = plots.gallery(val[:IMAGES_SHOWN], confident)
        plots.save(figure, self.folder / "predictions.png", val.origin)
        self._plot_history()
        return best.detector, metrics

    def _clear(self) -> None:
        for name in [*RUN_FILES, *(SPLIT_FILES if self._holds_stale_split() else ())]:
            (self.folder / name).unlink(missing_ok=True)

    def _holds_stale_split(self) -> bool:
        """Whether the run that is being replaced made the lists, and this one does not use them."""
        folder = (self.folder / SPLIT_FOLDER).resolve()
        if folder.is_dir() and str(folder) != self.setup.recipe.split_dir:
            with suppress(VisionError):  # then nobody can say whose they are, and they stay
                return load_checkpoint(self.last, self.device).held_out_hashes is not None
        return False

    def _checkpoint(self) -> Checkpoint:
        return replace(self.setup.template, epoch=len(self.trainer.history))

    def _save_last(self) -> None:
        replace(self._checkpoint(), trainer=self.trainer.state()).save(self.last)

    def _plot_history(self) -> None:
        split = "training" if self.setup.recipe.overfit else "validation"
        figure = plots.history(self.trainer.history, self.setup.recipe.epochs, split)
        plots.save(figure, self.folder / "history.png", self.setup.data.train.origin)
        self.plotted_at = time.monotonic()
