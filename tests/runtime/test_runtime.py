import pytest
import torch

from helpers.errors import VisionError
from helpers.runtime import device, paths
from helpers.runtime.files import replacing

CPU = torch.device("cpu")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(VisionError, match="disk full"), replacing(tmp_path / "file") as file:
        file.write(b"half of the new")
        raise OSError("disk full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("has_bf16", "setting", "expected"),
    [(True, "", torch.bfloat16), (False, "", torch.float32), (True, "float32", torch.float32)],
)
def test_only_the_network_runs_in_bf16_and_only_on_hardware_for_it(
    monkeypatch, has_bf16, setting, expected
):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bf16)
    monkeypatch.setenv("VISION_PRECISION", setting)
    layer, seen = torch.nn.Conv2d(3, 2, 1), []
    layer.register_forward_hook(lambda _, __, output: seen.append(output.dtype))
    assert device.run_network(layer, torch.rand(1, 3, 4, 4)).dtype == torch.float32
    assert seen == [expected]


def test_a_mistyped_precision(monkeypatch):
    monkeypatch.setenv("VISION_PRECISION", "fp32")
    with pytest.raises(VisionError, match="auto or float32"):
        device.network_dtype(CPU)


def test_the_data_folder_is_the_named_one_then_the_checkouts_then_the_cache(monkeypatch, tmp_path):
    assert paths.data_folder() == tmp_path / "data"
    monkeypatch.delenv("VISION_DATA")
    assert (paths.data_folder() / "README.md").is_file()
    monkeypatch.setattr(paths, "checkout", lambda: None)
    assert "vision-from-scratch" in paths.data_folder().parts
