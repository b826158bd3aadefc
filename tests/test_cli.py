import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from helpers.cli import main
from helpers.options import TrainOptions
from tests.photo_folders import numbered, write_photos

SCRIPTS = Path(sys.executable).parent


def test_the_yolov1_names_train_evaluate_and_predict(tmp_path):
    Image.new("RGB", (64, 40)).save(tmp_path / "a.png")
    commands = [
        "yolov1-train --arch small --hidden 16 --width 0.1 --dropout 0.3 --no-augment --lr 1e-3 "
        "--train-size 16 --val-size 4 --epochs 1 --output-dir run",
        "yolov1-evaluate --checkpoint run/best.pt --protocol voc07 --report report.json",
        "yolov1-predict --checkpoint run/last.pt --images a.png --conf-threshold 0 --output-dir o",
    ]
    for program, *flags in map(str.split, commands):
        done = subprocess.run([SCRIPTS / program, *flags], cwd=tmp_path, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
    assert json.loads((tmp_path / "report.json").read_text())["protocol"] == "voc07"
    assert json.loads((tmp_path / "o/detections.json").read_text())[0]["image"] == "a.png"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train --epochs 0", "--epochs must be"),
        ("train --lr nan", "--lr must be"),
        ("train --dropout 1", "--dropout must be"),
        ("train --seed -1", "--seed must be"),
        ("train --image-size 100", "multiple of 16"),
        ("train --image-size 8", "multiple of 16"),
        ("train --arch yolov1 --image-size 112", "multiple of 64"),
        ("train --arch yolo11n --image-size 100", "multiple of 32"),
        ("train --arch yolo11s --grid-size 9", "--grid-size shapes a YOLOv1"),
        ("train --dataset yolo", "needs a --root"),
        ("train --dataset voc", "VOCtrainval_06-Nov-2007.tar is missing"),
        ("train --root nowhere", "no file or folder"),
        ("train --root notes.txt", "not a folder, a data.yaml or a COCO file"),
        ("train --skip-bad", "is for a folder of photos"),
        ("train --root . --val-fraction 1", "--val-fraction must be"),
        ("export --checkpoint BEST --output notes.txt", "must end in .onnx"),
        ("predict --checkpoint BEST", "Give one of --images"),
        ("train --hidden 64", "--arch fast has none"),
        ("train --flip --no-augment", "--flip is a part of the augmentation"),
        ("train --overfit 4 --train-size 9", "--overfit N trains and scores"),
        ("train --device abacus", "--device abacus cannot be used"),
        ("train --dataset mnist", "Fetch https://"),
        ("train --dataset mnist --root nowhere", "nowhere is not a folder"),
        ("train --resume nowhere.pt", "no checkpoint at nowhere.pt"),
        ("train --output-dir notes.txt", "is a file"),
        ("evaluate", "Give either --checkpoint"),
        ("evaluate --checkpoint notes.txt", "not a checkpoint"),
        ("evaluate --checkpoint .", "is a folder"),
        ("evaluate --detections a --ground-truth b --split test", "without --split"),
        ("predict --checkpoint a --images b --nms-iou 45", "--nms-iou must be"),
        ("predict --checkpoint BEST --images nowhere", "no file or folder at nowhere"),
        ("predict --checkpoint BEST --images .", "holds no images"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(
    trained_run, tmp_path, monkeypatch, capsys, command, message
):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("mine")
    assert (
        main([str(trained_run.best) if word == "BEST" else word for word in command.split()]) == 1
    )
    printed = capsys.readouterr()
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("flags", ["--arch yolo3", "--epochs many", "--epoch-count 3"])
def test_a_flag_that_does_not_parse_is_named(capsys, flags):
    with pytest.raises(SystemExit) as stop:
        main(["train", *flags.split()])
    assert stop.value.code == 2 and flags.split()[0] in capsys.readouterr().err


def test_an_unreadable_image_sets_the_exit_status(trained_run, tmp_path, capsys):
    Image.new("RGB", (9, 9)).save(tmp_path / "good.png")
    (tmp_path / "bad.png").write_text("text")
    assert main(["predict", "--checkpoint", str(trained_run.best), "--images", str(tmp_path)]) == 1
    printed = capsys.readouterr()
    assert "in 1 images" in printed.out and "bad.png" in printed.err


def test_yolov1_train_keeps_a_yolov1_on_photos(tmp_path, capsys):
    root = write_photos(tmp_path / "set", numbered(".", range(5)))
    assert main(["--root", str(root), "--epochs", "1", "--image-size", "64"], TrainOptions) == 0
    assert "Training fast" in capsys.readouterr().out


def test_help_does_not_wait_for_torch():
    command = [sys.executable, "-X", "importtime", SCRIPTS / "vision", "train", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--grid-size" in done.stdout and "torch" not in done.stderr
