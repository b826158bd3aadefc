import torch
from torch import nn


@torch.no_grad()
def enliven(model, images):
    """Make every weight matter. With arbitrary statistics the signal dies before the head."""
    for norm in (module for module in model.modules() if isinstance(module, nn.BatchNorm2d)):
        norm.weight.uniform_(0.8, 1.2)
        norm.bias.uniform_(-0.2, 0.2)
        norm.momentum = 1.0
    model.train()(images)
    return model.eval()


def random_images(count=2, height=96, width=160, dtype=torch.float64):
    torch.manual_seed(0)
    return torch.rand(count, 3, height, width, dtype=dtype)


def official_output(model, images):
    """As it is exported, since otherwise it rounds its boxes to float32."""
    model.model[-1].export = True
    return model(images)
