"""Reading Ultralytics' checkpoints without Ultralytics, and without running any code of theirs.

Such a file is a pickled model. Each class that it names is replaced by one that does nothing, so
what comes out is a tree of plain attributes with the weights at its leaves.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from helpers.errors import VisionError, require
from helpers.runtime.files import load_tensors
from helpers.yolo11.attention import C2PSA, Attention, PSABlock
from helpers.yolo11.blocks import C3K, C3K2, SPPF, Bottleneck, Conv
from helpers.yolo11.body import SCALES
from helpers.yolo11.head import DetectHead
from helpers.yolo11.network import Classifier, Network

EXPECTED_CODE = re.compile(
    r"(ultralytics\.(nn|utils)|torch\.nn\.modules|torchvision\.transforms)\.[\w.]+"
    r"|numpy\.(dtype|_?core\.multiarray\.scalar)|pathlib\.(_local\.)?(Posix|Windows)Path"
)
OTHER_VERSIONS = {  # by a class that YOLO11 does not have; the later versions first
    "A2C2f": "YOLO12",
    "SCDown": "YOLOv10",
    "RepNCSPELAN4": "YOLOv9",
    "RTDETRDecoder": "RT-DETR",
    "C2f": "YOLOv8",
    "SPPCSPC": "YOLOv7",
    "C3": "YOLOv5",
}
_ROUND_TRIP = {"enter": "cv1", "mix": "cv2", "units": "m"}
THEIR_NAMES: dict[type, dict[str, str]] = {
    Conv: {"norm": "bn", "activation": "act"},
    Bottleneck: {"narrow": "cv1", "widen": "cv2"},
    C3K: {"enter": "cv1", "bypass": "cv2", "mix": "cv3", "units": "m"},
    C3K2: _ROUND_TRIP,
    C2PSA: _ROUND_TRIP,
    SPPF: _ROUND_TRIP | {"pool": "m"},
    Attention: {"project": "qkv", "position": "pe", "mix": "proj"},
    PSABlock: {"attention": "attn", "per_cell": "ffn"},
    DetectHead: {"boxes": "cv2", "classes": "cv3", "extras": "cv4", "prototypes": "proto"},
}
PROTOTYPE_NAMES = ("cv1", "upsample", "cv2", "cv3")
Pairs = Iterator[tuple[Tensor, Tensor]]


class Official(NamedTuple):
    model: Any  # the tree
    class_names: tuple[str, ...]
    scale: str
    image_size: int


class _Inert:
    def __init__(self, *_: object) -> None: ...

    def __setstate__(self, state: object) -> None:
        vars(self).update(state if isinstance(state, dict) else {})


def open_official(path: Path, named_code: list[str]) -> Official:
    """`named_code` is what torch lists as the file's unsafe globals."""
    classes = {name.rpartition(".")[2] for name in named_code}
    for block, version in OTHER_VERSIONS.items():
        require(
            block not in classes, f"{path} is a {version} model, with {block} blocks, not a YOLO11."
        )
    for head in sorted(classes & {"Classify", "OBB", "Pose", "Segment"}):
        raise VisionError(f"{path} has a {head} head, and the commands take only Detect.")
    unexpected = sorted(name for name in named_code if not EXPECTED_CODE.fullmatch(name))
    require(
        not unexpected,
        f"{path} names code that no checkpoint needs: {', '.join(unexpected[:5])}. Nothing ran.",
    )
    require(
        "C3k2" in classes, f"{path} is not a checkpoint written by `vision train`, nor a YOLO11."
    )
    stand_ins = [(type(name.rpartition(".")[2], (_Inert,), {}), name) for name in named_code]
    try:
        with torch.serialization.safe_globals(stand_ins):  # type: ignore[arg-type]
            content = load_tensors(path)
        model = content.get("ema") or content["model"]
        size = (content.get("train_args") or {}).get("imgsz") or 640
        names = model.names if isinstance(model.names, dict) else dict(enumerate(model.names))
        class_names = tuple(str(names[index]) for index in range(len(names)))
        side = max(size) if isinstance(size, list | tuple) else size
        official = Official(model, class_names, _scale_of(model), 32 * -(-int(side) // 32))
    except Exception as error:  # torch raises many kinds, depending on where the bytes go wrong
        raise VisionError(f"{path} is damaged, or no YOLO11 of a standard scale.") from error
    is_yolo26 = "one2one_cv2" in _children(_layers(model)[-1])
    require(not is_yolo26, f"{path} is a YOLO26 model, not a YOLO11.")
    return official


def _scale_of(model: Any) -> str:
    layers = _layers(model)
    stem = _children(layers[0])["conv"]._parameters["weight"]
    units = _children(_children(layers[2])["m"])
    shape = [len(stem)], len(units)
    return next(
        name for name, scale in SCALES.items() if (scale.channels(64), scale.units) == shape
    )


def copy_official(model: Any, network: Network | Classifier) -> None:
    """Give our network the weights of their model. Raises ValueError where the two differ."""
    for theirs, ours in matching_tensors(model, network):
        ours.detach().copy_(theirs.detach())


def matching_tensors(model: Any, network: Network | Classifier) -> Pairs:
    """Each of their weights and statistics, with ours."""
    backbone = network.backbone
    ours = [*backbone.to_p3, *backbone.to_p4, *backbone.to_p5]
    theirs = [layer for layer in _layers(model) if _children(layer)]  # joins hold no weights
    if isinstance(network, Classifier):
        ours += [network.widen, network.linear]
        theirs[-1:] = [_children(theirs[-1]).get(name) for name in ("conv", "linear")]
    else:
        ours += [*network.neck.children(), network.head]
    if len(ours) != len(theirs):
        raise ValueError(f"it has {len(theirs)} layers with weights, and YOLO11 has {len(ours)}")
    for index, (our_layer, their_layer) in enumerate(zip(ours, theirs, strict=True)):
        yield from _match(their_layer, our_layer, f"layer {index}")


def _match(theirs: Any, ours: nn.Module, place: str) -> Pairs:
    if theirs is None:
        raise ValueError(f"it lacks {place}")
    if isinstance(ours, nn.SiLU | nn.Identity) and type(theirs).__name__ != type(ours).__name__:
        raise ValueError(f"{place} is {type(theirs).__name__}, not {type(ours).__name__}")
    tensors = {**theirs._parameters, **theirs._buffers}
    for name, tensor in [*ours.named_parameters(recurse=False), *ours.named_buffers(recurse=False)]:
        if not isinstance(tensors.get(name), Tensor) or tensors[name].shape != tensor.shape:
            raise ValueError(f"the {name} of {place} is missing, or of another size")
        yield tensors[name], tensor

    names = next((table for kind, table in THEIR_NAMES.items() if isinstance(ours, kind)), {})
    if place.endswith(".proto"):
        names = {str(index): name for index, name in enumerate(PROTOTYPE_NAMES)}
    left = _children(theirs)
    for name, child in ours.named_children():
        their_child = left.pop(names.get(name, name), None)
        if name != "dfl":  # 0 to 15 in every model
            yield from _match(their_child, child, f"{place}.{names.get(name, name)}")
    if left:
        raise ValueError(f"{place} also has {', '.join(left)}")


def _layers(model: Any) -> list[Any]:
    return list(_children(_children(model)["model"]).values())


def _children(module: Any) -> dict[str, Any]:
    return dict(vars(module).get("_modules", {}))
