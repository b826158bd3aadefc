"""Reading what labelling tools export: YOLO folders, VOC XML and COCO JSON. No image is opened."""

from helpers.datasets.exports.export import Entry, Export, Problem
from helpers.datasets.exports.formats import read_export

__all__ = ["Entry", "Export", "Problem", "read_export"]
