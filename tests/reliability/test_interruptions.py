"""Whatever stops a run, its files open, and it resumes to the weights of a run never stopped."""

import os
import random
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
import torch

from helpers import api
from helpers.api import run_setup
from helpers.api.run_files import RUN_FILES
from helpers.errors import VisionError
from helpers.inference.checkpoint import load_checkpoint
from helpers.training.detection import DetectionTask
from helpers.training.loop import Watcher
from tests.api.test_training import InterruptAt, contents, weights
from tests.photo_folders import numbered, write_photos

FLAGS = {"width": 0.125, "image_size": 48, "train_size": 24, "val_size": 8, "batch_size": 8}
FLAGS |= {"epochs": 40, "dropout": 0.2}
VISION = Path(sys.executable).with_name("vision")
KILLED_WHILE_SAVING = """
import os, sys, torch
from helpers.cli import main

def save(content, file, whole=torch.save, calls=[]):
    whole(content, file)
    calls.append(file)
    if len(calls) == int(sys.argv[1]):
        file.truncate(file.tell() // 2)
        os.kill(os.getpid(), 9)

torch.save = save
main(sys.argv[2:])
"""


def train_command(folder):
    flags = (f"--{name.replace('_', '-')}={value}" for name, value in FLAGS.items())
    return ["train", *flags, "--device=cpu", f"--output-dir={folder}"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return api.train(Watcher(), output_dir=tmp_path_factory.mktemp("whole"), device="cpu", **FLAGS)


def assert_ends_alike(folder, whole):
    for file in folder.glob("*.pt"):
        load_checkpoint(file, torch.device("cpu"))
    resumed = api.train(Watcher(), resume=folder / "last.pt", device="cpu")
    assert resumed.history == whole.history and set(contents(folder)) == set(RUN_FILES)
    for name in ("last.pt", "best.pt"):
        assert weights(folder / name).equal(weights(whole.folder / name))


@contextmanager
def training_in_another_process(folder):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job ignores Ctrl-C, and would hand that down.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([VISION, *train_command(folder)], preexec_fn=heed, **pipes) as process:
        next(line for line in process.stdout if line.startswith("epoch"))
        yield process


@pytest.mark.parametrize("arch", ["fast", "yolo11n"])
def test_one_seed_gives_one_run_on_photos_bit_for_bit(tmp_path, arch):
    root = write_photos(tmp_path / "set", numbered("all", range(12)))
    flags = {"root": root, "arch": arch, "image_size": 64, "epochs": 3, "device": "cpu"}
    first, second = (api.train(Watcher(), **flags) for _ in range(2))
    assert first.history == second.history
    assert weights(first.folder / "last.pt").equal(weights(second.folder / "last.pt"))


@pytest.mark.parametrize("seed", range(2))
def test_a_kill_at_any_moment(whole, tmp_path, seed):
    with training_in_another_process(tmp_path / "run") as process:
        time.sleep(random.Random(seed).uniform(0, 0.2))
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert_ends_alike(tmp_path / "run", whole)


@pytest.mark.parametrize("save", [2, 3], ids=["best.pt", "last.pt"])
def test_a_kill_in_the_middle_of_a_save(whole, tmp_path, save):
    command = [sys.executable, "-c", KILLED_WHILE_SAVING, str(save), *train_command(tmp_path)]
    assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
    assert len(list(tmp_path.glob(".*.partial"))) == 1
    assert_ends_alike(tmp_path, whole)


def test_ctrl_c_says_how_to_go_on(whole, tmp_path):
    with training_in_another_process(tmp_path / "run") as process:
        process.send_signal(signal.SIGINT)
        message = process.communicate()[1]
    assert process.returncode == 130
    assert message == f"Interrupted. To go on: vision train --resume {tmp_path}/run/last.pt\n"
    assert_ends_alike(tmp_path / "run", whole)


def test_a_second_run_is_kept_out_of_a_folder_in_use(whole, tmp_path):
    with training_in_another_process(folder := tmp_path / "run") as process:
        process.send_signal(signal.SIGSTOP)
        try:
            for flags in ({"resume": folder}, FLAGS | {"output_dir": folder, "overwrite": True}):
                with pytest.raises(VisionError, match="Another run is writing"):
                    api.train(Watcher(), **flags)
        finally:
            process.send_signal(signal.SIGCONT)
        process.communicate()
    assert process.returncode == 0 and weights(folder / "best.pt").equal(weights(whole.best))


def test_a_resume_that_was_overtaken_does_not_wind_the_run_back(whole, tmp_path, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        api.train(InterruptAt(7), output_dir=tmp_path, device="cpu", **FLAGS)

    def overtaken(*arguments):
        monkeypatch.setattr(run_setup, "resume", resume)
        setup = resume(*arguments)
        api.train(Watcher(), resume=tmp_path, device="cpu")
        return setup

    resume = run_setup.resume
    monkeypatch.setattr(run_setup, "resume", overtaken)
    with pytest.raises(VisionError, match="Another run went on"):
        api.train(Watcher(), resume=tmp_path, device="cpu")
    assert weights(tmp_path / "last.pt").equal(weights(whole.folder / "last.pt"))


@contextmanager
def no_room_beyond(size):
    """To a program, a limit on the size of files is a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("room", [0, 20_000, 100_000])
def test_a_full_disk_is_named_and_costs_no_file(whole, tmp_path, room):
    with pytest.raises(KeyboardInterrupt):
        api.train(InterruptAt(7), output_dir=tmp_path, device="cpu", **FLAGS)
    with pytest.raises(VisionError, match=r"\.pt cannot be written: File too large"):  # noqa: SIM117
        with no_room_beyond(room):
            api.train(Watcher(), resume=tmp_path, device="cpu")
    assert_ends_alike(tmp_path, whole)


def test_a_read_only_folder_is_named_and_untouched(whole):
    before = contents(whole.folder)
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*bound_by_modes, VISION, "train", "--resume", whole.folder, "--epochs", "41"]
    whole.folder.chmod(0o555)
    try:
        done = subprocess.run(command, capture_output=True, text=True)
    finally:
        whole.folder.chmod(0o755)
    assert done.stderr == f"error: {whole.folder} cannot be written: Permission denied.\n"
    assert done.returncode == 1 and contents(whole.folder) == before


def test_a_loss_that_is_not_finite_leaves_the_last_good_checkpoint(whole, tmp_path, monkeypatch):
    losses, steps = DetectionTask.losses, iter(range(1, 100))

    def spoiled(task, indices):
        terms = losses(task, indices)
        return terms | {"class": terms["class"] * (torch.nan if next(steps) == 8 else 1)}

    with monkeypatch.context() as patch:
        patch.setattr(DetectionTask, "losses", spoiled)
        with pytest.raises(VisionError, match="class loss stopped being finite at step 8"):
            api.train(Watcher(), output_dir=tmp_path, device="cpu", **FLAGS)
    assert torch.load(tmp_path / "last.pt")["epoch"] == 2
    assert_ends_alike(tmp_path, whole)
