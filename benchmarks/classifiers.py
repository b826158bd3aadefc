"""Training steps of the classifiers, beside plain PyTorch on the same network"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.timing import header, row
from helpers.alexnet import copy_weights, torch_alexnet
from helpers.datasets.mnist import load_mnist
from helpers.profiling import interleaved_medians
from helpers.runtime.device import place
from helpers.scratch import SGD, cross_entropy, mlp
from helpers.training.by_hand import sgd_step
from helpers.training.classification import ClassificationTask
from helpers.training.loop import Trainer
from helpers.training.optimising import Schedule

Step = Callable[[], object]


def plain_step(
    model: nn.Module, optimiser: torch.optim.Optimizer, inputs: Tensor, labels: Tensor
) -> None:
    optimiser.zero_grad()
    nn.functional.cross_entropy(model(inputs), labels).backward()
    optimiser.step()


def images_per_second(steps: dict[str, Step], batch_size: int, repeats: int) -> list[float]:
    def block(step: Step) -> None:
        for _ in range(repeats):
            step()

    rivals: dict[str, Step] = {}
    for name, step in steps.items():  # the pause lets one library's threads stop spinning
        rivals |= {name: partial(block, step), f"pause after {name}": partial(time.sleep, 0.15)}
    times = interleaved_medians(rivals, rounds=7)
    return [batch_size * repeats / times[name] for name in steps]


def mlp_steps(batch_size: int) -> dict[str, Step]:
    """SGD with momentum, on a batch that is ready. The rate is too low for the loss to vanish."""
    random, lr = np.random.default_rng(0), 1e-6
    inputs = random.standard_normal((batch_size, 3072), dtype=np.float32)
    labels = random.integers(10, size=batch_size)
    network = mlp([3072, 128, 64, 10], random)
    ours = partial(
        sgd_step, network, SGD(network.parameters, 0.9), cross_entropy, inputs, labels, lr
    )
    steps: dict[str, Step] = {"ours": ours}
    for name, fused in (("autograd", None), ("fused", True)):
        model = nn.Sequential(
            nn.Linear(3072, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 10)
        )
        copy_weights(network, model)
        optimiser = torch.optim.SGD(model.parameters(), lr, momentum=0.9, fused=fused)
        steps[name] = partial(
            plain_step, model, optimiser, *map(torch.from_numpy, (inputs, labels))
        )
    return steps


def alexnet_steps(batch_size: int) -> dict[str, Step]:
    """Ours includes fetching and augmenting the batch; the plain loop's batch is ready."""
    digits = load_mnist().split("train").take(slice(batch_size))
    model, plain = torch_alexnet(), torch_alexnet()
    place(model, torch.device("cpu"))
    trainer = Trainer(
        ClassificationTask(model, digits, digits, 0.1), Schedule(10_000, batch_size, 1e-6)
    )
    inputs, labels = torch.from_numpy(digits.images)[:, None] / 255, torch.from_numpy(digits.labels)
    optimiser = torch.optim.AdamW(plain.parameters(), 1e-6)
    return {
        "ours": partial(trainer.train_step, torch.arange(batch_size)),
        "plain": partial(plain_step, plain, optimiser, inputs, labels.long()),
    }


def main() -> None:
    header("MLP batch", "NumPy, images/s", "autograd", "ratio", "autograd with fused SGD", "ratio")
    for batch_size in (1, 64, 512):
        ours, plain, fused = images_per_second(mlp_steps(batch_size), batch_size, 150)
        row(
            batch_size,
            f"{ours:,.0f}",
            f"{plain:,.0f}",
            f"{ours / plain:.2f}",
            f"{fused:,.0f}",
            f"{ours / fused:.2f}",
        )
    print()
    header("AlexNet batch", "the shared loop, images/s", "plain float32", "ratio")
    for batch_size in (32, 128):
        ours, plain = images_per_second(alexnet_steps(batch_size), batch_size, 6)
        row(batch_size, f"{ours:,.0f}", f"{plain:,.0f}", f"{ours / plain:.2f}")
