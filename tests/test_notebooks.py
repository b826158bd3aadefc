import json
import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest

from tests.notebook_sources import NOTEBOOKS, ROOT, sources
from tools.notebooks import pair_problems

NMS = "05_boxes_and_nms"


def tagged(notebook, tag):
    return [
        index for index, cell in enumerate(notebook.cells) if tag in cell.metadata.get("tags", [])
    ]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_the_shape_of_a_lesson(name):
    code, prose = "\n".join(sources("code", name)), "\n".join(sources("markdown", name))
    assert len(tagged(NOTEBOOKS[name], "parameters")) == 1
    assert len(tagged(NOTEBOOKS[name], "nbval-check-output")) >= 3
    assert code.count("lesson.check(") >= 3 and "## Bug clinic" in prose
    assert f'Lesson("{name}"' in code and code.endswith("lesson.finish()")
    assert set(re.findall(r"\]\((\w+)\.ipynb\)", prose)) <= set(NOTEBOOKS)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_committed_outputs_come_from_a_laptop_run_without_stand_ins(name):
    text = (ROOT / "notebooks" / f"{name}.ipynb").read_text("utf-8")
    assert re.search(r"profile: laptop \| data: (real|generated) \|", text)


def test_a_pair_that_has_drifted_apart_is_noticed(tmp_path):
    for suffix in (".py", ".ipynb"):
        shutil.copy(ROOT / "notebooks" / f"{NMS}{suffix}", tmp_path)
    source = tmp_path / f"{NMS}.py"
    assert pair_problems(source) == []
    source.write_text(source.read_text("utf-8").replace("seed = 0", "seed = 1"), "utf-8")
    assert pair_problems(source) == [f"{NMS}.ipynb differs from {NMS}.py"]


def test_nbval_fails_on_a_broken_helper_by_comparing_outputs(tmp_path):
    notebook = nbformat.read(ROOT / "notebooks" / f"{NMS}.ipynb", 4)
    notebook.cells = notebook.cells[: tagged(notebook, "nbval-check-output")[1] + 1]
    for cell in notebook.cells:  # so that only nbval's own comparison can notice
        cell.source = re.sub(r"(?m)^assert .*", "", cell.source)
    (tmp_path / "start.ipynb").write_text(json.dumps(notebook))
    geometry = shutil.copytree(ROOT / "helpers", tmp_path / "helpers") / "boxes/geometry.py"
    geometry.write_text(geometry.read_text().replace("area(second) - shared", "area(second)"))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval-lax", "--nbval-current-env", "start.ipynb"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path), "VISION_PROFILE": "smoke"},
        capture_output=True,
        text=True,
    )
    assert "1 failed" in done.stdout and "iou:     0.1875" in done.stdout
