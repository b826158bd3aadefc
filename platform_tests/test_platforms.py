"""Imitations of the places where learners run the course. Each builds an environment of 7 GB."""

import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import jupytext
import nbformat
import pytest

from helpers.datasets.mapillary import HANDLE, write_streets
from helpers.runtime.paths import data_folder
from tools.set_up import ROOT, with_set_up

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.py"))
ON_BOTH = ["matplotlib==3.10.0", "pillow==11.3.0", "ipython==7.34.0", "ipykernel==6.17.1"]
ON_BOTH += ["kagglehub", "lxml", "pycocotools", "nbclient", "pytest"]
COLAB = ["torch==2.11.0", "torchvision==0.26.0", "numpy==2.1.*", "ipywidgets==7.7.1", *ON_BOTH]
KAGGLE = ["torch==2.10.0", "torchvision==0.25.0", "numpy==2.0.*", "ipywidgets==8.1.5", *ON_BOTH]
ATTACHED = {  # where each of the data folder's datasets is mounted, and a notebook that needs it
    "MNIST/raw": ("datasets/somebody/mnist", "04_alexnet_on_mnist"),
    "cifar-10-batches-bin": ("cifar/cifar-10-batches-bin", "01_cifar10_from_bytes"),
    "bccd": ("bccd-dataset/BCCD", "13_your_own_dataset"),
    "traffic-signs": ("datasets/pkdarabi/cardetection/car", "12_mapillary_postmortem"),
}


class Machine:
    """An environment, and an empty folder outside the checkout to work in."""

    def __init__(self, folder):
        self.prefix, self.work, self.wrapper = folder / "env", folder / "work", []
        self.work.mkdir()
        self.variables = {k: v for k, v in os.environ.items() if not k.startswith("VISION_")}
        self.variables |= {"VISION_OFFLINE": "1", "VISION_PROFILE": "smoke"}
        self.variables |= {"VISION_DATA": str(data_folder()), "VISION_CACHE": str(folder / "cache")}
        self.variables["PATH"] = f"{self.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"

    def run(self, *command, cwd=None):
        arguments = [*self.wrapper, *map(str, command)]
        options = {"env": self.variables, "capture_output": True, "text": True}
        done = subprocess.run(arguments, cwd=cwd or self.work, **options)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    def create(self, python, packages, *programs):
        conda = ["--override-channels", "-c", "conda-forge", f"python={python}", "pip", *programs]
        self.run("micromamba", "create", "-y", "-p", self.prefix, *conda)
        self.run("python", "-m", "pip", "install", "--no-compile", *packages)

    def installed(self):
        return set(self.run("python", "-m", "pip", "list", "--format=freeze").splitlines())

    def run_alone(self, notebook, url=""):
        """As an .ipynb, with no source and no papermill beside it. Returns its results."""
        copy = self.work / f"{notebook.stem}.ipynb"
        nbformat.write(with_set_up(jupytext.read(notebook), notebook.stem, url), copy)
        self.run("jupyter", "execute", copy.name)
        return json.loads((self.work / "runs" / notebook.stem / "results.json").read_text())

    def use_the_commands(self):
        streets, checkpoint = write_streets(self.work, 24), ["--checkpoint", "mine/best.pt"]
        self.run("vision", "audit", streets)
        brief = ["--epochs", 1, "--image-size", 64, "--output-dir", "mine"]
        self.run("vision", "train", "--root", streets, *brief)
        assert "mAP" in self.run("yolov1-evaluate", *checkpoint)
        assert "24 images" in self.run("vision", "predict", *checkpoint, "--images", streets)

    def move_sliders(self):
        shutil.copy(ROOT / "tests/lesson/test_widgets.py", self.work)
        self.run("python", "-m", "pytest", "test_widgets.py")


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    shutil.rmtree(machine.prefix, ignore_errors=True)


def test_colab_with_an_uploaded_wheel(machine):
    machine.create("3.13", COLAB)
    machine.variables["COLAB_RELEASE_TAG"] = "imitation"
    with pytest.raises(AssertionError, match="make dist"):
        machine.run_alone(NOTEBOOKS[0])
    before = machine.installed()
    shutil.copy(*ROOT.glob("dist/vision_from_scratch-*.whl"), machine.work)
    for notebook in NOTEBOOKS:
        assert machine.run_alone(notebook)["profile"] == "smoke"
    assert before < machine.installed()
    machine.move_sliders()
    machine.use_the_commands()


def test_kaggle_with_no_network_and_read_only_inputs(machine, tmp_path):
    machine.create("3.12", KAGGLE, "bubblewrap")
    present = {name: each for name, each in ATTACHED.items() if (data_folder() / name).exists()}
    mounts = {data_folder() / name: place for name, (place, _) in present.items()}
    mounts |= {ROOT / "dist": "course", write_streets(tmp_path, 420): f"datasets/{HANDLE}"}
    machine.wrapper = ["bwrap", "--unshare-net", "--cap-drop", "ALL"]
    for folder in filter(Path.exists, set(Path("/").iterdir()) - {Path("/kaggle")}):
        machine.wrapper += ["--dev-bind", folder, folder]
    for folder, place in mounts.items():
        machine.wrapper += ["--ro-bind", folder, f"/kaggle/input/{place}"]
    machine.wrapper += ["--bind", machine.work, "/kaggle/working", "--chdir", "/kaggle/working"]
    machine.variables |= {"KAGGLE_KERNEL_RUN_TYPE": "Batch", "COLAB_RELEASE_TAG": "imitation"}
    machine.variables["XDG_CACHE_HOME"] = str(tmp_path / "home-cache")
    del machine.variables["VISION_DATA"]
    with pytest.raises(AssertionError, match="Read-only"):
        machine.run("touch", "/kaggle/input/course/new")

    before = machine.installed()
    results = {notebook.stem: machine.run_alone(notebook) for notebook in NOTEBOOKS}
    assert before < machine.installed()
    assert all(results[notebook]["data"] == "real" for _, notebook in present.values())
    rows = (machine.work / "runs/12_mapillary_postmortem/test.csv").read_text().splitlines()
    assert len(rows) == 420 // 5  # so it found the attached export


def test_the_lowest_versions_from_a_git_url(machine, tmp_path):
    bounds = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    tools = ["ipykernel", "nbclient", "pytest"]
    machine.create("3.11", [*(bound.replace(">=", "==") for bound in bounds), *tools])
    before, clone = machine.installed(), tmp_path / "clone"
    for name in machine.run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "The working tree"]):
        machine.run("git", *step, cwd=clone)
    for notebook in NOTEBOOKS:
        assert machine.run_alone(notebook, clone.as_uri())["profile"] == "smoke"
    assert before < machine.installed()
    machine.move_sliders()
    machine.use_the_commands()


def test_the_newest_versions(machine):
    wheel = next(ROOT.glob("dist/vision_from_scratch-*.whl"))
    machine.create("3.15", [wheel, "ipykernel", "nbclient", "pytest"])
    for notebook in NOTEBOOKS:
        assert machine.run_alone(notebook)["profile"] == "smoke"
    machine.move_sliders()
    machine.use_the_commands()


def test_the_conda_environment(machine):
    machine.run(
        "micromamba", "create", "-y", "-p", machine.prefix, "-f", "environment.yml", cwd=ROOT
    )
    machine.variables["VISION_RUNS"] = str(machine.work / "runs")
    machine.run("python", "-m", "tools.notebooks", "run", cwd=ROOT)
    assert len(list(machine.work.glob("runs/*/results.json"))) == len(NOTEBOOKS)
