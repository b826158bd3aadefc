import io
import json

import pytest
from PIL import Image

from helpers import api, plots
from helpers.datasets.download import UnreachableError
from helpers.errors import VisionError
from helpers.lesson import Lesson, frontend


def test_the_parameter_beats_the_environment(monkeypatch):
    assert Lesson("test").pick(1, 2, 3) == 2
    monkeypatch.setenv("VISION_PROFILE", "smoke")
    assert (Lesson("test").pick(1, 2), Lesson("test", "full").pick(1, 2)) == (1, 2)
    with pytest.raises(VisionError, match="not 'gpu'"):
        Lesson("test", "gpu")


def test_everything_from_a_stand_in_is_marked(tiny, tmp_path, capsys):
    lesson = Lesson("test", "smoke", needs="mnist")
    run = lesson.train("digits", dataset="mnist", **tiny)
    lesson.report(score=0.5)
    lesson.table(["score"], [[0.5]])
    lesson.finish()
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("Stand-in data:") and "data/MNIST/raw" in lines[0]
    results = [line for line in lines if "score" in line or "epoch" in line]
    assert len(results) == 5 and all("stand-in" in line for line in results)

    saved = json.loads((tmp_path / "runs/test/results.json").read_text())
    assert saved.items() >= {"profile": "smoke", "data": "stand-in", "score": 0.5}.items()
    assert run.metrics["data"] == api.evaluate(checkpoint=run.best)["data"] == "stand-in"
    found = api.predict(checkpoint=run.best, images=run.folder / "history.png", conf_threshold=0)
    assert {row["data"] for row in found.detections} == {"stand-in"}
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["stand-in"]


@pytest.mark.parametrize(("data", "is_stamped"), [("real", False), ("stand-in", True)])
def test_only_stand_in_figures_are_stamped(data, is_stamped):
    image = Image.open(io.BytesIO(plots.to_png(plots.flow({"a": "b"}), data)))
    assert ((240, 228, 66) in dict(map(reversed, image.getcolors(10**6)))) == is_stamped


def test_a_named_root_never_turns_into_a_stand_in(tmp_path):
    with pytest.raises(UnreachableError):
        Lesson("test", needs="mnist", root=tmp_path)


def test_a_readers_text_stays_text(monkeypatch):
    pages = []
    monkeypatch.setattr(frontend, "publish", lambda _, markup: pages.append(markup))
    frontend.show_table(["class"], [["<b>cat</b>"]])
    assert "&lt;b&gt;cat" in pages[0]
    assert plots.to_png(plots.bars({"price": {r"$\not{math$": 1}}, "x", "y")).startswith(b"\x89PNG")
