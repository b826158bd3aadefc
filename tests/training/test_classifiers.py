import numpy as np
import pytest
import torch

from helpers.alexnet import numpy_alexnet, torch_alexnet
from helpers.datasets.examples import Examples
from helpers.datasets.mnist import load_mnist
from helpers.datasets.preparation import grey_channel, scale_pixels
from helpers.training.by_hand import SgdRecipe, batches, fit_by_hand
from helpers.training.classification import ClassificationTask, logits_of
from helpers.training.loop import Trainer
from helpers.training.optimising import Schedule


@pytest.fixture(scope="module")
def digits(real_data):
    mnist = load_mnist(real_data("MNIST"))
    return mnist.split("train").take(slice(3200)), mnist.split("val").take(slice(300))


@pytest.mark.parametrize("shuffle", [False, True])
def test_an_epoch_has_every_example_once_with_its_own_label(shuffle):
    numbers = np.arange(10, dtype=np.uint8)
    recipe = SgdRecipe(scale_pixels, 1, batch_size=4, lr=1, shuffle=shuffle)
    epoch = list(batches(Examples(numbers, numbers), recipe, np.random.default_rng(0)))
    inputs, labels = (np.concatenate(parts).ravel() for parts in zip(*epoch, strict=True))
    assert [len(batch) for batch, _ in epoch] == [4, 4, 2]
    assert inputs * 255 == pytest.approx(labels) and sorted(labels) == list(numbers)
    assert (list(labels) != list(numbers)) == shuffle


def test_the_numpy_alexnet_learns_real_digits(digits):
    random = np.random.default_rng(0)
    recipe = SgdRecipe(grey_channel, 1, batch_size=32, lr=0.02)
    (row,) = fit_by_hand(numpy_alexnet(random, 0.25), *digits, recipe, random)
    assert row["step"] == 100 and row["accuracy"] > 0.85


def test_the_shared_loop_trains_a_classifier_whose_answers_are_then_steady(digits):
    torch.manual_seed(0)
    task = ClassificationTask(torch_alexnet(0.25, batch_norm=True, dropout=0.1), *digits, 0.1)
    (row,) = Trainer(task, Schedule(1, 32, 3e-3)).fit()
    assert list(row) == ["epoch", "step", "loss", "accuracy"] and row["accuracy"] > 0.9
    first, second = (logits_of(task.model.train(), digits[1].images) for _ in range(2))
    assert first.equal(second)
