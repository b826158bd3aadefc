# Set-up, for Colab and Kaggle: install the course if it is missing. Nothing is upgraded.
import importlib.util
import subprocess
import sys
from glob import glob
from pathlib import Path

REPOSITORY = ""


def uploaded(name):
    places = ["", "*/", *(f"/kaggle/input/{'*/' * depth}" for depth in range(1, 6))]
    return next((Path(path).resolve() for place in places for path in glob(place + name)), None)


def install(*what):
    pip = [sys.executable, "-m", "pip", "install", "--retries=0", *what]
    done = subprocess.run(pip, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    importlib.invalidate_caches()


if origin := getattr(importlib.util.find_spec("helpers"), "origin", None):
    assert Path(origin).with_name("yolo11").is_dir(), f"Remove {origin}: it is another `helpers`."
elif wheel := uploaded("vision_from_scratch-*.whl"):
    install(wheel, "--find-links", wheel.parent)
elif folder := uploaded("helpers/yolo11"):
    sys.path.append(str(folder.parents[1]))
else:
    assert REPOSITORY, "Run `make dist` in the course's folder, and upload what it puts in dist/."
    install(f"git+{REPOSITORY}")
