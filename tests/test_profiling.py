import torch
from torch import nn

from helpers.profiling import layer_costs


def test_the_costs_of_two_layers_by_hand():
    model = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1, bias=False), nn.Conv2d(8, 8, 3, 1, 1, groups=8))
    full, depthwise = layer_costs(
        model, {"a": model[0], "b": model[1]}, torch.rand(1, 3, 20, 20), 1
    )
    assert (full.flops, depthwise.flops) == (2 * 800 * 27, 2 * 800 * 9)
    assert (full.output_bytes, full.moved_bytes) == (4 * 800, 4 * (1200 + 800 + 216))
