import torch
from torch.optim.swa_utils import AveragedModel

from helpers.training.averaging import MEMORY, WeightAverage


def test_the_average_equals_torchs():
    model = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.BatchNorm1d(3))
    theirs = AveragedModel(
        model, avg_fn=lambda old, new, n: old + (new - old) / (1 + MEMORY * n), use_buffers=True
    )
    theirs.update_parameters(model)
    ours = WeightAverage(model)
    for step in range(1, 40):
        model[0].weight.detach().normal_()
        model(torch.randn(4, 3))
        ours.update(step)
        theirs.update_parameters(model)
    last = model[0].weight.detach().clone()
    ours.swap()
    for name in ("0.weight", "1.running_var"):
        torch.testing.assert_close(model.state_dict()[name], theirs.module.state_dict()[name])
    ours.swap()
    assert model[0].weight.equal(last)
