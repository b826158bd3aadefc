"""The training loop of every torch model in the course."""

import math
from collections.abc import Iterator
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from helpers.errors import VisionError, require
from helpers.runtime import distributed
from helpers.runtime.device import (
    device_of,
    network_dtype,
    random_state,
    restore_random_state,
    tuned_convolutions,
)
from helpers.training.averaging import WeightAverage
from helpers.training.optimising import Schedule, parameter_groups
from helpers.training.sharing import shared

STEPS_BETWEEN_CHECKS = 50

Epoch = dict[str, float]  # a row of the history: step counts, loss terms and validation figures


class Task(Protocol):
    """A model, and what it is to learn."""

    @property
    def model(self) -> nn.Module: ...

    def __len__(self) -> int:
        """The number of training examples."""

    def start_epoch(self, progress: float) -> None:
        """Is told the share of the training that is done or, before the last epoch, 1."""

    def losses(self, indices: Tensor) -> dict[str, Tensor]:
        """The named loss terms on these training examples."""

    def validate(self) -> dict[str, float]:
        """Figures of merit on held-out examples."""


class Watcher:
    """Is told how training goes. Override what you need."""

    def started(self, summary: str) -> None: ...

    def stepped(self, step: int, total_steps: int) -> None: ...

    def finished_epoch(self, history: list[Epoch], epochs: int) -> None: ...

    def stopped(self) -> None: ...


class Trainer:
    """Trains a task an epoch at a time. Between epochs, its state can be saved and restored."""

    def __init__(self, task: Task, schedule: Schedule) -> None:
        self.task, self.schedule, self.device = task, schedule, device_of(task.model)
        self.steps_per_pass = math.ceil(len(task) / schedule.batch_size)
        self.total_steps = schedule.epochs * schedule.passes * self.steps_per_pass
        require(
            len(task) // self.steps_per_pass >= distributed.world_size(),
            "--batch-size is shared among the processes, and leaves one without an image.",
        )
        self.losses = shared(task.model, task.losses)
        self.step = 0
        self.history: list[Epoch] = []
        groups = parameter_groups(task.model)
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        # Small gradients are 0 in float16, so there the loss is scaled up, and they back down.
        is_float16 = network_dtype(self.device) == torch.float16
        self.scaler = torch.GradScaler(self.device.type, init_scale=1024, enabled=is_float16)
        norms = (layer for layer in task.model.modules() if isinstance(layer, nn.BatchNorm2d))
        self.norms = [(norm, norm.momentum) for norm in norms if norm.momentum]
        # Between epochs the model holds the average, and this the weights that go on training.
        self.average = WeightAverage(task.model) if schedule.average else None

    def fit(self, watcher: Watcher | None = None) -> list[Epoch]:
        """Train to the end, and return the history."""
        for _ in self.epochs(watcher):
            pass
        return self.history

    def epochs(self, watcher: Watcher | None = None) -> Iterator[Epoch]:
        """Train the epochs that are left, handing over each one's row of the history."""
        watcher = watcher or Watcher()
        try:
            while len(self.history) < self.schedule.epochs:
                losses = self._train_epoch(watcher)
                counts = {"epoch": len(self.history) + 1, "step": self.step}
                self.history.append(counts | losses | self.task.validate())
                yield self.history[-1]
                watcher.finished_epoch(self.history, self.schedule.epochs)
        finally:
            watcher.stopped()

    def train_step(self, indices: Tensor) -> dict[str, Tensor]:
        """One update of the weights from the examples at these indices."""
        for group in self.optimiser.param_groups:
            group["lr"] = group["pace"] * self.schedule.learning_rate(self.step, self.total_steps)
        terms = self.losses(indices)
        self.optimiser.zero_grad()
        self.scaler.scale(torch.stack(list(terms.values())).sum()).backward()
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.step += 1
        return terms

    def _hurry_batch_norm(self) -> None:
        """At first, let its running statistics forget quickly.

        They start at a variance of 1. At its own pace, a trace of that would outweigh a small
        true variance for hundreds of steps, and a good model would validate as a bad one.
        """
        for norm, momentum in self.norms:
            norm.momentum = max(momentum, 1 / (1 + self.step / 5))

    def _train_epoch(self, watcher: Watcher) -> dict[str, float]:
        self.task.model.train()
        is_last = len(self.history) + 1 == self.schedule.epochs
        self.task.start_epoch(1.0 if is_last else self.step / self.total_steps)
        if self.average:
            self.average.swap()
        # Batches of nearly equal size: a last batch of one image would unsettle batch norm.
        orders = [torch.randperm(len(self.task)) for _ in range(self.schedule.passes)]
        batches = [batch for order in orders for batch in order.tensor_split(self.steps_per_pass)]
        with distributed.own_randomness(self.device), tuned_convolutions():
            starts = range(0, len(batches), STEPS_BETWEEN_CHECKS)
            logs = [self._train_on(batches[i : i + STEPS_BETWEEN_CHECKS], watcher) for i in starts]
        if self.average:
            self.average.swap()
        distributed.follow_leader(self.task.model)
        means = {f"{k}_loss": float(torch.cat([log[k] for log in logs]).mean()) for k in logs[0]}
        return {"loss": sum(means.values())} | (means if len(means) > 1 else {})

    def _train_on(self, batches: list[Tensor], watcher: Watcher) -> dict[str, Tensor]:
        """Each term's value at each step. Only at the end does the host wait for a GPU."""
        logged = []
        for indices in batches:
            self._hurry_batch_norm()
            terms = self.train_step(indices)
            logged.append(torch.stack(list(terms.values())).detach())
            if self.average:
                self.average.update(self.step)
            watcher.stepped(self.step, self.total_steps)
        losses = distributed.summed(torch.stack(logged)).cpu() / distributed.world_size()
        if not losses.isfinite().all():
            batch, term = (~losses.isfinite()).nonzero()[0].tolist()
            overflow = ", or VISION_PRECISION=float32" if self.scaler.is_enabled() else ""
            raise VisionError(
                f"The {list(terms)[term]} loss stopped being finite at step "
                f"{self.step - len(batches) + batch + 1}. Try a lower --lr{overflow}."
            )
        return dict(zip(terms, losses.T, strict=True))

    def state(self) -> dict[str, Any]:
        """With the weights, all that an exact resume needs. The step sets the learning rate."""
        return {
            "step": self.step,
            "history": self.history,
            "optimiser": self.optimiser.state_dict(),
            "unaveraged": self.average.outside if self.average else [],
            "random": random_state(self.device),
            "scaler": self.scaler.state_dict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.step, self.history = state["step"], state["history"]
        self.optimiser.load_state_dict(state["optimiser"])
        if self.average:
            torch._foreach_copy_(self.average.outside, state["unaveraged"])
        if state.get("scaler"):  # only a run in float16 has one
            self.scaler.load_state_dict(state["scaler"])
        restore_random_state(state["random"], self.device)
