import sys
from types import SimpleNamespace

import pytest

from helpers.errors import VisionError
from helpers.lesson import Lesson, keeping
from tests.api.test_training import InterruptAt, weights


def test_a_kept_run_goes_on_after_a_disconnect_and_other_flags_replace_nothing(
    tiny, tmp_path, capsys
):
    flags = tiny | {"dataset": "shapes", "epochs": 3}
    whole = Lesson("plain").train("run", **flags)
    cut_off = Lesson("kept", keep=tmp_path / "drive")
    cut_off.watcher = lambda _: InterruptAt(5)
    with pytest.raises(KeyboardInterrupt):
        cut_off.train("run", **flags)
    again = Lesson("kept", keep=tmp_path / "drive")
    run = again.train("run", **flags)
    assert "from step 3" in capsys.readouterr().out and run.folder.is_relative_to(
        tmp_path / "drive"
    )
    assert weights(run.folder / "last.pt").equal(weights(whole.folder / "last.pt"))
    other = again.train("run", **flags | {"lr": 1e-4})
    assert other.folder != run.folder and weights(run.best).equal(weights(whole.best))


def test_google_drive_is_mounted_on_colab_and_refused_elsewhere(monkeypatch):
    with pytest.raises(VisionError, match="only Colab"):
        keeping.lasting_folder("/content/drive/MyDrive/vision")
    mounted = []
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "google.colab.drive", SimpleNamespace(mount=mounted.append))
    keeping.lasting_folder("/content/drive/MyDrive/vision")
    assert mounted == ["/content/drive"]
    monkeypatch.setenv("KAGGLE_KERNEL_RUN_TYPE", "Interactive")
    with pytest.raises(VisionError, match="only Colab"):
        keeping.lasting_folder("/content/drive/MyDrive/vision")
