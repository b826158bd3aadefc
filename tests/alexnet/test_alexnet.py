import numpy as np
import pytest
import torch

from helpers.alexnet import (
    copy_weights,
    memory_ledger,
    numpy_alexnet,
    to_torch_layout,
    torch_alexnet,
)
from helpers.scratch import Conv2d, Dense, MaxPool, cross_entropy, gradient_errors


def test_the_published_size_and_maps():
    network, values, sides = (
        numpy_alexnet(np.random.default_rng(0)),
        np.ones((1, 28, 28, 1), "f"),
        [],
    )
    for layer in network.layers:
        values = layer.forward(values)
        assert values.dtype == np.float32
        sides += [values.shape[1]] if isinstance(layer, Conv2d | MaxPool | Dense) else []
    assert sides == [28, 14, 14, 7, 7, 7, 7, 3, 1024, 512, 10] and values.min() < 0
    assert sum(parameter.value.size for parameter in network.parameters) == 3_868_170
    for model in (torch_alexnet(), torch_alexnet(batch_norm=True, dropout=0.5)):
        assert sum(tensor.numel() for tensor in model.parameters()) == 3_868_170


@pytest.mark.parametrize("seed", range(3))
def test_the_whole_network_equals_autograd_and_finite_differences(seed):
    random = np.random.default_rng(seed)
    ours, theirs = numpy_alexnet(random, 0.2).in_float64(), torch_alexnet(0.2).double()
    copy_weights(ours, theirs)
    images, labels = random.normal(size=(2, 28, 28, 1)), random.integers(10, size=2)
    assert max(gradient_errors(ours, cross_entropy, images, labels, samples=4)) < 1e-5
    logits = theirs(to_torch_layout(images))
    torch.nn.functional.cross_entropy(logits, torch.from_numpy(labels)).backward()
    torch.testing.assert_close(to_torch_layout(ours.forward(images)), logits, atol=1e-11, rtol=0)
    for mine, other in zip(ours.parameters, theirs.parameters(), strict=True):
        torch.testing.assert_close(to_torch_layout(mine.gradient), other.grad, atol=1e-11, rtol=0)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
@pytest.mark.parametrize("batch_size", [1, 3])
def test_the_ledger_equals_the_sizes_of_torchs_tensors(dtype, batch_size):
    values, real = torch.ones(batch_size, 1, 28, 28, dtype=dtype), []
    real.append((0, 0, values.nbytes, 0))
    for layer in torch_alexnet().to(dtype):
        values = layer(values)
        if not isinstance(layer, torch.nn.ReLU | torch.nn.Flatten):
            weights = sum(tensor.nbytes for tensor in layer.parameters())
            real.append((weights, weights, values.nbytes, values.nbytes))
    assert list(memory_ledger(batch_size, dtype.itemsize).values()) == real
