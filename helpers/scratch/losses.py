"""Losses. From outputs (N, classes) and labels (N,) to the mean loss and the outputs' error."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from helpers.scratch.layers import Array

Labels = NDArray[np.integer]
Loss = Callable[[Array, Labels], tuple[float, Array]]


def squared_error(outputs: Array, labels: Labels) -> tuple[float, Array]:
    """Half the squared distance from a 1 for the right class and a 0 for the others."""
    difference = outputs.copy()
    difference[np.arange(len(labels)), labels] -= 1
    return float(np.sum(difference**2)) / 2 / len(labels), difference / len(labels)


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=1, keepdims=True)  # changes nothing, and stops an overflow
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def cross_entropy(logits: Array, labels: Labels) -> tuple[float, Array]:
    """Minus the log of the probability that softmax gives the right class."""
    log_probabilities, right = log_softmax(logits), (np.arange(len(labels)), labels)
    error = np.exp(log_probabilities)
    error[right] -= 1
    return -float(log_probabilities[right].mean()), error / len(labels)
