"""How far each weight moves at each step."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from torch import nn

WARM_UP = 0.1  # as a share of all steps
WEIGHT_DECAY = 0.1
FULL_PACE_INPUTS = 1024


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    lr: float
    passes: int = 1  # through the data per epoch, for sets too small to validate after each
    average: bool = False  # validate and keep a moving average of the weights

    def learning_rate(self, step: int, total_steps: int) -> float:
        """Up in a straight line to the peak, then down in a straight line towards zero."""
        progress = (step + 0.5) / total_steps
        return self.lr * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))


def parameter_groups(model: nn.Module) -> list[dict[str, Any]]:
    """Weights decay, gains and biases do not, and a very wide dense layer takes smaller steps.

    Adam moves every weight about equally far, so a unit's output jumps in proportion to its
    number of inputs.
    """
    groups = defaultdict(list)
    for tensor in model.parameters():
        pace = min(1.0, FULL_PACE_INPUTS / tensor.shape[1]) if tensor.ndim == 2 else 1.0
        groups[pace, WEIGHT_DECAY if tensor.ndim > 1 else 0.0].append(tensor)
    return [
        {"params": tensors, "pace": pace, "weight_decay": decay}
        for (pace, decay), tensors in groups.items()
    ]
