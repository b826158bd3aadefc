"""Running a notebook's source in this process, only as far as a benchmark needs."""

import contextlib
import io
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import jupytext
import torch

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"


def run_until(
    source: Path, is_done: Callable[[dict[str, Any]], bool], **parameters: Any
) -> dict[str, Any]:
    """Run cells in the laptop profile until `is_done(variables)`, and return the variables."""
    variables: dict[str, Any] = {}
    with (
        TemporaryDirectory() as runs,
        mock.patch.dict(os.environ, VISION_RUNS=runs, VISION_PROFILE="laptop"),
        contextlib.redirect_stdout(io.StringIO()),
        torch.enable_grad(),  # a notebook may switch it off
    ):
        for cell in jupytext.read(source).cells:
            if cell.cell_type == "code" and not is_done(variables):
                exec(cell.source, variables)
            if "parameters" in cell.metadata.get("tags", []):
                variables |= parameters
    return variables
