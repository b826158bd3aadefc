"""The real datasets that notebooks need, and what they do when one cannot be had."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from helpers.datasets import stand_ins
from helpers.datasets.cifar10 import load_cifar10
from helpers.datasets.download import UnreachableError
from helpers.datasets.kaggle import TRAFFIC_SIGNS, fetch_traffic_signs
from helpers.datasets.mnist import load_mnist
from helpers.datasets.published import fetch_bccd
from helpers.lesson.frontend import show_banner

T = TypeVar("T")


@dataclass(frozen=True)
class Need(Generic[T]):
    name: str
    load: Callable[[Path | None], T]  # from a root, or from wherever it is usually kept
    stand_in: Callable[[], Path]
    by_hand: str  # what to put where


MNIST = Need("MNIST", load_mnist, stand_ins.mnist_stand_in, "its four idx files in data/MNIST/raw")
CIFAR10 = Need(
    "CIFAR-10", load_cifar10, stand_ins.cifar10_stand_in, "cifar-10-binary.tar.gz in data/"
)
BCCD: Need[Path] = Need(
    "BCCD",
    lambda root: root or fetch_bccd(),
    stand_ins.bccd_stand_in,
    "the BCCD folder of github.com/Shenggan/BCCD_Dataset in data/, as bccd",
)
SIGNS: Need[Path] = Need(
    "traffic-signs",
    lambda root: root or fetch_traffic_signs(),
    stand_ins.traffic_signs_stand_in,
    f"the folder `car` of Kaggle's {TRAFFIC_SIGNS} in data/, as traffic-signs",
)


def real_or_stand_in(need: Need[T], root: Path | None) -> tuple[T, Path | None]:
    """The dataset, and the root that it was read from."""
    try:
        return need.load(root), root
    except UnreachableError:
        if root:  # the reader named a folder, and expects what is in it
            raise
    root = need.stand_in()
    show_banner(
        f"Stand-in data: {need.name} could not be downloaded, so this run uses generated data, "
        f"and its results say nothing about {need.name}. For the real thing, go online (without "
        f"VISION_OFFLINE) and run again, or put {need.by_hand}."
    )
    return need.load(root), root
