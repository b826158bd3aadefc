from math import log
from types import SimpleNamespace

import pytest
import torch
from torchvision.ops import complete_box_iou, complete_box_iou_loss

from helpers.boxes import Detections, complete_iou, ranks, to_cxcywh
from helpers.detector import DetectorSpec
from helpers.yolo11 import YOLO11
from helpers.yolo11.assigner import assign, candidates
from helpers.yolo11.head import BINS, DFL, Raw, anchor_points
from helpers.yolo11.loss import distribution_loss, yolo11_loss

WIDTH, HEIGHT = 160, 128


def random_boxes(count, smallest=17.0):
    sizes = smallest + torch.rand(count, 2) * 70
    corners = torch.rand(count, 2) * (torch.tensor([WIDTH, HEIGHT]) - sizes)
    return torch.cat([corners, corners + sizes], dim=1)


def random_maps(count, classes):
    shapes = [(count, HEIGHT // stride, WIDTH // stride) for stride in (8, 16, 32)]
    bins = [torch.randn(*shape, 4 * BINS) - 0.4 * torch.arange(BINS).repeat(4) for shape in shapes]
    maps = bins + [torch.randn(*shape, classes) - 2 for shape in shapes]
    return tuple(each.requires_grad_() for each in maps)


def test_complete_iou_and_its_gradient_equal_torchvisions():
    torch.manual_seed(0)
    first, second = random_boxes(200, 1).requires_grad_(), random_boxes(200, 1)
    torch.testing.assert_close(complete_iou(first, second), complete_box_iou(first, second).diag())
    losses = 1 - complete_iou(first, second), complete_box_iou_loss(first, second)
    torch.testing.assert_close(*(torch.autograd.grad(loss.sum(), first)[0] for loss in losses))


def test_ranks():
    groups, values = torch.tensor([5, 2, 5, 5, 2]), torch.tensor([0.1, 0.3, 0.9, 0.1, 0.4])
    assert ranks(groups, values).tolist() == [1, 1, 0, 2, 0]


@pytest.mark.parametrize(("seed", "objects"), list(enumerate([0, 1, 3, 8, 20, 20, 40, 40])))
def test_the_losses_and_their_gradients_agree_with_the_official_ones(tasks, seed, objects):
    torch.manual_seed(seed)
    maps, image_ids = random_maps(3, classes=4), torch.randint(3, (objects,)).sort().values
    truth = Detections(random_boxes(objects), torch.randint(4, (objects,)), image_ids=image_ids)
    raw = Raw.of(maps)
    ours = torch.stack(
        list(yolo11_loss(raw, truth, candidates(truth.boxes, raw.points), DFL()).values())
    )

    model = tasks.DetectionModel("yolo11n.yaml", nc=4, verbose=False)
    model.args = SimpleNamespace(box=7.5, cls=0.5, dfl=1.5)
    output = {"boxes": raw.bins.flatten(2).mT, "scores": raw.logits.mT}
    output["feats"] = [each.permute(0, 3, 1, 2) for each in maps[:3]]
    batch = {"batch_idx": image_ids.float(), "cls": truth.class_ids[:, None].float()}
    batch["bboxes"] = to_cxcywh(truth.boxes) / torch.tensor([WIDTH, HEIGHT]).repeat(2)
    theirs = model.init_criterion()(output, batch)[0] / 3  # it multiplies by the batch size
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-5)
    gradients = (
        torch.autograd.grad(loss.sum(), maps, retain_graph=True, materialize_grads=True)
        for loss in (ours, theirs)
    )
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-5)


def test_ten_anchors_inside_each_box_and_one_object_for_each_anchor():
    points, _ = anchor_points(random_maps(1, 1))
    truth = Detections([[0, 0, 64, 64], [8, 0, 72, 64], [100, 60, 150, 120]])
    torch.manual_seed(0)
    boxes = torch.cat([points - 30, points + 30], dim=1)[None] + torch.rand(1, len(points), 4)
    chosen = assign(torch.zeros(1, len(points), 1), boxes, truth, candidates(truth.boxes, points))
    objects, anchors, targets = (column[chosen.targets > 0] for column in chosen)
    assert len(anchors.unique()) == len(anchors) < 30 and (objects == 2).sum() == 10
    inside = (points[anchors] > truth.boxes[objects, :2]) & (
        points[anchors] < truth.boxes[objects, 2:]
    )
    overlaps = complete_iou(boxes[0, anchors], truth.boxes[objects])
    assert inside.all() and targets[objects == 2].max() == pytest.approx(
        overlaps[objects == 2].max()
    )


