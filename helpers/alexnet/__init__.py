"""AlexNet cut down for 28 x 28 digits, in NumPy and in PyTorch, and the memory that it needs."""

from helpers.alexnet.ledger import memory_ledger
from helpers.alexnet.networks import copy_weights, numpy_alexnet, to_torch_layout, torch_alexnet

__all__ = ["copy_weights", "memory_ledger", "numpy_alexnet", "to_torch_layout", "torch_alexnet"]
