"""Layers for images, which here are (N, H, W, C): a pixel's channels lie side by side."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from helpers.scratch.layers import Array, Layer, Parameter, starting_weights


def pad(images: Array, padding: int) -> Array:
    """Add a border of zeros: (N, H, W, C) -> (N, H + 2 padding, W + 2 padding, C)."""
    return np.pad(images, [(0, 0), (padding, padding), (padding, padding), (0, 0)])


def crop(images: Array, padding: int) -> Array:
    """Take the border off again. This is padding's backward pass: the zeros are not learned."""
    _, height, width, _ = images.shape
    return images[:, padding : height - padding, padding : width - padding]


def windows(images: Array, kernel: int, stride: int, writeable: bool = False) -> Array:
    """Every window, without copying: (N, H, W, C) -> (N, rows, columns, kernel, kernel, C)."""
    view = sliding_window_view(images, (kernel, kernel), axis=(1, 2), writeable=writeable)
    return view[:, ::stride, ::stride].transpose(0, 1, 2, 4, 5, 3)


def cells(view: Array) -> Iterator[Array]:
    """Each cell in reading order, taken from all windows at once: (N, rows, columns, C)."""
    return (view[:, :, :, y, x] for y, x in np.ndindex(view.shape[3:5]))


class Conv2d(Layer):
    """A dense layer applied to every window: (N, H, W, inputs) -> (N, rows, columns, outputs)."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int,
        random: Generator,
        stride: int = 1,
        padding: int = 0,
    ) -> None:
        self.kernel, self.stride, self.padding = kernel, stride, padding
        self.weights = starting_weights((outputs, kernel, kernel, inputs), random, None)
        self.biases = Parameter(np.zeros(outputs))
        self.parameters = self.weights, self.biases

    def forward(self, inputs: Array) -> Array:
        self.padded = pad(inputs, self.padding)
        view = windows(self.padded, self.kernel, self.stride)
        filters = self.weights.value.reshape(len(self.weights.value), -1)  # a row per filter
        self.patches = view.reshape(-1, filters.shape[1])  # a row per window; this one copies
        return (self.patches @ filters.T + self.biases.value).reshape(*view.shape[:3], -1)

    def find_gradients(self, error: Array) -> None:
        error = error.reshape(len(self.patches), -1)
        np.matmul(error.T, self.patches, out=self.weights.gradient.reshape(error.shape[1], -1))
        error.sum(axis=0, out=self.biases.gradient)

    def backward(self, error: Array) -> Array:
        padded_error = np.zeros_like(self.padded)
        view = windows(padded_error, self.kernel, self.stride, writeable=True)
        filters = self.weights.value.reshape(len(self.weights.value), -1)
        patch_errors = (error.reshape(len(self.patches), -1) @ filters).reshape(view.shape)
        # Windows overlap, so one pixel collects error from several: add a cell at a time.
        for total, share in zip(cells(view), cells(patch_errors), strict=True):
            total += share
        return crop(padded_error, self.padding)


class MaxPool(Layer):
    """The largest value of each window, channel by channel. The windows may overlap."""

    def __init__(self, kernel: int, stride: int) -> None:
        self.kernel, self.stride = kernel, stride

    def forward(self, inputs: Array) -> Array:
        self.inputs = inputs
        self.outputs = windows(inputs, self.kernel, self.stride).max(axis=(3, 4))
        return self.outputs

    def backward(self, error: Array) -> Array:
        input_error = np.zeros_like(self.inputs)
        totals = cells(windows(input_error, self.kernel, self.stride, writeable=True))
        values = cells(windows(self.inputs, self.kernel, self.stride))
        for total, value in zip(totals, values, strict=True):
            share = error * (value == self.outputs)
            total += share
            error = error - share  # spent: in a tie, only the first maximum gets it
        return input_error


class Flatten(Layer):
    """(N, H, W, C) -> (N, C x H x W), channel by channel, which is the order PyTorch uses."""

    def forward(self, inputs: Array) -> Array:
        planes = inputs.transpose(0, 3, 1, 2)
        self.shape = planes.shape
        return planes.reshape(len(inputs), -1)

    def backward(self, error: Array) -> Array:
        return error.reshape(self.shape).transpose(0, 2, 3, 1)
