"""Images with one label each, for classifiers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
PREDICTION_BATCH = 250


class Examples(NamedTuple):
    images: Bytes  # (N, ...)
    labels: Bytes  # (N,)

    def take(self, rows: slice | np.ndarray) -> "Examples":
        """Images and labels are only ever picked together, so they cannot drift apart."""
        return Examples(self.images[rows], self.labels[rows])


def random_split(examples: Examples, val_share: float, seed: int) -> tuple[Examples, Examples]:
    """Shuffle once, and cut in two: training examples, then validation examples."""
    order = np.random.default_rng(seed).permutation(len(examples.labels))
    boundary = round(len(order) * (1 - val_share))
    return examples.take(order[:boundary]), examples.take(order[boundary:])
