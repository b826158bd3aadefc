"""The device, its precision and its random state."""

import os
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from helpers.errors import VisionError, require


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else the accelerator if there is one, or else the CPU."""
    if name in (None, "auto"):
        name = str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    try:
        # A device can claim to be available and then fail, so try real work on it.
        (torch.ones(1, device=name) + 1).item()
    except Exception as error:
        reason = str(error).splitlines()[0].split(". ")[0]
        raise VisionError(f"--device {name} cannot be used ({reason}). Try cpu.") from error
    return torch.device(str(name))


def network_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it: emulated, it is slower than float32."""
    wanted = os.environ.get("VISION_PRECISION") or "auto"
    require(wanted in ("auto", "float32"), f"VISION_PRECISION is auto or float32, not {wanted!r}.")
    if device.type == "cuda":
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bf16 = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if has_bf16 and wanted == "auto" else torch.float32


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
    with torch.autocast(images.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
        output = network(images.to(dtype, memory_format=torch.channels_last))
    return output.float() if isinstance(output, Tensor) else tuple(part.float() for part in output)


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
