"""Any cell can be run again: at once, and after the whole notebook has run."""

import pytest
import torch

from helpers.lesson import session
from tests.conftest import REAL_DATA
from tests.notebook_sources import NOTEBOOKS, sources


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_each_cell_twice_and_then_each_again_from_the_last_to_the_first(name, monkeypatch):
    monkeypatch.setenv("VISION_PROFILE", "smoke")
    monkeypatch.setenv("VISION_DATA", str(REAL_DATA))
    monkeypatch.setattr(session, "try_extremes", lambda *_: None)  # nbval's run does that
    cells, variables = sources("code", name), {}
    with torch.enable_grad():  # a notebook may switch it off for good
        for cell in [*(cell for cell in cells for _ in range(2)), *reversed(cells)]:
            exec(compile(cell, cell.splitlines()[0], "exec"), variables)
    assert (variables["lesson"].folder / "results.json").exists()
