"""Judging an answer against worked cases."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch


@dataclass(frozen=True)
class Case:
    arguments: tuple[Any, ...]
    expected: Any
    hint: str
    mistakes: Sequence[tuple[Any, str]] = ()  # what a known mistake returns, and what to say
    as_indices: bool = False  # then 7.0 will not do for 7


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["untouched", "wrong", "right"]
    message: str


def judge(answer: Callable[..., Any], cases: Sequence[Case]) -> Verdict:
    """Never raises, so no answer stops "Run all". Any sequence, array or tensor counts."""
    name = answer.__name__
    for index, case in enumerate(cases):
        shown = (getattr(each, "__name__", None) or repr(_plain(each)) for each in case.arguments)
        call = f"{name}({', '.join(shown)})"
        try:
            result = _plain(answer(*copy.deepcopy(case.arguments)))
        except Exception as error:
            return Verdict("wrong", f"✗ {call} raised {error!r}.\n  {case.hint}")
        if result is None and index == 0:
            return Verdict("untouched", f"○ {name} returns nothing yet. Fill it in and run again.")
        if not _agree(result, case.expected):
            hint = next((say for value, say in case.mistakes if _agree(result, value)), case.hint)
            gave = f"✗ {call}\n  gave {result}, and should give {_plain(case.expected)}."
            return Verdict("wrong", f"{gave}\n  {hint}")
        if case.as_indices and np.asarray(result).dtype.kind == "f":
            return Verdict("wrong", f"✗ {call}\n  gave {result}. An index must be an int.")
    return Verdict("right", f"✓ {name} is right on all {len(cases)} cases.")


def _plain(value: Any) -> Any:
    if isinstance(value, torch.Tensor | np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, list | tuple | Iterator):
        return [_plain(item) for item in value]
    return round(value, 6) if isinstance(value, float) else value


def _agree(result: Any, expected: Any) -> bool:
    try:
        same_shape = np.shape(result) == np.shape(expected)
        slack = 0 if isinstance(expected, int) else 1e-4  # a large count must be exact
        return same_shape and np.allclose(result, expected, rtol=slack, atol=1e-4)
    except (TypeError, ValueError):  # text, None or ragged lists
        return False
