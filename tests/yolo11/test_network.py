from functools import partial

import pytest
import torch
from torch import nn

from helpers.profiling import count_flops, count_parameters
from helpers.yolo11 import Classifier, Network, attention
from helpers.yolo11.blocks import C3K2, SPPF, Bottleneck, Conv
from helpers.yolo11.extra_heads import (
    OrientedHead,
    PoseHead,
    SegmentHead,
    gaussian_overlaps,
    oriented_corners,
    pick,
    pick_oriented,
    to_masks,
)
from helpers.yolo11.fusion import fused
from helpers.yolo11.head import DetectHead
from helpers.yolo11.official import copy_official
from tests.yolo11.references import enliven, official_output, random_images

PUBLISHED = {
    "n": (2_624_080, 2_616_248, 6.5),
    "s": (9_458_752, 9_443_760, 21.5),
    "m": (20_114_688, 20_091_712, 68.0),
    "l": (25_372_160, 25_340_992, 86.9),
    "x": (56_966_176, 56_919_424, 194.9),
}
HEADS = {  # the suffix of the official name -> their class, and ours
    "": ("DetectionModel", partial(Network, head=DetectHead)),
    "-seg": ("SegmentationModel", partial(Network, head=SegmentHead)),
    "-pose": ("PoseModel", partial(Network, head=PoseHead)),
    "-obb": ("OBBModel", partial(Network, head=OrientedHead)),
    "-cls": ("ClassificationModel", Classifier),
}


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


@pytest.mark.parametrize("scale", PUBLISHED)
def test_the_published_table(scale):
    with torch.device("meta"):
        network, image = Network(scale), torch.zeros(1, 3, 640, 640)
    weights, after_fusion, gflops = PUBLISHED[scale]
    assert (count_parameters(network), count_parameters(fused(network))) == (weights, after_fusion)
    assert count_flops(fused(network), image) / 1e9 == pytest.approx(gflops, rel=0.02)
    assert network.predictions(image).shape == (1, 84, 8400)


@pytest.mark.parametrize(
    ("head", "classes", "weights"),
    [
        ("-seg", 80, 2_876_848),
        ("-pose", 1, 2_874_462),
        ("-obb", 15, 2_664_432),
        ("-cls", 1000, 2_812_104),
    ],
)
def test_the_published_sizes_of_the_other_heads(head, classes, weights):
    assert count_parameters(HEADS[head][1]("n", classes)) == weights


def twins(tasks, scale, head, classes, images, ours=None, **settings):
    their_class, our_class = HEADS[head]
    theirs = getattr(tasks, their_class)(
        f"yolo11{scale}{head}.yaml", nc=classes, verbose=False, **settings
    )
    ours = (ours or our_class(scale, classes)).double().eval()
    copy_official(enliven(theirs.double(), images), ours)
    return ours, theirs


def difference(ours, theirs, images):
    expected = official_output(theirs, images)
    if isinstance(expected, tuple):
        expected, prototypes = expected
        torch.testing.assert_close(ours(images)[-1], prototypes, atol=1e-9, rtol=0)
    found = ours.predictions(images)
    assert found.shape == expected.shape
    return (found - expected).abs().max()


# Each head meets each scale, and each number of classes.
CASES = [
    (s, h, (3, 80, 200)[(i + j) % 3]) for i, s in enumerate(PUBLISHED) for j, h in enumerate(HEADS)
]


@pytest.mark.parametrize(("scale", "head", "classes"), [*CASES, ("n", "", 80), ("n", "", 200)])
def test_outputs_equal_the_official_models(tasks, scale, head, classes):
    images = random_images()
    assert difference(*twins(tasks, scale, head, classes, images), images) < 1e-9


def test_keypoints_without_visibility(tasks):
    images, ours = random_images(), Network("n", 2, partial(PoseHead, shape=(5, 2)))
    assert (
        difference(*twins(tasks, "n", "-pose", 2, images, ours, data_kpt_shape=(5, 2)), images)
        < 1e-9
    )


def exchanged_parts(self, features):
    second, first = self.enter(features).chunk(2, dim=1)
    return self.mix(torch.cat([first, second, self.units[0](second)], 1))


