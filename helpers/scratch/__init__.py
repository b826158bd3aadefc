"""Networks in plain NumPy, with every gradient written by hand."""

from helpers.scratch.convolution import Conv2d, Flatten, MaxPool
from helpers.scratch.gradient_check import gradient_errors, numerical_gradient
from helpers.scratch.layers import Dense, Layer, Parameter, ReLU, Sequential, Sigmoid, mlp
from helpers.scratch.losses import cross_entropy, squared_error
from helpers.scratch.optimiser import SGD

__all__ = [
    "SGD",
    "Conv2d",
    "Dense",
    "Flatten",
    "Layer",
    "MaxPool",
    "Parameter",
    "ReLU",
    "Sequential",
    "Sigmoid",
    "cross_entropy",
    "gradient_errors",
    "mlp",
    "numerical_gradient",
    "squared_error",
]
