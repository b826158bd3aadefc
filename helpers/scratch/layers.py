"""Layers. `forward` gives the outputs; `backward` turns their error into the inputs' error.

An array's *error* is the gradient of the loss with respect to it, and has its shape.
"""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[np.floating]


class Parameter:
    """Numbers to learn, and the loss's gradient with respect to them."""

    def __init__(self, value: Array) -> None:
        self.value: Array = value.astype(np.float32)
        self.gradient: Array = np.zeros_like(self.value)


def starting_weights(shape: tuple[int, ...], random: Generator, limit: float | None) -> Parameter:
    """Uniform in ±limit, for a shape (outputs, ...). He's limit keeps a ReLU's signal steady."""
    limit = math.sqrt(6 / math.prod(shape[1:])) if limit is None else limit
    return Parameter(random.uniform(-limit, limit, shape))


class Layer(ABC):
    parameters: Sequence[Parameter] = ()

    @abstractmethod
    def forward(self, inputs: Array) -> Array:
        """The outputs. Also remembers what `backward` will need."""

    @abstractmethod
    def backward(self, error: Array) -> Array:
        """The error of the latest inputs, from that of the outputs."""

    def find_gradients(self, error: Array) -> None:  # noqa: B027 (most layers have no parameters)
        """Set the gradient of each parameter, from the error of the outputs."""


class Dense(Layer):
    """Each output is a weighted sum of all inputs, plus a bias: (N, inputs) -> (N, outputs)."""

    def __init__(self, inputs: int, outputs: int, random: Generator, limit: float | None = None):
        self.weights = starting_weights((outputs, inputs), random, limit)
        self.biases = Parameter(np.zeros(outputs))
        self.parameters = self.weights, self.biases

    def forward(self, inputs: Array) -> Array:
        weights = self.weights.value
        self.inputs = inputs.astype(weights.dtype, copy=False)
        return (weights @ self.inputs.T).T + self.biases.value  # faster than inputs @ weights.T

    def find_gradients(self, error: Array) -> None:
        error = error.astype(self.inputs.dtype, copy=False)
        np.dot(error.T, self.inputs, out=self.weights.gradient)  # `out` reuses the memory
        error.sum(axis=0, out=self.biases.gradient)

    def backward(self, error: Array) -> Array:
        return error @ self.weights.value


class Sigmoid(Layer):
    def forward(self, inputs: Array) -> Array:
        self.outputs = 0.5 + 0.5 * np.tanh(inputs / 2)  # 1 / (1 + exp(-x)), but cannot overflow
        return self.outputs

    def backward(self, error: Array) -> Array:
        return error * self.outputs * (1 - self.outputs)


class ReLU(Layer):
    def forward(self, inputs: Array) -> Array:
        self.outputs = np.maximum(inputs, 0)
        return self.outputs

    def backward(self, error: Array) -> Array:
        return error * (self.outputs > 0)


class Sequential:
    """Layers one after another."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = list(layers)

    @property
    def parameters(self) -> list[Parameter]:
        return [parameter for layer in self.layers for parameter in layer.parameters]

    def forward(self, values: Array) -> Array:
        for layer in self.layers:
            values = layer.forward(values)
        return values

    def backward(self, error: Array) -> None:
        """Backpropagation: from the error of the outputs to the gradient of every parameter."""
        for layer in reversed(self.layers):
            layer.find_gradients(error)
            if layer is not self.layers[0]:  # the image is not learned, so nobody needs its error
                error = layer.backward(error)

    def in_float64(self) -> "Sequential":
        """Convert the parameters in place: checking gradients needs the extra digits."""
        for parameter in self.parameters:
            parameter.value = parameter.value.astype(np.float64)
            parameter.gradient = np.zeros_like(parameter.value)
        return self


def mlp(
    sizes: Sequence[int],
    random: Generator,
    activation: Callable[[], Layer] = ReLU,
    limit: float | None = None,
) -> Sequential:
    """Dense layers between these sizes, with the activation after all but the last."""
    layers: list[Layer] = []
    for inputs, outputs in itertools.pairwise(sizes):
        layers += [Dense(inputs, outputs, random, limit), activation()]
    return Sequential(layers[:-1])
