import os

import pytest

from helpers import api
from helpers.runtime.paths import data_folder
from helpers.training.loop import Watcher

REAL_DATA = data_folder()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With VISION_NO_SKIPS=1, as in CI, missing data or a missing peer fails the test."""
    report = yield
    if report.skipped and os.environ.get("VISION_NO_SKIPS") == "1":
        report.outcome, report.longrepr = "failed", f"Not allowed to skip: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    """No test reaches a real host, or writes to the reader's data and runs."""
    monkeypatch.setenv("VISION_OFFLINE", "1")
    monkeypatch.setenv("VISION_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("VISION_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("VISION_RUNS", str(tmp_path / "runs"))
    monkeypatch.delenv("VISION_PROFILE", raising=False)


@pytest.fixture(scope="session")
def real_data():
    def find(name):
        if not (REAL_DATA / name).exists():
            pytest.skip(f"{name} is not in the data folder")
        return REAL_DATA / name

    return find


@pytest.fixture(scope="session")
def trained_run(tmp_path_factory):
    """A detector that is good at shapes. Tests only read its folder."""
    folder = tmp_path_factory.mktemp("trained")
    flags = {"width": 0.5, "train_size": 1500, "val_size": 100, "epochs": 5, "batch_size": 16}
    return api.train(Watcher(), output_dir=folder, device="cpu", **flags)


@pytest.fixture
def tiny():
    """Flags for a run that takes a moment and learns nothing."""
    sizes = {"train_size": 24, "val_size": 8, "epochs": 2, "batch_size": 8}
    return {"width": 0.125, "image_size": 48, "device": "cpu"} | sizes
