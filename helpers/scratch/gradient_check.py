"""Checking a hand-written gradient against the definition of a derivative."""

from collections.abc import Callable, Iterable

import numpy as np

from helpers.errors import require
from helpers.scratch.layers import Array, Sequential
from helpers.scratch.losses import Labels, Loss

NUDGE = 1e-6


def numerical_gradient(
    loss: Callable[[], float], values: Array, places: Iterable[int] | None = None
) -> Array:
    """The slope of `loss` at each flat place of `values` (all by default), found by nudging it."""
    require(values.dtype == np.float64, "float32 is too coarse for a nudge. Use in_float64().")
    slopes = []
    for place in range(values.size) if places is None else places:
        original = values.flat[place]
        values.flat[place] = original + NUDGE
        above = loss()
        values.flat[place] = original - NUDGE
        below = loss()
        values.flat[place] = original
        slopes.append((above - below) / (2 * NUDGE))
    return np.array(slopes)


def gradient_errors(
    network: Sequential, loss: Loss, inputs: Array, labels: Labels, samples: int = 20
) -> list[float]:
    """For each parameter, how far backpropagation is from nudging: 0 is equal, 1 is unrelated."""
    network.backward(loss(network.forward(inputs), labels)[1])
    errors = []
    for parameter in network.parameters:
        places = np.random.default_rng(0).permutation(parameter.value.size)[:samples]
        claimed = parameter.gradient.flat[places]
        measured = numerical_gradient(
            lambda: loss(network.forward(inputs), labels)[0], parameter.value, places
        )
        scale = float(np.linalg.norm(claimed) + np.linalg.norm(measured))
        errors.append(float(np.linalg.norm(claimed - measured) / max(scale, 1e-12)))
    return errors
