import json
from random import Random

import pytest
import torch
from torchvision.ops import box_iou

from helpers.boxes import Detections, from_xywh
from helpers.datasets.coco_files import read_coco_pair
from helpers.errors import VisionError
from helpers.metrics import mean_average_precision
from helpers.metrics.curve import ELEVEN_POINTS
from helpers.metrics.voc import match, voc_ap

A, B, C, NOWHERE = [0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10], [80, 80, 90, 90]


def ranked(*boxes, **columns):
    return Detections(boxes, scores=torch.linspace(0.9, 0.1, len(boxes)), **columns)


def test_ap_by_hand():
    found, truth = ranked(A, A, NOWHERE, B), Detections([A, B, C])  # hit, repeat, miss, hit
    assert mean_average_precision(found, truth, "x").map50 == pytest.approx(1 / 3 + 1 / 6)
    eleven = mean_average_precision(found, truth, "x", "voc07").map50
    assert eleven == pytest.approx((4 * 1 + 3 * 0.5) / 11)


def test_a_recall_of_exactly_three_tenths_reaches_that_point():
    truth = Detections([A] * 10, image_ids=range(10))
    assert mean_average_precision(truth[:3], truth, "x", "voc07").map50 == pytest.approx(4 / 11)


def test_an_iou_of_exactly_the_threshold_is_a_hit():
    assert match(ranked([0, 0, 10, 5]), Detections([A]))[0].tolist() == [True]


def test_a_detection_whose_best_object_is_taken_gets_no_second_choice():
    truth, found = Detections([A, [2, 0, 12, 10]]), ranked(A, A)
    assert match(found, truth)[0].tolist() == [True, False]
    assert mean_average_precision(found, truth, "x", "coco").map50 == 1  # where it does


def test_difficult_objects_neither_earn_nor_cost():
    truth = Detections([A, B, C], difficult=[False, True, True])
    assert mean_average_precision(ranked(B, B, A), truth, "x").map50 == 1
    assert mean_average_precision(ranked(B, B, A), truth[:1], "x").map50 == pytest.approx(1 / 3)


def test_a_crowd_excuses_false_alarms_and_steals_no_hit():
    truth = Detections([[0, 0, 60, 60], [1, 0, 11, 10]], crowd=[True, False])
    is_hit, is_ignored = match(ranked(B, C, NOWHERE, A), truth)
    assert is_hit.tolist() == [False, False, False, True]
    assert is_ignored.tolist() == [True, True, False, False]


@pytest.mark.parametrize("protocol", ["voc", "voc07", "coco"])
def test_all_76_classes_count_if_they_have_objects(protocol):
    names, truth = [f"sign {n}" for n in range(76)], Detections([A, B], [0, 75])
    score = mean_average_precision(ranked(A, C, class_ids=[0, 40]), truth, names, protocol)
    assert score.map50 == 0.5
    assert [score.per_class_ap[names[n]] for n in (0, 40, 75)] == [1, None, 0]
    assert mean_average_precision(Detections(), truth, names, protocol).map50 == 0


def test_what_cannot_be_scored_is_refused():
    with pytest.raises(VisionError, match="no object to find"):
        mean_average_precision(ranked(A), Detections(), "x")
    with pytest.raises(VisionError, match=r"Class ids \[20\]"):
        mean_average_precision(ranked(A), Detections([A], [20]), "x")


@pytest.mark.parametrize("seed", range(20))
def test_matching_equals_the_rule_applied_one_detection_at_a_time(seed):
    random = Random(seed)

    def table(count):
        xywh = [
            [random.randint(0, 3) for _ in "xy"] + [random.randint(3, 6)] * 2 for _ in range(count)
        ]
        ids = [[random.randrange(2) for _ in xywh] for _ in range(2)]
        difficult = [random.random() < 0.2 for _ in xywh]
        return Detections(from_xywh(torch.tensor(xywh)), ids[0], None, ids[1], difficult)

    found, truth, taken, expected = table(40), table(12), set(), []
    for row in found:
        overlaps = box_iou(row.boxes, truth.boxes)[0] * (truth.groups() == row.groups())
        best = int(overlaps.argmax())
        is_close = bool(overlaps[best] >= 0.5)
        is_ignored = is_close and bool(truth.difficult[best])
        expected.append((is_close and not is_ignored and best not in taken, is_ignored))
        taken |= {best} if is_close else set()
    assert list(zip(*match(found, truth), strict=True)) == expected


def both_aps(found, truth, threshold):
    return [voc_ap(found, truth, 1, threshold, points)[0] for points in (None, ELEVEN_POINTS)]


def expected_aps(folder, threshold, kind):
    expected = json.loads((folder.parent / "expected.json").read_text())
    return list(expected[folder.name]["by_iou"][str(threshold)][kind].values())


@pytest.mark.parametrize(
    ("end_pixel", "kind", "tolerance"), [(1, "published", 1e-4), (0, "recomputed_continuous", 1e-6)]
)
def test_padillas_seven_images(real_data, end_pixel, kind, tolerance):
    folder = real_data("map-reference") / "padilla_7_images"

    def read(name):
        files = enumerate(sorted((folder / name).glob("*.txt")))
        lines = [(i, line.split()) for i, file in files for line in file.read_text().splitlines()]
        rows = torch.tensor([[i, *map(float, words[1:])] for i, words in lines if words])
        rows[:, -2:] += end_pixel  # the published figure counts the pixels at both ends
        scores = rows[:, 1] if name == "detections" else None
        return Detections(from_xywh(rows[:, -4:]), scores=scores, image_ids=rows[:, 0])

    aps = both_aps(read("detections"), read("groundtruths"), 0.3)
    assert aps == pytest.approx(expected_aps(folder, 0.3, kind), abs=tolerance)


@pytest.mark.parametrize("threshold", [0.5, 0.75])
def test_padillas_toy_example(real_data, threshold):
    folder = real_data("map-reference") / "padilla_toy"
    pair = read_coco_pair(
        folder / "dets_coco_format/coco_dets.json", folder / "gts_coco_format/toy_example_coco.JSON"
    )
    aps = both_aps(pair.found, pair.truth, threshold)
    assert aps == pytest.approx(expected_aps(folder, threshold, "published"), abs=1e-4)
