import pytest
import torch
from torch import nn

from helpers.errors import VisionError
from helpers.training.loop import Trainer
from helpers.training.optimising import Schedule


class Line:
    """Fitting y = 3x + 1: the loop must serve a task that is no detector."""

    def __init__(self, breaks_at=None):
        torch.manual_seed(0)
        self.model, self.x = nn.Linear(1, 1), torch.linspace(-1, 1, 33)[:, None]
        self.batches, self.breaks_at = [], breaks_at

    def __len__(self):
        return len(self.x)

    def start_epoch(self, progress): ...

    def losses(self, indices):
        assert self.model.training
        self.batches.append(indices)
        error = (self.model(self.x[indices]) - 3 * self.x[indices] - 1).square().mean()
        extra = torch.inf if len(self.batches) == self.breaks_at else 0.0
        return {"fit": error, "extra": torch.tensor(extra)}

    def validate(self):
        self.model.eval()
        return {"bias": self.model.bias.item()}


def test_it_learns_and_logs_every_term():
    history = Trainer(Line(), Schedule(epochs=30, batch_size=8, lr=0.2)).fit()
    assert list(history[-1]) == ["epoch", "step", "loss", "fit_loss", "extra_loss", "bias"]
    assert history[-1]["step"] == 150 and history[-1]["bias"] == pytest.approx(1, abs=0.02)


def test_each_pass_shows_every_example_once_in_a_new_order_and_leaves_no_lone_one():
    task = Line()
    Trainer(task, Schedule(1, 32, 0.1, passes=2)).fit()
    assert [len(batch) for batch in task.batches] == [17, 16, 17, 16]
    first, second = torch.cat(task.batches).view(2, 33).tolist()
    assert sorted(first) == sorted(second) == list(range(33)) and first != second


def test_the_learning_rate_rises_for_a_tenth_and_then_falls():
    rates = [Schedule(1, 1, 2.0).learning_rate(step, 100) for step in (0, 9, 10, 99)]
    assert rates == pytest.approx([0.1, 1.9, 2 * 0.895 / 0.9, 2 * 0.005 / 0.9])


def test_a_loss_that_is_not_finite_names_its_term_and_step():
    trainer = Trainer(Line(breaks_at=7), Schedule(3, 8, 0.1))
    with pytest.raises(VisionError, match="extra loss stopped being finite at step 7"):
        trainer.fit()
    assert len(trainer.history) == 1
