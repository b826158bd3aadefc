import json
from pathlib import Path

import lxml.html
import pytest

from helpers import api
from helpers.cli import main
from helpers.errors import VisionError
from tests.export_cases import CASES
from tests.photo_folders import numbered, snapshot, write_photos


@pytest.fixture
def leaky(tmp_path):
    seeds = numbered("train", range(12)) | numbered("val", range(10, 16))
    return write_photos(tmp_path / "set", seeds | numbered("test", range(15, 19)))


def test_the_json_file_and_the_exit_status(tmp_path, leaky):
    expected, file = CASES["voc_clean"](tmp_path / "clean"), tmp_path / "a.json"
    assert main(["audit", str(tmp_path / "clean"), "--json", str(file)]) == 0
    content = json.loads(file.read_text())
    assert (content["classes"], content["problems"], content["leaks"]) == (
        expected["classes"],
        [],
        [],
    )
    images = {Path(image.pop("path")).stem: image for image in content["images"]}
    assert images == json.loads(json.dumps(expected["images"]))

    assert main(["audit", str(leaky), "--json", str(file)]) == 1
    assert json.loads(file.read_text())["leaks"][-1] == {
        "image": str(leaky / "images/val/photo11.png"),
        "matches": [str(leaky / "images/train/photo11.png")],
        "reason": "identical file",
        "split": "val",
        "matches_split": "train",
    }
    assert main(["audit", str(tmp_path / "nowhere")]) == 2


def test_names_stay_text_in_a_page_that_needs_no_other_file(tmp_path):
    name = "<img src=x onerror=alert(1)>\"'{{7}}"
    root = write_photos(tmp_path / "<b>set", {f"{s}/{name}.png": 0 for s in ("train", "val")})
    (root / "classes.txt").write_text("</td><script>$x_$</script>\n猫\n")
    write_photos(root, {"val/bad.png": 1}, "<svg> 1 1 1 1")
    page = lxml.html.parse(api.audit(root).html).getroot()
    text = page.text_content()
    assert all(part in text for part in (name, "<b>set", "<script>$x_$", "猫", "'<svg>' is not"))
    assert not page.xpath("//script | //svg | //link | //*[@onerror] | //h1/b")
    assert all(source.startswith("data:image/") for source in page.xpath("//@src"))
    assert len(page.xpath("//div[@class='pair']//img")) == 2


def test_a_clean_split_is_written_and_can_be_used(leaky, tmp_path):
    before = snapshot(leaky)
    assert api.audit(leaky, write_split=tmp_path / "lists").status == 1
    moved = leaky.rename(tmp_path / "moved")
    again = api.audit(moved, split_dir=tmp_path / "lists")
    assert again.status == 0 and len(again.findings.photos) == 22
    assert again.findings.splits == ["train", "val", "test"]
    with pytest.raises(VisionError, match=r"already holds train\.txt"):
        api.audit(moved, write_split=tmp_path / "lists")
    assert snapshot(moved.rename(leaky)) == before


def test_nothing_is_written_into_the_dataset_or_over_other_files(leaky, tmp_path, monkeypatch):
    before = snapshot(leaky)
    for flag in ("json", "html", "write_split"):
        with pytest.raises(VisionError, match="inside the dataset"):
            api.audit(leaky, **{flag: leaky / "new"})
    (tmp_path / "notes.html").write_text("mine")
    with pytest.raises(VisionError, match="not from an audit"):
        api.audit(leaky, json=tmp_path / "notes.json")
    monkeypatch.delenv("VISION_RUNS")
    monkeypatch.chdir(leaky)
    assert api.audit(".").html == tmp_path / "runs/audit-1/audit.html"
    assert snapshot(leaky) == before


def test_the_share_that_a_grid_loses(tmp_path):
    rows = "0 0.30 0.5 0.1 0.1\n0 0.40 0.5 0.1 0.1\n0 0.9 0.5 0.1 0.1\n0 0.9 0.5 0.2 0.2\n"
    findings = api.audit(write_photos(tmp_path / "set", {"a.png": 0}, rows)).findings
    assert (findings.share_lost(7), findings.share_lost(14)) == (0.5, 0.25)
