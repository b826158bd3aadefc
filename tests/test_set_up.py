import os
import shutil
import subprocess
import sys

from tests.notebook_sources import NOTEBOOKS, ROOT
from tools.set_up import is_up_to_date, with_set_up

NAME = "05_boxes_and_nms"


def run_cell(folder, then=""):
    """In a Python that has nothing installed."""
    code = f"{NOTEBOOKS[NAME].cells[1].source}\n{then}"
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [sys.executable, "-S", "-c", code]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def test_every_notebook_has_the_same_cell():
    assert len({notebook.cells[1].source for notebook in NOTEBOOKS.values()}) == 1
    assert all(is_up_to_date(notebook, name) for name, notebook in NOTEBOOKS.items())


def test_one_setting_writes_the_cell_and_the_badges_and_takes_them_away_again():
    bare = with_set_up(NOTEBOOKS[NAME], NAME, "")
    linked = with_set_up(bare, NAME, "https://github.com/owner/course.git")
    assert 'REPOSITORY = "https://github.com/owner/course.git"' in linked.cells[1].source
    assert linked.cells[0].source.count(f"owner/course/blob/main/notebooks/{NAME}.ipynb") == 2
    assert with_set_up(linked, NAME, "").cells == bare.cells and "http" not in bare.cells[0].source


def test_an_uploaded_folder_is_used_as_it_is(tmp_path):
    shutil.copytree(ROOT / "helpers", tmp_path / "course/helpers")
    done = run_cell(tmp_path, "import helpers; print(helpers.__file__)")
    assert done.stdout.strip() == str(tmp_path / "course/helpers/__init__.py")


def test_somebody_elses_helpers_is_named(tmp_path):
    (tmp_path / "helpers.py").touch()
    assert "helpers.py: it is another `helpers`" in run_cell(tmp_path).stderr
