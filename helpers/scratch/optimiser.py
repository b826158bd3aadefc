"""Stochastic gradient descent."""

from collections.abc import Sequence

import numpy as np

from helpers.scratch.layers import Parameter


class SGD:
    def __init__(self, parameters: Sequence[Parameter], momentum: float = 0.0) -> None:
        self.parameters, self.momentum = parameters, momentum
        self.velocities = [np.zeros_like(parameter.value) for parameter in parameters]

    def step(self, lr: float) -> None:
        """velocity = momentum * velocity + gradient, and then value -= lr * velocity.

        Each line works in place. A new array for `lr * velocity` is slow to fill, so the
        velocity itself is scaled for a moment instead. That needs an lr above 0.
        """
        for parameter, velocity in zip(self.parameters, self.velocities, strict=True):
            velocity += parameter.gradient
            velocity *= lr
            parameter.value -= velocity
            velocity *= self.momentum / lr  # ready for the next step
