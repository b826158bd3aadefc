"""Each parser gives the right result or a message. Label files are in datasets/exports/."""

import gzip
import json
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch

from helpers import api
from helpers.cli import main
from helpers.datasets.cifar_format import RECORD_SIZE, RECORDS_PER_BATCH, read_batch
from helpers.datasets.idx import read_idx, write_idx
from helpers.datasets.photos import open_upright
from helpers.errors import VisionError
from helpers.inference.opening import open_detector
from tests.photo_folders import picture

CPU = torch.device("cpu")
ODD_VALUES = [None, True, -1, 1e400, 10**30, "7", "", [], [[1], 2, 3, 4], {}, {"id": 1}]


def damaged(content, count):
    """Cut off, overwritten, with a piece missing or a piece twice; half of them near the start."""
    random = Random(0)
    for index in range(count):
        start = random.randrange(min(len(content), 40) if index % 2 else len(content))
        end = start + random.randint(1, 8)
        noise, piece = random.randbytes(end - start), content[start:end]
        middle = random.choice([None, noise, noise, b"", 2 * piece])
        yield content[:start] if middle is None else content[:start] + middle + content[end:]


def results(read, path, content, count):
    """What `read` makes of the damaged copies that it does not refuse. It must refuse some."""
    found = []
    for copy in damaged(content, count):
        path.write_bytes(copy)
        try:
            found.append(read(path))
        except VisionError as error:
            assert path.name in str(error)
    assert len(found) < count
    return found


@pytest.mark.parametrize("is_packed", [True, False])
def test_idx(tmp_path, is_packed):
    values = np.random.default_rng(0).integers(256, size=(3, 5, 7), dtype=np.uint8)
    write_idx(path := tmp_path / "digits", values)
    content = path.read_bytes() if is_packed else gzip.decompress(path.read_bytes())
    for result in results(read_idx, path, content, 300):
        assert result.shape == values.shape  # only gzip has a checksum for the values
        assert (result != values).sum() <= (0 if is_packed else 8)


def test_a_cifar_batch(tmp_path):
    content = bytes(RECORD_SIZE * RECORDS_PER_BATCH)
    for batch in results(read_batch, tmp_path / "batch.bin", content, 12):
        assert batch.images.shape == (RECORDS_PER_BATCH, 3, 32, 32) and batch.labels.max() <= 9


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_an_image(tmp_path, suffix):
    picture(0).save(path := tmp_path / f"photo{suffix}")
    for image, size in results(open_upright, path, path.read_bytes(), 100):
        assert image.mode == "RGB" and image.size == size


def test_a_checkpoint_opens_whole_or_not_at_all(tmp_path):
    stored = Path(__file__).parents[1] / "inference/format_2/last.pt"
    right = open_detector(stored, CPU)
    path, content = tmp_path / "last.pt", stored.read_bytes()
    for result in results(lambda file: open_detector(file, CPU), path, content, 200):
        torch.testing.assert_close(result.detector.state_dict(), right.detector.state_dict())
        torch.testing.assert_close(
            result.trainer["optimiser"]["state"], right.trainer["optimiser"]["state"]
        )
        assert result.recipe == right.recipe


def coco_pair():
    rows = [{"image_id": n, "category_id": 1, "bbox": [n, 2, 30, 40]} for n in (1, 2)]
    truth = {"images": [{"id": 1}, {"id": 2}], "categories": [{"id": 1, "name": "a"}]}
    truth["annotations"] = [row | {"area": 1200, "iscrowd": 0} for row in rows]
    return {"detections": [row | {"score": 0.5} for row in rows], "ground_truth": truth}


def with_one_odd_value(content, random):
    content = holder = json.loads(json.dumps(content))
    while True:
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not isinstance(holder[key], dict | list) or random.random() < 0.2:
            holder[key] = random.choice(ODD_VALUES)
            return json.dumps(content).encode()
        holder = holder[key]


@pytest.mark.parametrize("spoiled", ["detections", "ground_truth"])
def test_a_coco_pair(tmp_path, spoiled):
    pair, random, scores = coco_pair(), Random(0), []
    files = {name: tmp_path / f"{name}.json" for name in pair}
    for name, content in pair.items():
        files[name].write_text(json.dumps(content))
    copies = [with_one_odd_value(pair[spoiled], random) for _ in range(400)]
    for copy in [*copies, *damaged(files[spoiled].read_bytes(), 200)]:
        files[spoiled].write_bytes(copy)
        with suppress(VisionError):
            scores.append(api.evaluate(**files, protocol="coco")["map50"])
    assert 0 < len(scores) < 300 and all(0 <= score <= 1 for score in scores)


def test_one_unreadable_file_among_a_thousand(trained_run, tmp_path, capsys):
    (photos := tmp_path / "photos").mkdir()
    picture(0, (16, 16)).save(photos / "0.png")
    content = (photos / "0.png").read_bytes()
    for index in range(1000):
        (photos / f"{index}.png").write_bytes(content[:60] if index == 617 else content)
    flags = ["--images", photos, "--output-dir", tmp_path / "out"]
    assert main(list(map(str, ["predict", "--checkpoint", trained_run.best, *flags]))) == 1
    assert "617.png" in capsys.readouterr().err
    drawn = {file.stem for file in tmp_path.glob("out/*.png")}
    assert (
        drawn == set(map(str, range(1000))) - {"617"}
        and (tmp_path / "out/detections.json").exists()
    )
