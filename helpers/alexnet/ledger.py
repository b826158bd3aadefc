"""What training AlexNet has to keep in memory, worked out from the table of layers alone."""

from typing import NamedTuple

from helpers.alexnet.networks import IMAGE_SIDE, layer_sizes


class Entry(NamedTuple):
    """Bytes in each of the four blocks, for one layer. A ReLU can work in place, and needs none."""

    weights: int
    gradients: int
    activations: int
    errors: int


def memory_ledger(batch_size: int, bytes_per_value: int) -> dict[str, Entry]:
    """Each weight has a gradient, and each output of each image has an error."""

    def entry(parameters: int, outputs: int) -> Entry:
        fixed, per_batch = parameters * bytes_per_value, outputs * batch_size * bytes_per_value
        return Entry(weights=fixed, gradients=fixed, activations=per_batch, errors=per_batch)

    convolutions, dense = layer_sizes(width=1)
    side, ledger = IMAGE_SIDE, {"input": entry(0, IMAGE_SIDE**2)._replace(errors=0)}
    for number, (inputs, outputs, pool) in enumerate(convolutions, start=1):
        ledger[f"conv {number}"] = entry((3 * 3 * inputs + 1) * outputs, side**2 * outputs)
        if pool:
            kernel, stride = pool
            side = (side - kernel) // stride + 1
            ledger[f"pool {number}"] = entry(0, side**2 * outputs)
    for number, (inputs, outputs) in enumerate(dense, start=1):
        ledger[f"dense {number}"] = entry((inputs + 1) * outputs, outputs)
    return ledger
