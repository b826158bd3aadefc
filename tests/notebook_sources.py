"""The notebooks as tests read them."""

from pathlib import Path

import jupytext

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = {path.stem: jupytext.read(path) for path in sorted((ROOT / "notebooks").glob("*.py"))}


def sources(cell_type, name=None):
    notebooks = [NOTEBOOKS[name]] if name else NOTEBOOKS.values()
    return [cell.source for each in notebooks for cell in each.cells if cell.cell_type == cell_type]
