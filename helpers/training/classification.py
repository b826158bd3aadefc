"""Classifying grey images, as a task for the training loop."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from helpers.datasets.augment import distort
from helpers.datasets.examples import PREDICTION_BATCH, Bytes, Examples
from helpers.datasets.pixels import to_unit_range
from helpers.runtime.device import device_of, run_network, send


def as_input(images: Bytes, model: nn.Module) -> Tensor:
    """Bytes (N, H, W) -> (N, 1, H, W) from 0 to 1, on the model's device."""
    return to_unit_range(send(torch.from_numpy(images), device_of(model))[:, None])


@torch.no_grad()
def logits_of(model: nn.Module, images: Bytes) -> Tensor:
    """Bytes (N, H, W) -> (N, classes), on the CPU."""
    model.eval()
    parts = as_input(images, model).split(PREDICTION_BATCH)
    return torch.cat([run_network(model, part) for part in parts]).cpu()


def accuracy_of(model: nn.Module, examples: Examples) -> float:
    return float(
        (logits_of(model, examples.images).argmax(dim=1).numpy() == examples.labels).mean()
    )


@dataclass
class ClassificationTask:
    model: nn.Module
    train: Examples
    val: Examples
    distortion: float = 0.0
    label_smoothing: float = 0.0

    def __len__(self) -> int:
        return len(self.train.labels)

    def start_epoch(self, progress: float) -> None: ...

    def losses(self, indices: Tensor) -> dict[str, Tensor]:
        batch = self.train.take(indices.numpy())
        images = as_input(batch.images, self.model)
        if self.distortion:
            images = distort(images, self.distortion)
        logits, labels = run_network(self.model, images), torch.from_numpy(batch.labels).long()
        loss = functional.cross_entropy(
            logits, send(labels, logits.device), label_smoothing=self.label_smoothing
        )
        return {"class": loss}

    def validate(self) -> dict[str, float]:
        return {"accuracy": accuracy_of(self.model, self.val)}
