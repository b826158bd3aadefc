import pytest
import torch

from helpers.datasets.scenes import shape_scenes
from helpers.detector import DetectorSpec
from helpers.errors import VisionError
from helpers.inference.architectures import build_detector
from helpers.training.detection import DetectionTask
from helpers.training.loop import Trainer
from helpers.training.optimising import Schedule
from helpers.yolov1 import YOLOv1


def names(count):
    return tuple(map(str, range(count)))


PAPER = DetectorSpec(names(20), "yolov1", image_size=448, hidden=4096, dropout=0.5)


@pytest.mark.parametrize(
    ("spec", "published"), [(PAPER, 271_716_734), (DetectorSpec(names(3), "small"), 8_319_389)]
)
def test_parameter_counts(spec, published):
    with torch.device("meta"):
        assert sum(tensor.numel() for tensor in YOLOv1(spec).parameters()) == published


def test_the_papers_network_takes_a_training_step_at_448_pixels():
    torch.manual_seed(0)
    detector, scenes = build_detector(PAPER, torch.device("cpu")), shape_scenes(2, size=448)
    before = [tensor.detach().flatten()[:64].clone() for tensor in detector.parameters()]
    trainer = Trainer(DetectionTask(detector, scenes, scenes), Schedule(1, 2, 1e-4))
    terms = trainer.train_step(torch.arange(2))
    assert all(0 < term < 100 for term in terms.values())
    for old, tensor in zip(before, detector.parameters(), strict=True):
        assert tensor.grad.any() and not old.equal(tensor.flatten()[:64])


@pytest.mark.parametrize("arch", ["fast", "small", "yolov1"])
@pytest.mark.parametrize(
    ("size", "boxes", "classes"), [(1, 1, 1), (8, 2, 3), (5, 3, 76), (19, 1, 2)]
)
def test_any_grid_box_and_class_count(arch, size, boxes, classes):
    spec = DetectorSpec(names(classes), arch, 128, 0.05, 8, grid_size=size, num_boxes=boxes)
    assert YOLOv1(spec)(torch.rand(2, 3, 128, 128)).shape == (2, size, size, classes + 5 * boxes)


@pytest.mark.parametrize(
    ("arch", "size", "advice"), [("fast", 100, 96), ("small", 16, 32), ("yolov1", 112, 128)]
)
def test_an_image_size_that_does_not_fit_comes_with_one_that_does(arch, size, advice):
    with pytest.raises(VisionError, match=f"try {advice} instead of {size}"):
        YOLOv1(DetectorSpec(names(1), arch, size))
