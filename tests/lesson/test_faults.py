"""Each fault of the post-mortem has a guard, which passes without the fault and fails with it."""

import re
from dataclasses import fields

import numpy as np
import pytest
import torch
from PIL import Image

from helpers.boxes import Detections
from helpers.datasets.labelled import LabelledImages
from helpers.datasets.leaks import relate
from helpers.datasets.mapillary import write_streets
from helpers.datasets.photo_set import inspect_photos
from helpers.datasets.source import Source
from helpers.datasets.splitting import clean_split
from helpers.datasets.stand_ins import traffic_signs_stand_in
from helpers.detector import DetectorSpec
from helpers.lesson.legacy import Faults, SwitchedYOLOv1, handling
from helpers.lesson.legacy.scoring import Exam, split
from helpers.plots.photos import annotate
from helpers.training.detection import detect_and_score
from helpers.yolov1 import Grid, encode
from tests.notebook_sources import sources

SIGN = Detections([[40, 40, 60, 60]])  # in cell 3, 3
ONE_CLASS = DetectorSpec(("sign",), width=0.125)
SIZE = 76  # images in each half of an exam: a batch of 64, and 12 more
GUARDED = {}


def guards(fault, failure=AssertionError):
    """Run a test on the real pipeline, and again with the fault, when it must fail in that way."""

    def mark(test):
        GUARDED[fault] = test.__name__

        def both_ways(tmp_path):
            test(Faults(), tmp_path)
            with pytest.raises(failure):
                test(Faults(**{fault: True}), tmp_path)

        return both_ways

    return mark


class Oracle(SwitchedYOLOv1):
    """Answers with the given boxes. An image's first pixel holds its number."""

    def __init__(self, spec, answers):
        super().__init__(spec, Faults())
        self.answers = encode(answers, self.grid, 2 * SIZE).as_output(self.grid)

    def forward(self, images):
        return self.answers[(images[:, 0, 0, 0].float() * 255).round().long()]


def honest_score(faults, answer):
    """The mAP when image i holds one sign, of class i % 76, and `answer` alters the truth."""
    ids, names = torch.arange(2 * SIZE), tuple(map(str, range(76)))
    truth = Detections(SIGN.boxes.repeat(len(ids), 1), ids % 76, image_ids=ids)
    pixels = ids.byte()[:, None, None, None].expand(-1, 3, 112, 112)
    images = LabelledImages(pixels, truth, names, "generated", can_mirror=False)
    model = Oracle(DetectorSpec(names, width=0.125), answer(truth))
    score = Exam(images, {False: model}).map(faults)
    if faults == Faults():  # with no switch on, this is the scorer that users get
        assert score == pytest.approx(detect_and_score(model, images[SIZE:])[1].map50)
    return score


@guards("leaky_split")
def test_splits_share_no_image(faults, folder):
    photos = inspect_photos(Source(root=str(write_streets(folder, 60))))
    parts = [set(part.tolist()) for part in split(photos, faults).values()]
    assert all(parts) and sum(map(len, parts)) == len(set.union(*parts)) == 60


def test_no_track_is_in_two_splits():
    photos = inspect_photos(Source(root=str(traffic_signs_stand_in())))

    def tracks_in_two(parts):
        tracks = [{photos.paths[i].name[:11] for i in part} for part in parts]
        return sum(map(len, tracks)) - len(set.union(*tracks))

    as_published = [photos.in_split(name).nonzero()[:, 0] for name in ("train", "val", "test")]
    assert tracks_in_two(as_published) > 0
    assert tracks_in_two(clean_split(photos, relate(photos), None).values()) == 0


@guards("twenty_classes")
def test_every_class_counts(faults, _):
    assert honest_score(faults, lambda truth: truth[truth.class_ids < 19]) == pytest.approx(0.25)


@guards("loose_iou")
def test_a_loose_box_is_a_miss(faults, _):
    assert honest_score(faults, lambda truth: truth.replace(boxes=truth.boxes + 6)) == 0  # IoU 0.32


@guards("drop_last")
def test_every_image_is_scored(faults, _):
    assert honest_score(faults, lambda truth: truth[:-1]) == pytest.approx(75 / 76)


@guards("objectness_only")
def test_decoding_gives_every_box_its_class_score(faults, _):
    output = torch.zeros(1, 7, 7, 11)
    output[0, 3, 3] = torch.tensor([0.5, *[0.5, 0.5, 0.4, 0.4, 0.8], *[0.5, 0.5, 0.6, 0.6, 0.6]])
    scores = SwitchedYOLOv1(ONE_CLASS, faults).decode(output, 0.1).scores
    assert scores.tolist() == pytest.approx([0.4, 0.3])


@guards("missing_no_object")
def test_the_other_predictor_is_pushed_down(faults, _):
    model = SwitchedYOLOv1(ONE_CLASS, faults)
    output = encode(SIGN, model.grid).as_output(model.grid)
    output[0, 3, 3, -1] = 0.8
    sum(model.loss(output.requires_grad_(), SIGN).values()).backward()
    assert float(output.grad[0, 3, 3, -1]) == pytest.approx(0.5 * 2 * 0.8)


@guards("summed_loss")
def test_the_loss_is_a_mean(faults, _):
    model, output = SwitchedYOLOv1(ONE_CLASS, faults), torch.full((1, 7, 7, 11), 0.3)
    twice = Detections(SIGN.boxes.repeat(2, 1), image_ids=[0, 1])
    torch.testing.assert_close(
        model.loss(output.repeat(2, 1, 1, 1), twice), model.loss(output, SIGN)
    )


@guards("overwritten_batch")
def test_nms_serves_a_whole_batch(faults, _):
    found = Detections([[0, 0, 9, 9], [20, 20, 29, 29], [0, 0, 9, 9]], image_ids=[0, 0, 1])
    assert sorted(handling.suppress(found, 2, faults).image_ids.tolist()) == [0, 0, 1]


@guards("centre_as_corner")
def test_a_box_is_drawn_where_it_is(faults, _):
    image = Image.new("RGB", (112, 112))
    annotate(image, handling.to_draw(SIGN, faults), ["sign"])
    assert np.flatnonzero(np.asarray(image)[55].any(-1)).tolist() == [40, 60]


@guards("exchanged_sides")
def test_a_frame_is_as_wide_as_it_is(faults, _):
    assert handling.size_of(np.asarray(Image.new("RGB", (64, 48))), faults) == (64, 48)


@guards("edge_overflow", IndexError)
def test_a_centre_on_the_edge(faults, _):
    cells = handling.object_cells(Detections([[102, 102, 122, 122]]), Grid(image_size=112), faults)
    assert cells.nonzero().tolist() == [[6, 6]]


@guards("integer_ids", ValueError)
def test_a_decimal_class_id(faults, _):
    assert handling.class_of("3.0 0.5 0.5 0.2 0.2", faults) == 3


@guards("unconverted_images", ValueError)
def test_grey_and_transparent_images(faults, folder):
    paths = [folder / f"{mode}.png" for mode in ("RGB", "L", "RGBA")]
    for path in paths:
        Image.new(path.stem, (8, 6), "gray").save(path)
    batch = handling.batch_of(paths, faults)
    assert batch.shape == (3, 6, 8, 3) and (batch == 128).all()


def test_every_fault_has_a_guard_and_the_checklist_names_them_all():
    assert set(GUARDED) == {field.name for field in fields(Faults)}
    listed = re.findall(r"`(test_\w+)`", "\n".join(sources("markdown", "12_mapillary_postmortem")))
    assert set(listed) == {*GUARDED.values(), test_no_track_is_in_two_splits.__name__}
