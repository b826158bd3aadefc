"""Prediction on the CPU through oneDNN's own convolution, as torch.compile would call it.

Plain PyTorch rearranges a layer's weights at every call, and then passes over its output again
for the activation. Here the first is done once, and the second within the convolution.
"""

import torch
from torch import Tensor, nn

from helpers.yolo11.blocks import Conv


class PackedConv(nn.Module):
    def __init__(self, conv: nn.Conv2d, with_silu: bool, dtype: torch.dtype) -> None:
        super().__init__()
        assert conv.bias is not None
        self.geometry = conv.padding, conv.stride, conv.dilation, conv.groups
        self.activation = "swish" if with_silu else "none"
        self.weight, self.bias = conv.weight.detach().to(dtype), conv.bias.detach().to(dtype)

    def forward(self, features: Tensor) -> Tensor:
        ops = torch.ops.mkldnn
        if not self.weight.is_mkldnn:  # the best order depends on the input's size
            self.weight = ops._reorder_convolution_weight(
                self.weight, *self.geometry, features.shape
            )
        return ops._convolution_pointwise.default(
            features.to(self.bias.dtype),
            self.weight,
            self.bias,
            *self.geometry,
            self.activation,
            [],
            "",
        )


def pack(model: nn.Module, dtype: torch.dtype) -> None:
    """Replace the convolutions of a fused model. After that it can only predict."""
    for name, child in model.named_children():
        if isinstance(child, Conv):
            setattr(
                model, name, PackedConv(child.conv, isinstance(child.activation, nn.SiLU), dtype)
            )
        elif isinstance(child, nn.Conv2d):
            setattr(model, name, PackedConv(child, False, dtype))
        else:
            pack(child, dtype)
