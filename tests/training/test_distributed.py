import os
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch

from helpers.api.run_files import RUN_FILES
from tests.training import two_processes


@pytest.fixture(scope="module")
def pair(tmp_path_factory, trained_run):
    folder = tmp_path_factory.mktemp("pair")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = ["--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *address]
    env = os.environ | {"VISION_PRECISION": "float32", "VISION_RUNS": str(folder / "runs")}
    done = subprocess.run(
        [*torchrun, two_processes.__file__, folder, trained_run.best],
        env=env | {"VISION_OFFLINE": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    seen = [torch.load(folder / f"{rank}.pt") for rank in range(2)]
    return SimpleNamespace(seen=seen, folder=folder, printed=done.stdout)


@pytest.fixture(autouse=True)
def _float32(monkeypatch):
    monkeypatch.setenv("VISION_PRECISION", "float32")


@pytest.mark.parametrize("arch", ["fast", "yolo11n"])
def test_two_processes_get_the_gradients_of_one_on_the_joined_batch(pair, arch):
    alone = two_processes.gradients(arch)
    assert pair.seen[0][arch].equal(pair.seen[1][arch])
    assert (pair.seen[0][arch] - alone).norm() < 1e-5 * alone.norm()


@pytest.mark.parametrize("count", [1, 21])
def test_each_validation_image_is_scored_exactly_once(pair, trained_run, count):
    figures, hashes = two_processes.validation(trained_run.best, count)
    (first, first_hashes), (second, second_hashes) = (seen[count] for seen in pair.seen)
    assert first_hashes + second_hashes == hashes and len(set(hashes)) == count
    assert first == second == pytest.approx(figures) and figures["map50"] > 0.1


def test_they_augment_differently_and_shuffle_alike(pair):
    first, second = pair.seen
    assert first["within"] != second["within"] and first["after"] == second["after"]


def test_one_set_of_files_and_one_voice(pair):
    (run,) = (pair.folder / "runs").iterdir()
    assert {file.name for file in run.iterdir()} == set(RUN_FILES)
    assert pair.printed.count("epoch 3/3") == pair.printed.count("cpu (float32) × 2") == 1


def test_both_end_with_the_same_model_also_after_a_resume(pair):
    history, weights = pair.seen[0]["whole"]
    for other_history, other in (pair.seen[1]["whole"], *(seen["resumed"] for seen in pair.seen)):
        assert other_history == history
        torch.testing.assert_close(other, weights, atol=0, rtol=0)