BREAKAGES = {
    "blind": lambda ours, _: ours.backbone.to_p3[0].conv.weight.zero_(),
    "no sum": lambda _, patch: patch(Bottleneck, "forward", lambda s, x: s.widen(s.narrow(x))),
    "parts exchanged": lambda _, patch: patch(C3K2, "forward", exchanged_parts),
    "small pool": lambda ours, _: setattr(ours.backbone.to_p5[2], "pool", nn.MaxPool2d(3, 1, 1)),
    "no attention": lambda _, patch: patch(attention.Attention, "forward", lambda _, x: 0 * x),
    "eps": lambda ours, _: setattr(ours.neck.out_p5.mix.norm, "eps", 1e-5),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_broken_block_fails_that_comparison(tasks, monkeypatch, breakage):
    images = random_images()
    ours, theirs = twins(tasks, "n", "", 80, images)
    BREAKAGES[breakage](ours, monkeypatch.setattr)
    assert difference(ours, theirs, images) > 1e-3


@pytest.mark.parametrize("head", HEADS)
def test_fused_equals_unfused(head):
    images = random_images()
    network = enliven(HEADS[head][1]("n", 3).double(), images)
    joined = fused(network)
    assert not any(isinstance(module, nn.BatchNorm2d) for module in joined.modules())
    torch.testing.assert_close(
        joined.predictions(images), network.predictions(images), atol=1e-9, rtol=0
    )


@pytest.mark.parametrize(("kernel", "dilation"), [(1, 1), (3, 1), (5, 1), (3, 2), (5, 3)])
def test_padding_keeps_the_size(kernel, dilation):
    assert Conv(2, 2, kernel, dilation=dilation)(torch.rand(2, 2, 9, 14)).shape == (2, 2, 9, 14)


def test_chained_pools_are_larger_pools():
    pool, features = SPPF(2).pool, torch.randn(3, 17, 20)
    assert pool(pool(pool(features))).equal(nn.MaxPool2d(13, 1, 6)(features))


def test_masks_and_corners_agree_with_the_official_decoding(tasks):
    from ultralytics.utils import ops

    torch.manual_seed(0)
    prototypes, coefficients = torch.randn(32, 24, 40), torch.randn(2, 32)
    boxes = torch.tensor([[0.0, 0, 160, 96], [20, 12, 100, 60]])
    ours = to_masks(coefficients, prototypes, boxes)
    theirs = ops.process_mask(prototypes, coefficients, boxes, (96, 160), upsample=True).bool()
    assert ours[0].equal(theirs[0]) and ours[1, 16:56, 24:96].equal(theirs[1, 16:56, 24:96])
    assert ours[1].sum() == ours[1, 12:60, 20:100].sum() > 0

    turned = torch.rand(5, 5) * torch.tensor([99, 99, 40, 40, 2])
    distances = torch.cdist(
        oriented_corners(turned[:, :4], turned[:, 4:]).double(), ops.xywhr2xyxyxyxy(turned).double()
    )
    assert distances.amin(dim=1).max() < 1e-4


def test_extras_follow_their_boxes_through_nms():
    columns = [
        [50, 50, 20, 20, 0.6, 0.1, 7],
        [51, 50, 20, 20, 0.9, 0.1, 8],
        [9, 9, 4, 4, 0.1, 0.5, 9],
    ]
    found, extras = pick(torch.tensor(columns).T, num_classes=2)
    assert found.boxes.tolist() == [[41, 40, 61, 60], [7, 7, 11, 11]]
    assert (found.class_ids.tolist(), extras.flatten().tolist()) == ([0, 1], [8, 9])


def test_oriented_boxes_compete_as_they_are_turned(tasks):
    from ultralytics.utils.metrics import batch_probiou

    torch.manual_seed(0)
    boxes = torch.rand(30, 5) * torch.tensor([40, 40, 50, 50, 3]) + torch.tensor([0, 0, 5, 5, 0])
    ours = gaussian_overlaps(boxes[:, :4], boxes[:, 4:])
    torch.testing.assert_close(ours, batch_probiou(boxes, boxes), atol=2e-3, rtol=0)
    ships = [
        [x, 99, 120, 15, score, torch.pi / 2] for x, score in ((50, 0.6), (65, 0.7), (66, 0.8))
    ]
    assert pick_oriented(torch.tensor(ships).T)[0].scores.tolist() == pytest.approx([0.8, 0.6])
