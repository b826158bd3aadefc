import pytest
import torch

from helpers.boxes import Detections
from helpers.metrics.mistakes import best_f1, find_mistakes
from helpers.metrics.voc import match


def square(x, side=10):
    return [x, 0, x + side, side]


def test_a_scene_worked_by_hand():
    boxes = [square(0), square(20), square(40), square(60, 30), square(100), square(120)]
    truth = Detections(boxes, [0, 0, 1, 1, 0, 1], difficult=[0, 0, 0, 0, 1, 0])
    # A hit, its duplicate, a wrong class, a difficult object, a hit, a hit, and one too faint.
    boxes = [square(0), square(1), square(20), square(100), square(40), square(120), square(200)]
    found = Detections(boxes, [0, 0, 1, 0, 1, 1, 1], [0.9, 0.8, 0.7, 0.65, 0.6, 0.5, 0.1])
    mistakes = find_mistakes(found, truth, 2)
    assert vars(mistakes.best_f1) == pytest.approx(
        {"threshold": 0.5, "f1": 0.6, "precision": 0.6, "recall": 0.6}
    )
    assert mistakes.confusion.tolist() == [[1, 1, 0], [0, 2, 1], [1, 0, 0]]
    assert mistakes.false_alarms.boxes[:, 0].tolist() == [1, 20]
    assert mistakes.misses.boxes[:, 0].tolist() == [60, 20]


@pytest.mark.parametrize("seed", range(10))
def test_the_threshold_is_the_best_of_all_and_the_counts_add_up(seed):
    torch.manual_seed(seed)

    def table(count):
        corners = torch.rand(count, 2) * 12
        columns = torch.randint(3, (count,)), torch.randint(1, 9, (count,)) / 8
        return Detections(
            torch.cat([corners, corners + 20], 1), *columns, torch.randint(4, (count,))
        )

    found, truth = table(60).best_first(), table(30)

    def f1_at(threshold):
        kept = found[found.scores >= threshold]
        return 2 * match(kept, truth)[0].sum() / (len(kept) + len(truth))

    mistakes = find_mistakes(found, truth, 3)
    point, counts = mistakes.best_f1, mistakes.confusion
    assert point.f1 == pytest.approx(f1_at(point.threshold))
    assert point.f1 == pytest.approx(max(map(f1_at, found.scores.unique())))
    assert counts[:3].sum(1).tolist() == truth.class_ids.bincount().tolist()
    assert counts[:, :3].sum() == (found.scores >= point.threshold).sum()
    assert counts.trace() == pytest.approx(point.recall * len(truth))


def test_no_detections():
    truth = Detections([square(0)])
    assert best_f1(Detections(), truth).f1 == 0
    assert find_mistakes(Detections(), truth, 1).confusion.tolist() == [[0, 1], [0, 0]]
