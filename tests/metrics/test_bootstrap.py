import numpy as np
import pytest
import torch

from helpers.boxes import Detections
from helpers.metrics import mean_average_precision
from helpers.metrics.bootstrap import Marks, bootstrap, redraws


def repeated(table, counts):
    images = np.repeat(np.arange(len(counts)), counts)
    copies = [table.in_image(int(image)) for image in images]
    return Detections.join([t.replace(image_ids=[i] * len(t)) for i, t in enumerate(copies)])


@pytest.mark.parametrize("seed", range(5))
def test_counting_an_image_twice_is_scoring_two_copies_of_it(seed):
    torch.manual_seed(seed)
    corners, ids = torch.rand(60, 2) * 100, torch.arange(60)
    boxes = torch.cat([corners, corners + 20], 1)
    truth = Detections(boxes, ids % 4, image_ids=ids // 5, difficult=torch.rand(60) < 0.1)
    twice = truth[ids.repeat(2)]
    found = twice.replace(boxes=twice.boxes + 4 * torch.randn(120, 4), scores=torch.rand(120))
    (counts,) = redraws(range(12), 1, seed)
    expected = mean_average_precision(repeated(found, counts), repeated(truth, counts), "abcde")
    assert 0.1 < expected.map50 < 0.9
    assert Marks(found, truth, 5).map(counts) == pytest.approx(expected.map50)


def test_a_group_is_drawn_whole():
    drawn = redraws(["a", "b", "a", "c"], 50)
    assert (drawn[:, 0] == drawn[:, 2]).all() and (drawn[:, 1:].sum(1) == 3).all()
    assert len(np.unique(drawn, axis=0)) > 5


@pytest.mark.parametrize("copies", [1, 10])
def test_the_interval_of_a_mean_is_the_textbook_one_however_often_a_group_repeats(copies):
    values = np.random.default_rng(0).normal(size=400)
    groups = np.arange(400).repeat(copies)
    estimate = bootstrap(
        lambda counts: np.average(values[groups], weights=counts),
        np.ones_like(groups),
        redraws(groups, 2000),
    )
    margin = 1.96 * values.std() / 400**0.5
    assert estimate.interval == pytest.approx(values.mean() + np.array([-margin, margin]), abs=0.01)
    assert (estimate - estimate).interval == (0, 0)
