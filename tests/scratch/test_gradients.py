"""Every hand-written gradient against autograd and against finite differences, in float64."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from helpers import scratch
from helpers.alexnet import to_torch_layout
from helpers.errors import VisionError
from helpers.scratch import Sequential, gradient_errors, numerical_gradient

SEEDS = range(20)


def assert_matches(layer, reference, inputs, random, has_ties=False):
    Sequential([layer]).in_float64()
    for parameter in layer.parameters:  # zero biases would hide a fault
        parameter.value += random.normal(size=parameter.value.shape)
    outputs = layer.forward(inputs)
    error = random.normal(size=outputs.shape)
    layer.find_gradients(error)
    gradients = [layer.backward(error), *(parameter.gradient for parameter in layer.parameters)]

    arrays = [inputs, *(parameter.value for parameter in layer.parameters)]
    tensors = [to_torch_layout(array.copy()).requires_grad_() for array in arrays]
    expected = reference(*tensors)
    expected.backward(to_torch_layout(error))
    torch.testing.assert_close(to_torch_layout(outputs), expected, atol=1e-11, rtol=0)
    for array, gradient, tensor in zip(arrays, gradients, tensors, strict=True):
        torch.testing.assert_close(to_torch_layout(gradient), tensor.grad, atol=1e-11, rtol=0)
        if not has_ties:  # at a tie there is no slope to measure
            slopes = numerical_gradient(lambda: np.sum(layer.forward(inputs) * error), array)
            np.testing.assert_allclose(gradient.ravel(), slopes, atol=1e-6)


def random_images(random, smallest):
    height, width = random.integers(smallest, smallest + 5, size=2)
    return random.normal(size=(random.integers(1, 3), height, width, random.integers(1, 4)))


@pytest.mark.parametrize("seed", SEEDS)
def test_convolution(seed):
    random = np.random.default_rng(seed)
    kernel, stride, outputs, padding = random.integers([1, 1, 1, 0], [5, 4, 4, 3]).tolist()
    images = random_images(random, max(1, kernel - 2 * padding))
    layer = scratch.Conv2d(images.shape[3], outputs, kernel, random, stride, padding)
    assert_matches(layer, lambda *t: functional.conv2d(*t, stride, padding), images, random)


@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_max_pool(seed, has_ties):
    random = np.random.default_rng(seed)
    kernel, stride = random.integers(1, 4, size=2).tolist()
    images = random_images(random, kernel)
    images = images.round() if has_ties else images
    layer = scratch.MaxPool(kernel, stride)
    assert_matches(
        layer, lambda t: functional.max_pool2d(t, kernel, stride), images, random, has_ties
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_dense_activations_and_flatten(seed):
    random = np.random.default_rng(seed)
    count, inputs, outputs = random.integers(1, 7, size=3)
    rows = 3 * random.normal(size=(count, inputs))
    assert_matches(scratch.Dense(inputs, outputs, random), functional.linear, rows, random)
    assert_matches(scratch.Sigmoid(), torch.sigmoid, rows, random)
    assert_matches(scratch.ReLU(), torch.relu, rows, random)
    assert_matches(scratch.Flatten(), lambda t: t.flatten(1), random_images(random, 1), random)


def half_squared_error(outputs, labels):
    return (outputs - functional.one_hot(labels, outputs.shape[1])).square().sum(1).mean() / 2


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("loss", "reference"),
    [
        (scratch.cross_entropy, functional.cross_entropy),
        (scratch.squared_error, half_squared_error),
    ],
)
def test_losses(seed, loss, reference):
    random = np.random.default_rng(seed)
    outputs = 3 * random.normal(size=random.integers(1, 7, size=2))
    labels = random.integers(outputs.shape[1], size=len(outputs))
    value, error = loss(outputs, labels)
    tensor = torch.tensor(outputs, requires_grad=True)
    expected = reference(tensor, torch.from_numpy(labels))
    expected.backward()
    assert value == pytest.approx(expected.item(), abs=1e-12)
    np.testing.assert_allclose(error, tensor.grad, atol=1e-12)
    slopes = numerical_gradient(lambda: loss(outputs, labels)[0], outputs)
    np.testing.assert_allclose(error.ravel(), slopes, atol=1e-7)


@pytest.mark.filterwarnings("error")
def test_huge_values_do_not_overflow():
    logits = np.array([[1000, -1000]], np.float32)
    assert scratch.cross_entropy(logits, np.array([1]))[0] == 2000
    assert scratch.Sigmoid().forward(logits).tolist() == [[1, 0]]


@pytest.mark.parametrize("momentum", [0, 0.9])
def test_sgd_equals_torchs_under_a_changing_rate(momentum):
    random = np.random.default_rng(0)
    ours, theirs = scratch.Parameter(np.ones(5)), torch.ones(5, requires_grad=True)
    optimisers = scratch.SGD([ours], momentum), torch.optim.SGD([theirs], 1, momentum)
    for lr in random.uniform(1e-4, 0.1, 30).tolist():
        ours.gradient[:] = random.normal(size=5)
        theirs.grad, optimisers[1].param_groups[0]["lr"] = torch.tensor(ours.gradient), lr
        optimisers[0].step(lr)
        optimisers[1].step()
    np.testing.assert_allclose(ours.value, theirs.detach(), atol=1e-5)


def test_the_checker_points_at_the_layers_before_a_wrong_backward_pass():
    random = np.random.default_rng(0)
    network = scratch.mlp([4, 5, 3], random, scratch.Sigmoid)
    batch = scratch.cross_entropy, random.normal(size=(3, 4)), np.arange(3)
    with pytest.raises(VisionError, match="float32 is too coarse"):
        gradient_errors(network, *batch)
    network.layers[1].backward = lambda error: error
    errors = gradient_errors(network.in_float64(), *batch)
    assert min(errors[:2]) > 0.3 and max(errors[2:]) < 1e-7
