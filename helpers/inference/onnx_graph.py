"""Writing a detector as an ONNX graph, with what `exported` needs to open it again."""

import json
import logging
import warnings
from dataclasses import asdict

import torch
from torch import Tensor, nn

from helpers.detector import Detector
from helpers.inference.checkpoint import Checkpoint
from helpers.inference.exported import (
    BLANK_SEAL,
    FORMAT_VERSION,
    HASHES,
    METADATA_KEY,
    import_extra,
    sealed,
)


class _WithDecoding(nn.Module):
    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        output = self.detector(images)
        parts = [output] if isinstance(output, Tensor) else output
        return self.detector.predictions(output), *parts


def to_onnx(checkpoint: Checkpoint) -> bytes:
    """A float32 graph from `images` (N, 3, H, W) to `predictions` (N, 4 + classes, boxes).

    The network's raw outputs keep names inside it, so that a runner can stop before the decoding.
    """
    onnx, _ = import_extra("onnx"), import_extra("onnxscript")
    detector = checkpoint.detector  # the exporter folds batch norm by itself
    model, side, step = _WithDecoding(detector).eval(), detector.spec.image_size, detector.size_step
    sizes = {0: "batch"} | ({2: "height", 3: "width"} if step < side else {})
    example = torch.zeros(2, 3, side, side)
    with torch.no_grad():
        raw_names = [f"raw_{index}" for index in range(len(model(example)) - 1)]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            model,
            (example,),
            input_names=["images"],
            output_names=["predictions", *raw_names],
            dynamic_shapes=(sizes,),
            verbose=False,
        )
    assert program
    graph = program.model_proto
    del graph.graph.output[1:]
    for node in graph.graph.node:  # the exporter's notes name files on this computer
        del node.metadata_props[:]
    hashes = {name: getattr(checkpoint, name) for name in HASHES}
    content = {name: None if each is None else each.tolist() for name, each in hashes.items()}
    content |= {"format_version": FORMAT_VERSION, "spec": asdict(detector.spec), "raw": raw_names}
    content |= {"recipe": checkpoint.recipe, "data": checkpoint.data, "epoch": checkpoint.epoch}
    onnx.helper.set_model_props(graph, {METADATA_KEY: json.dumps(content), "checksum": BLANK_SEAL})
    return sealed(graph.SerializeToString())
