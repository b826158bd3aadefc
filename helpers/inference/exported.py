"""Running an ONNX file through OpenVINO as if it were a detector."""

import hashlib
import importlib
import json
import os
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from helpers.boxes import Detections
from helpers.detector import Detector, DetectorSpec, Output
from helpers.errors import VisionError, require
from helpers.inference.architectures import empty_detector
from helpers.inference.checkpoint import Checkpoint

METADATA_KEY, FORMAT_VERSION = "vision-from-scratch", 1
SEAL = re.compile(rb"(?<=sha256=)[0-9a-f]{64}(?=;vision-from-scratch)")
BLANK_SEAL = f"sha256={'0' * 64};{METADATA_KEY}"
HASHES = ("training_hashes", "held_out_hashes", "inherited_hashes")
TYPE_NAMES = {torch.bfloat16: "bf16", torch.float32: "f32"}
CPU = torch.device("cpu")


def import_extra(name: str) -> Any:
    os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")  # else importing it reports to Intel
    try:
        return importlib.import_module(name)
    except ImportError as error:
        advice = "pip install onnx onnxscript openvino threadpoolctl"
        raise VisionError(f"ONNX files need the `export` extra: {advice} ({error}).") from error


def sealed(content: bytes) -> bytes:
    """The file with its own SHA-256, as it is with zeros there. One without a seal stays as is."""
    digest = hashlib.sha256(SEAL.sub(b"0" * 64, content)).hexdigest()
    return SEAL.sub(digest.encode(), content)


def compile_graph(graph: Any, dtype: torch.dtype, threads: int) -> Any:
    settings = {
        "INFERENCE_PRECISION_HINT": TYPE_NAMES[dtype],
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_HYPER_THREADING": True,  # or else it would use fewer threads than were asked for
    }
    return import_extra("openvino").Core().compile_model(graph, "CPU", settings)


def _shared(tensor: Tensor) -> Any:
    """The same memory, as OpenVINO's tensor. NumPy has no bfloat16, so it goes as bytes."""
    openvino = import_extra("openvino")
    kind = getattr(openvino.Type, TYPE_NAMES[tensor.dtype])
    return openvino.Tensor(tensor.view(torch.uint8).numpy(), openvino.Shape(tensor.shape), kind)


class ExportedDetector(Detector):
    """OpenVINO runs the network, in bfloat16 if the CPU has it. The decoding stays in float32."""

    is_exported = True

    def __init__(self, spec: DetectorSpec, graph: Any, raw_names: list[str]) -> None:
        super().__init__(spec)
        self.decoder = empty_detector(spec, CPU)
        self.size_step, self.nms_iou = self.decoder.size_step, self.decoder.nms_iou
        self.most_boxes = self.decoder.most_boxes
        self.graph = import_extra("openvino").Model(
            graph.add_outputs(raw_names), graph.get_parameters()
        )
        self.threads = torch.get_num_threads()
        self.torch_threads = (
            import_extra("threadpoolctl").ThreadpoolController().select(user_api="openmp")
        )
        self.requests: dict[object, Any] = {}

    def forward(self, images: Tensor) -> Output:
        request = self._request_for((1, *images.shape[1:]), images.dtype)
        parts = [torch.empty(len(images), *list(port.shape)[1:]) for port in request.model_outputs]
        for index, image in enumerate(images.permute(0, 2, 3, 1).contiguous().split(1)):
            request.set_input_tensor(_shared(image))
            for port, part in enumerate(parts):
                request.set_output_tensor(port, _shared(part[index, None]))
            request.infer(share_outputs=True)
        return tuple(parts) if len(parts) > 1 else parts[0]

    def _request_for(self, shape: tuple[int, ...], dtype: torch.dtype) -> Any:
        """A graph compiled for one size is faster than one that takes any."""
        if (shape, dtype) not in self.requests:
            openvino, graph = import_extra("openvino"), self.graph.clone()
            graph.reshape(list(shape))
            steps = openvino.preprocess.PrePostProcessor(graph)
            given = steps.input().tensor().set_layout(openvino.Layout("NHWC"))
            given.set_element_type(getattr(openvino.Type, TYPE_NAMES[dtype]))
            steps.input().model().set_layout(openvino.Layout("NCHW"))
            compiled = compile_graph(steps.build(), dtype, self.threads)
            self.requests[shape, dtype] = compiled.create_infer_request()
        return self.requests[shape, dtype]

    def working(self) -> AbstractContextManager[object]:
        """Keeps torch to one thread: its idle ones spin, on the cores that OpenVINO needs."""
        return self.torch_threads.limit(limits=1)

    def loss(self, output: Output, truth: Detections) -> dict[str, Tensor]:
        raise NotImplementedError("An export cannot be trained.")

    def decode(self, output: Output, conf_threshold: float) -> Detections:
        return self.decoder.decode(output, conf_threshold)


def load_exported(path: Path) -> Checkpoint:
    require(path.is_file(), f"There is no file at {path}.")
    stored = path.read_bytes()
    require(sealed(stored) == stored, f"{path} is damaged, or has been changed. Export it again.")
    try:
        graph = import_extra("openvino").Core().read_model(stored)
        content = json.loads(graph.get_rt_info(["framework", METADATA_KEY]).astype(str))
    except (RuntimeError, ValueError) as error:
        raise VisionError(
            f"{path} was not written by `vision export`, or it is damaged."
        ) from error
    version = content.pop("format_version", None)
    require(
        version == FORMAT_VERSION, f"{path} has export format {version}. Upgrade, or export again."
    )
    spec, recipe = (_with_tuples(content.pop(key)) for key in ("spec", "recipe"))
    detector = ExportedDetector(DetectorSpec(**spec), graph, content.pop("raw"))
    for name in HASHES:
        content[name] = (
            None if content[name] is None else torch.tensor(content[name], dtype=torch.long)
        )
    return Checkpoint(detector.eval(), recipe, **content)


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(each) if isinstance(each, list) else each for name, each in values.items()}
