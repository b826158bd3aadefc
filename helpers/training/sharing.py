"""One batch, shared out among processes whose gradients add up to the whole batch's."""

from collections.abc import Callable

from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from helpers.runtime import distributed
from helpers.runtime.device import device_of

Losses = Callable[[Tensor], dict[str, Tensor]]


class _MyPart(nn.Module):
    def __init__(self, model: nn.Module, losses: Losses) -> None:
        super().__init__()
        self.weights, self.losses = nn.ParameterList(model.parameters()), losses

    def forward(self, indices: Tensor) -> dict[str, Tensor]:
        mine = distributed.my_part(indices)
        # The processes' gradients are averaged, and one with more images must count for more.
        weight = len(mine) * distributed.world_size() / len(indices)
        return {name: weight * term for name, term in self.losses(mine).items()}


def shared(model: nn.Module, losses: Losses) -> Losses:
    """`losses`, each a mean over examples, for this process's part of a batch."""
    if distributed.world_size() == 1:
        return losses
    distributed.join(device_of(model))
    return DistributedDataParallel(_MyPart(model, losses))
