import json

import pytest

from helpers.datasets.coco_files import read_coco_pair
from helpers.errors import VisionError

ROW = {"image_id": 7, "category_id": 3, "bbox": [1, 2, 10, 20]}
TRUTH = {
    "images": [{"id": 9, "file_name": "b.jpg"}, {"id": 7, "file_name": "a.jpg"}],
    "categories": [{"id": 3, "name": "café"}, {"id": 1, "name": "dog"}],
    "annotations": [ROW | {"area": None}],
}
FOUND = ROW | {"score": 0.5}


@pytest.fixture
def read(tmp_path):
    def write_and_read(found, truth=TRUTH, encoding="utf-8"):
        for name, content in (("found.json", found), ("truth.json", truth)):
            text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
            (tmp_path / name).write_text(text, encoding)
        return read_coco_pair(tmp_path / "found.json", tmp_path / "truth.json")

    return write_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ids_are_numbered_in_their_order(read, encoding):
    pair = read([FOUND], encoding=encoding)
    assert pair.class_names == ("dog", "café") and pair.num_images == 2
    for table in (pair.found, pair.truth):
        assert table.boxes.tolist() == [[1, 2, 11, 22]] and table.areas == 200
        assert (table.class_ids, table.image_ids) == (1, 0)


def test_detections_with_their_own_numbering_are_matched_by_name(read):
    own = {"images": [{"id": 7, "file_name": "b.jpg"}], "categories": [{"id": 3, "name": "dog"}]}
    found = read(own | {"annotations": [FOUND]}).found
    assert (found.class_ids, found.image_ids) == (0, 1)


def test_detections_that_name_only_other_images_are_refused(read):
    with pytest.raises(VisionError, match=r"file_name that the ground truth does not: \['other"):
        read({"images": [{"id": 7, "file_name": "other.jpg"}], "annotations": [FOUND]})


def test_no_detections_and_classes_with_one_name(read):
    pair = read([], TRUTH | {"categories": [{"id": 3, "name": "a"}, {"id": 1, "name": "a"}]})
    assert len(pair.found) == 0 and pair.class_names == ("a (id 1)", "a (id 3)")


@pytest.mark.parametrize(
    ("found", "truth", "message"),
    [
        ('[{"image_id": ', TRUTH, "found.json: is not valid JSON"),
        (TRUTH, [FOUND], "truth.json is a list"),
        ([ROW], TRUTH, "found.json .* 'score' is missing"),
        ([FOUND], {"images": []}, "truth.json .* 'categories' is missing"),
        ([FOUND, FOUND | {"image_id": 8}], TRUTH, "entry 2 has the image_id 8"),
        ([FOUND | {"category_id": 0}], TRUTH, "entry 1 has the category_id 0"),
        ([FOUND | {"bbox": [1, 2, 3]}], TRUTH, "bbox of entry 1 is not four numbers"),
        ([FOUND | {"bbox": [9, 9, -3, 3]}], TRUTH, "negative size"),
        ([FOUND | {"score": None}], TRUTH, "score of entry 1 is not a number"),
        ([FOUND], TRUTH | {"images": [{"id": 7}, {"id": 7}]}, "more than one image the same id"),
        ([[1, 2, 3, 4]], TRUTH, "found.json is not in COCO's format"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(read, found, truth, message):
    with pytest.raises(VisionError, match=message):
        read(found, truth)
