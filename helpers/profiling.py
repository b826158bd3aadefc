"""Counting and timing what a network does."""

import copy
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode


@dataclass(frozen=True)
class LayerCost:
    name: str
    flops: int
    seconds: float
    output_bytes: int
    moved_bytes: int  # what its operations read and write, weights included

    @property
    def intensity(self) -> float:
        """FLOPs per byte moved."""
        return self.flops / self.moved_bytes


def count_parameters(model: nn.Module) -> int:
    return sum(tensor.numel() for tensor in model.parameters())


@torch.no_grad()
def count_flops(model: nn.Module, inputs: Any) -> int:
    """Of its convolutions and matrix products. A multiply-add is two floating-point operations."""
    with FlopCounterMode(display=False) as counter:
        model(inputs)
    return counter.get_total_flops()


def seconds(work: Callable[[], object]) -> float:
    """Of one call. A GPU only queues its work, so wait for it before and after."""
    wait = torch.accelerator.synchronize if torch.accelerator.is_available() else lambda: None
    wait()
    start = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - start


def interleaved_medians(
    rivals: Mapping[str, Callable[[], object]], rounds: int
) -> dict[str, float]:
    """Seconds for each rival. They take turns after a warm-up, so noise hits them all alike."""
    times = [[seconds(work) for work in rivals.values()] for _ in range(rounds + 1)][1:]
    return dict(zip(rivals, map(median, zip(*times, strict=True)), strict=True))


@torch.no_grad()
def layer_costs(
    model: nn.Module, layers: Mapping[str, nn.Module], images: Tensor, rounds: int = 7
) -> list[LayerCost]:
    """Run the model once to catch each named layer's input, then measure each layer on that."""
    inputs: dict[nn.Module, Any] = {}
    hooks = [
        layer.register_forward_pre_hook(lambda layer, given: inputs.update({layer: given[0]}))
        for layer in layers.values()
    ]
    model(images)
    for hook in hooks:
        hook.remove()
    runs = {name: partial(layer, inputs[layer]) for name, layer in layers.items()}
    times = interleaved_medians(runs, rounds)
    return [
        LayerCost(
            name,
            count_flops(layer, inputs[layer]),
            times[name],
            _bytes_of(runs[name]()),
            _bytes_moved(layer, inputs[layer]),
        )
        for name, layer in layers.items()
    ]


def _bytes_of(tensors: Any) -> int:
    return sum(tensor.nbytes for tensor in tree_leaves(tensors))


def _bytes_moved(layer: nn.Module, given: Any) -> int:
    """By its innermost modules. Joins and sums are not modules, so this is a lower bound."""
    layer, sizes = copy.deepcopy(layer), []
    for part in layer.modules():
        if not list(part.children()) and not isinstance(part, nn.Identity):
            part.register_forward_hook(
                lambda part, ins, out: sizes.append(_bytes_of([ins, out, [*part.parameters()]]))
            )
    layer(given)
    return sum(sizes)


def machine_limits(rounds: int = 5) -> tuple[float, float]:
    """The CPU's float32 FLOPs per second in a large convolution, and bytes per second in a copy."""
    maps, kernels = (
        torch.rand(shape).contiguous(memory_format=torch.channels_last)
        for shape in [(1, 256, 96, 96), (256, 256, 3, 3)]
    )
    convolve, (source, target) = partial(nn.functional.conv2d, maps, kernels), torch.zeros(2, 2**25)
    times = interleaved_medians({"work": convolve, "copy": partial(target.copy_, source)}, rounds)
    return 2 * 94 * 94 * kernels.numel() / times["work"], 2 * source.nbytes / times["copy"]
