"""The training loop of the NumPy networks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from helpers.datasets.examples import PREDICTION_BATCH, Bytes, Examples
from helpers.scratch import SGD, Sequential, cross_entropy
from helpers.scratch.layers import Array
from helpers.scratch.losses import Labels, Loss
from helpers.training.loop import Epoch, Watcher
from helpers.training.optimising import Schedule

Prepare = Callable[[Bytes], Array]


@dataclass(frozen=True)
class SgdRecipe:
    prepare: Prepare  # bytes -> the network's input, in training and prediction alike
    epochs: int
    batch_size: int
    lr: float
    momentum: float = 0.9
    loss: Loss = cross_entropy
    shuffle: bool = True
    scheduled: bool = True  # or else the learning rate stays at its peak
    augment: Callable[[Bytes, Generator], Bytes] | None = None


def batches(
    train: Examples, recipe: SgdRecipe, random: Generator
) -> Iterator[tuple[Array, Labels]]:
    """One epoch of inputs and labels."""
    count = len(train.labels)
    order = random.permutation(count) if recipe.shuffle else np.arange(count)
    for start in range(0, count, recipe.batch_size):
        images, labels = train.take(order[start : start + recipe.batch_size])
        yield recipe.prepare(recipe.augment(images, random) if recipe.augment else images), labels


def sgd_step(
    network: Sequential, optimiser: SGD, loss: Loss, inputs: Array, labels: Labels, lr: float
) -> float:
    """Forward, loss, backward, update. Returns the loss."""
    value, error = loss(network.forward(inputs), labels)
    network.backward(error)
    optimiser.step(lr)
    return value


def fit_by_hand(
    network: Sequential,
    train: Examples,
    val: Examples,
    recipe: SgdRecipe,
    random: Generator,
    watcher: Watcher | None = None,
) -> list[Epoch]:
    """Train the network. Returns each epoch's loss and validation accuracy."""
    watcher, optimiser = watcher or Watcher(), SGD(network.parameters, recipe.momentum)
    schedule = Schedule(recipe.epochs, recipe.batch_size, recipe.lr)
    total_steps = recipe.epochs * len(range(0, len(train.labels), recipe.batch_size))
    history: list[Epoch] = []
    step = 0
    try:
        for epoch in range(1, recipe.epochs + 1):
            losses = []
            for inputs, labels in batches(train, recipe, random):
                lr = schedule.learning_rate(step, total_steps) if recipe.scheduled else recipe.lr
                losses.append(sgd_step(network, optimiser, recipe.loss, inputs, labels, lr))
                watcher.stepped(step := step + 1, total_steps)
            row = {"epoch": epoch, "step": step, "loss": float(np.mean(losses))}
            history.append(row | {"accuracy": accuracy(network, val, recipe.prepare)})
            watcher.finished_epoch(history, recipe.epochs)
    finally:
        watcher.stopped()
    return history


def classify(network: Sequential, images: Bytes, prepare: Prepare) -> Labels:
    """The class with the highest output, for each image."""
    parts = np.split(images, range(PREDICTION_BATCH, len(images), PREDICTION_BATCH))
    return np.concatenate([network.forward(prepare(part)).argmax(axis=1) for part in parts])


def accuracy(network: Sequential, examples: Examples, prepare: Prepare) -> float:
    return float(np.mean(classify(network, examples.images, prepare) == examples.labels))
