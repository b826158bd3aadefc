"""Several processes, started by torchrun, that train one model. Alone, all this does nothing."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch import distributed as group

T = TypeVar("T")


def rank() -> int:
    """This process's number. Number 0, the leader, writes the files."""
    return int(os.environ.get("RANK", 0)) if world_size() > 1 else 0


def world_size() -> int:
    # A cluster's scheduler may set WORLD_SIZE for a job that is not meant to be shared.
    return int(os.environ["WORLD_SIZE"]) if "TORCHELASTIC_RUN_ID" in os.environ else 1


def join(device: torch.device) -> None:
    if world_size() > 1 and not group.is_initialized():
        group.init_process_group("nccl" if device.type == "cuda" else "gloo")
        atexit.register(group.destroy_process_group)


def my_part(indices: Tensor) -> Tensor:
    """Each index goes to exactly one process, so parts may differ in length by one."""
    return indices.tensor_split(world_size())[rank()]


def summed(values: Tensor) -> Tensor:
    """The sum over all processes. No gradient flows through it."""
    total = values.detach().clone()
    if world_size() > 1:
        group.all_reduce(total)
    return total


def gathered(mine: T) -> list[T]:
    """What each process holds, in their order."""
    everyones: list[Any] = [mine] * world_size()
    if world_size() > 1:
        group.all_gather_object(everyones, mine)
    return everyones


def follow_leader(model: nn.Module) -> None:
    """Take its weights and batch-norm statistics, which each process keeps for its own images."""
    if world_size() > 1:
        for tensor in model.state_dict().values():
            dense = tensor.contiguous()
            group.broadcast(dense, src=0)
            tensor.copy_(dense)


@contextmanager
def own_randomness(device: torch.device) -> Iterator[None]:
    """Within it, each process draws its own numbers. After it, all draw alike again."""
    if world_size() == 1:
        yield
        return
    seed = int(torch.randint(2**62, (world_size(),))[rank()])
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield
