"""Kaggle's "Traffic Signs Dataset (Mapillary and DFG)", and a generated set in its layout."""

import json
from pathlib import Path
from random import Random

from helpers.datasets.kaggle import attached
from helpers.datasets.labelled import GENERATED_NOTE
from helpers.datasets.road_signs import SIGN_NAMES, street
from helpers.datasets.writing import voc_text, write, yolo_text

HANDLE = "nomihsa965/traffic-signs-dataset-mapillary-and-dfg"
SCENE_SIDE = 112


def attached_mapillary() -> Path | None:
    """The real export, if this is a Kaggle notebook that has it. At 10 GB, it is never fetched."""
    return attached(HANDLE)


def write_streets(parent: Path, count: int) -> Path:
    """Write generated streets, once, into a new folder in `parent`. Returns it."""
    folder, random = parent / f"streets-{count}", Random("streets")
    if (folder / "classes.json").exists():
        return folder
    write(folder / GENERATED_NOTE, "These files were generated. They are not Mapillary's.\n")
    for index in range(count):
        image, truth = street(random, SCENE_SIDE)
        write(folder / f"images/street{index}.jpg", image)
        write(folder / f"txts (YOLO)/street{index}.txt", yolo_text(truth, image.size))
        write(folder / f"xmls/street{index}.xml", voc_text(truth, SIGN_NAMES))
    indices = {name: {"classIndex": index} for index, name in enumerate(SIGN_NAMES)}
    write(folder / "classes.json", json.dumps(indices, indent=1, sort_keys=True))
    return folder
