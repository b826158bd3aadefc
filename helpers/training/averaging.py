"""An exponential moving average (EMA) of a model's weights."""

import torch
from torch import Tensor, nn

MEMORY = 0.05  # the average reaches back over about this share of the steps so far


class WeightAverage:
    """The weights jitter from step to step, and their recent average is steadier.

    It keeps a second set of weights and batch-norm statistics. `swap` exchanges the two sets.
    """

    def __init__(self, model: nn.Module) -> None:
        self.inside = [
            tensor for tensor in model.state_dict().values() if tensor.is_floating_point()
        ]
        self.outside = [tensor.clone() for tensor in self.inside]

    def update(self, step: int) -> None:
        """Move the average, which must be outside, towards the model's weights."""
        torch._foreach_lerp_(self.outside, self.inside, 1 / (1 + MEMORY * step))

    def swap(self) -> None:
        previous: list[Tensor] = [tensor.clone() for tensor in self.inside]
        torch._foreach_copy_(self.inside, self.outside)
        self.outside = previous
