import json
from random import Random

import pytest

from helpers import api


def random_pair(seed):
    """Whole-pixel boxes and few distinct scores, so that both IoUs and scores tie."""
    random = Random(seed)
    image_ids, class_ids = random.sample(range(500), 8), random.sample(range(90), 4)
    unit = [4, 8, 16][seed % 3]
    objects, results = [], []

    def add_result(image_id, class_id, box):
        score = random.randint(1, 9) / 10
        results.append({"image_id": image_id, "category_id": class_id, "bbox": box, "score": score})

    def random_box():
        sides = [random.choice([2, 4, 6, 8, 12]) for _ in "wh"]
        return [unit * n for n in (random.randint(0, 5), random.randint(0, 5), *sides)]

    for _ in range(40):  # two images and one class stay without objects
        image_id, class_id = random.choice(image_ids[2:]), random.choice(class_ids[1:])
        box = random_box()
        objects.append(
            {"id": len(objects) + 1, "image_id": image_id, "category_id": class_id, "bbox": box}
            | {"area": box[2] * box[3] * random.choice([1, 1, 0.6])}
            | {"iscrowd": int(random.random() < 0.15)}
        )
        for _ in range(random.randint(0, 3)):
            add_result(image_id, class_id, [n + random.choice([0, 0, 0, 1, unit]) for n in box])
    for _ in range(30):
        add_result(random.choice(image_ids[1:]), random.choice(class_ids), random_box())
    for _ in range(130 * (seed % 2)):  # more than COCO's limit of 100
        add_result(objects[0]["image_id"], objects[0]["category_id"], random_box())
    random.shuffle(results)
    categories = [{"id": id_, "name": f"class {id_}"} for id_ in class_ids]
    images = [{"id": id_} for id_ in image_ids]
    return results, {"info": {}, "images": images, "categories": categories, "annotations": objects}


def write(folder, results, truth):
    paths = {"detections": folder / "found.json", "ground_truth": folder / "truth.json"}
    for path, content in zip(paths.values(), (results, truth), strict=True):
        path.write_text(json.dumps(content))
    return paths


def pycocotools_stats(detections, ground_truth):
    truth = pytest.importorskip("pycocotools.coco").COCO(ground_truth)
    scorer = pytest.importorskip("pycocotools.cocoeval").COCOeval
    reference = scorer(truth, truth.loadRes(str(detections)), "bbox")
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    return reference.stats.tolist()


@pytest.mark.parametrize("seed", range(40))
def test_the_twelve_figures_equal_pycocotools(seed, tmp_path):
    paths = write(tmp_path, *random_pair(seed))
    report = api.evaluate(**paths, protocol="coco")
    assert report["stats"] == pytest.approx(pycocotools_stats(**paths), abs=1e-6)
    assert [report["map50_95"], report["map50"]] == pytest.approx(report["stats"][:2])


@pytest.mark.parametrize("seed", range(5))
def test_a_difficult_object_is_ignored_as_pycocotools_ignores_one_of_no_size_class(seed, tmp_path):
    results, truth = random_pair(seed)
    for row in truth["annotations"][::4]:
        row["difficult"] = 1
    ours = api.evaluate(**write(tmp_path, results, truth), protocol="coco")["stats"]
    for row in truth["annotations"][::4]:
        row["area"] = -1
    assert ours == pytest.approx(pycocotools_stats(**write(tmp_path, results, truth)), abs=1e-6)


def test_the_published_coco_example(real_data):
    folder = real_data("map-reference")
    report = api.evaluate(
        detections=folder / "coco_fakebbox100/instances_val2014_fakebbox100_results.json",
        ground_truth=folder / "coco_fakebbox100/ground_truth.json",
        protocol="coco",
    )
    expected = json.loads((folder / "expected.json").read_text())["coco_fakebbox100"]
    assert report["stats"] == pytest.approx(expected["published_padilla_test"], abs=1e-6)
    assert report["images"] == 100
