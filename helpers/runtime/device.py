"""The device, its precision and its random state."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from helpers.errors import VisionError, require
from helpers.runtime.distributed import world_size


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else the accelerator if there is one, or else the CPU."""
    if name in (None, "auto"):
        name = str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    if world_size() > 1:  # a GPU each; Apple's cannot be shared
        name = {"cuda": f"cuda:{os.environ['LOCAL_RANK']}", "mps": "cpu"}.get(str(name), name)
    try:
        # A device can claim to be available and then fail, so try real work on it.
        (torch.ones(1, device=name) + 1).item()
    except Exception as error:
        reason = str(error).splitlines()[0].split(". ")[0]
        is_too_old = "no kernel image" in reason
        advice = "Choose a newer GPU: on Kaggle, the T4." if is_too_old else "Try cpu."
        raise VisionError(f"--device {name} cannot be used ({reason}). {advice}") from error
    device = torch.device(str(name))
    if device.type == "cuda" and device.index is not None:
        torch.cuda.set_device(device)
    return device


def network_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it: emulated, it is slower than float32.

    Older GPUs, such as the T4, are fast in float16. Apple's gain little, and keep float32.
    """
    wanted = os.environ.get("VISION_PRECISION") or "auto"
    require(wanted in ("auto", "float32"), f"VISION_PRECISION is auto or float32, not {wanted!r}.")
    if wanted == "float32":
        return torch.float32
    if device.type == "cuda":
        generation, _ = torch.cuda.get_device_capability(device)
        return torch.bfloat16 if generation >= 8 else torch.float16
    has_bf16 = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if has_bf16 else torch.float32


def send(tensor: Tensor, device: torch.device | str) -> Tensor:
    """To a GPU from pinned memory, so that the host need not wait for the work in its queue."""
    if tensor.is_cpu and torch.device(device).type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def describe(device: torch.device) -> str:
    return f"{device} ({str(network_dtype(device)).removeprefix('torch.')})"


def place(model: nn.Module, device: torch.device) -> None:
    """Move a model to the device, in the memory layout that convolutions run fastest in."""
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def device_of(model: nn.Module) -> torch.device:
    return next(model.parameters()).device


def run_network(network: Callable[[Tensor], Any], images: Tensor) -> Any:
    """Run only the network in reduced precision: images (N, C, H, W) in, float32 out."""
    dtype = network_dtype(images.device)
    with nullcontext() if dtype == torch.float32 else torch.autocast(images.device.type, dtype):
        output = network(images.to(dtype, memory_format=torch.channels_last))
    return output.float() if isinstance(output, Tensor) else tuple(part.float() for part in output)


@contextmanager
def tuned_convolutions() -> Iterator[None]:
    """On a GPU, try each way to convolve once and keep the fastest. It pays while sizes repeat."""
    before, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, True
    try:
        yield
    finally:
        torch.backends.cudnn.benchmark = before


def random_state(device: torch.device) -> dict[str, Tensor]:
    """The state of the generators that training draws from, by device type."""
    state = {"cpu": torch.get_rng_state()}
    if device.type != "cpu":
        state[device.type] = torch.get_device_module(device).get_rng_state(device)
    return state


def restore_random_state(state: dict[str, Tensor], device: torch.device) -> None:
    torch.set_rng_state(state["cpu"])
    if device.type != "cpu" and device.type in state:
        torch.get_device_module(device).set_rng_state(state[device.type], device)