def test_a_box_between_the_anchor_points_is_still_learned():
    detector = YOLO11(DetectorSpec(("a",), "yolo11n", 64))
    terms = detector.loss(detector(torch.rand(2, 3, 64, 64)), Detections([[13, 13, 19, 19]]))
    assert terms["box"] > 0


def test_a_batch_with_no_objects_teaches_only_the_classes():
    detector = YOLO11(DetectorSpec(("a",), "yolo11n", 64))
    terms = detector.loss(detector(torch.rand(2, 3, 64, 64)), Detections())
    assert terms["box"] == terms["dfl"] == 0 < terms["class"]
    sum(terms.values()).backward()
    assert all(p.grad.isfinite().all() for p in detector.parameters() if p.requires_grad)


def test_decoding_gives_the_rows_of_the_full_predictions():
    torch.manual_seed(0)
    detector, maps = YOLO11(DetectorSpec(tuple("abcd"), "yolo11n", 160)), random_maps(2, 4)
    found, full = detector.decode(maps, 0.4), detector.predictions(maps).mT
    images, anchors, class_ids = torch.where(full[..., 4:] >= 0.4)
    found = found[found.image_ids.argsort(stable=True)]
    assert len(found) > 50 and found.image_ids.equal(images) and found.class_ids.equal(class_ids)
    whole = (found.boxes > 0).all(1) & (found.boxes[:, 2] < WIDTH) & (found.boxes[:, 3] < HEIGHT)
    torch.testing.assert_close(to_cxcywh(found.boxes)[whole], full[images, anchors, :4][whole])


def targets_of(true_boxes, drawn, logits):
    """{(object, anchor): target}, where every anchor is a candidate for every object."""
    truth, drawn = Detections(true_boxes), torch.tensor([drawn]).float()
    pairs = torch.ones(len(truth), drawn.shape[1]).nonzero().unbind(1)
    chosen = assign(torch.tensor(logits).float().view(1, -1, 1), drawn, truth, pairs)
    return {(int(o), int(a)): float(t) for o, a, t in zip(*chosen, strict=True) if t > 0}


def test_an_anchor_that_fits_two_objects_equally_learns_only_the_first():
    box = [0, 0, 40, 40]
    assert targets_of([box, box], [box], [0]) == pytest.approx({(0, 0): 1})


def test_an_anchor_that_was_lost_to_another_object_does_not_set_the_best_overlap():
    small, large, sliver = [0, 0, 40, 40], [0, 0, 42, 42], [0, 0, 30, 30]
    targets = targets_of([small, large], [large, sliver], [0, 0])
    own = float(complete_iou(torch.tensor(small).float(), torch.tensor(sliver).float()))
    assert targets == pytest.approx({(1, 0): 1, (0, 1): own})


def test_an_object_that_no_anchor_overlaps_contests_none():
    """Anchor 0 fits the first best, but only the wider chooses it. A contest would lose it."""
    first, apart, wider = [0, 0, 40, 40], [500, 500, 540, 540], [0, 0, 60, 40]
    drawn, logits = [[0, 0, 44, 40]] + [first] * 10, [0] * 11
    with_apart = targets_of([first, wider, apart], drawn, logits)
    assert with_apart == targets_of([first, wider], drawn, logits) and (1, 0) in with_apart


def test_a_distance_beyond_the_last_bin_asks_for_the_last_bin():
    probabilities = torch.tensor([0.0] * 14 + [0.25, 0.75]) + 1e-9
    loss = distribution_loss(probabilities.log(), torch.tensor(40.0))
    assert float(loss) == pytest.approx(-0.01 * log(0.25) - 0.99 * log(0.75), rel=1e-4)
