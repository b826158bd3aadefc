# ---
# jupyter:
#   jupytext:
#     cell_metadata_filter: tags,jupyter,-all
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 05 · Boxes, IoU and non-maximum suppression
#
# The classifier of notebook 04 names one centred object. A *detector* must find several, and put a
# box around each. But it does not propose one box per object. It proposes boxes everywhere, and
# several of them land on the same thing. **When are two boxes the same object, and which one should
# stay?**
#
# You will write down a box, measure how much two boxes overlap, and use that measure to clean up a
# real detector's output. The notebook runs in under half a minute on two CPU cores.

# %% jupyter={"source_hidden": true} tags=["set-up", "hide-input"]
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

# %%
import torch

from helpers import plots
from helpers.lesson import Lesson, Slider

# %% tags=["parameters"]
profile = None  # "smoke" (a quick check), "laptop" or "full"; None reads VISION_PROFILE
seed = 0

# %%
lesson = Lesson("05_boxes_and_nms", profile, seed)

# %% [markdown]
# ## Four numbers, three meanings
#
# A box takes four numbers, and the field has never agreed on which four. The PASCAL VOC dataset
# stores two corners. The COCO dataset stores a corner and a size. YOLO's label files store the
# centre and the size, divided by the size of the image. In all of them $y$ grows downwards.

# %%
box = torch.tensor([20.0, 30, 80, 70])
lesson.show(plots.conventions(box, size=112))

# %% [markdown]
# This course keeps every box as **xyxy** in pixels, and puts any other form in the variable's name.
# The coordinates measure the lines *between* pixels, like a ruler, so the first pixel runs from 0
# to 1 and a width is a plain difference, with no "+ 1":
#
# $$c_x = \frac{x_1 + x_2}{2} \qquad c_y = \frac{y_1 + y_2}{2} \qquad w = x_2 - x_1 \qquad
# h = y_2 - y_1$$

# %% tags=["nbval-check-output"]
from helpers.boxes import from_cxcywh, to_cxcywh

x1, y1, x2, y2 = box.tolist()
cxcywh = [(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1]
print("by hand:  ", cxcywh)
print("to_cxcywh:", to_cxcywh(box).tolist())
assert to_cxcywh(box).tolist() == cxcywh and from_cxcywh(to_cxcywh(box)).equal(box)

# %% [markdown]
# In the source, `[..., :2]` means "the first two numbers along the last axis, whatever axes come
# before it". That lets the same lines convert one box or a million.

# %%
lesson.source(to_cxcywh)

# %% [markdown]
# ## Intersection over union
#
# How alike are two boxes? The distance between their centres will not do: ten pixels is nothing to
# a bus and everything to a bird. We want a measure that ignores scale. So we divide the area that
# the boxes share, their *intersection* $A \cap B$, by the area that they cover together, their
# *union* $A \cup B$:
#
# $$\text{IoU}(A, B) = \frac{|A \cap B|}{|A \cup B|} = \frac{|A \cap B|}{|A| + |B| - |A \cap B|}$$
#
# The bars mean area. Adding $|A|$ and $|B|$ counts the shared part twice, so it is taken off once.
# IoU is 1 for equal boxes and 0 for boxes that do not touch.
#
# Move box B. IoU falls faster than most people expect: set both shifts to 0, then raise them
# together. How far do you get before IoU drops below 0.5?

# %%
first = torch.tensor([20.0, 20, 60, 60])


def overlap(shift_x, shift_y, side):
    centre_and_size = torch.tensor([40.0 + shift_x, 40 + shift_y, side, side])
    return plots.two_boxes(first, from_cxcywh(centre_and_size))


lesson.explore(
    overlap, shift_x=Slider(-20, 50, 20), shift_y=Slider(-20, 50, 10), side=Slider(4, 80, 40)
)

# %% [markdown]
# The shared part is itself a box. It starts at the later of the two starts and ends at the earlier
# of the two ends, along each axis. If it "ends" before it starts, the boxes are apart, and
# `max(0, ...)` makes that length 0.

# %% tags=["nbval-check-output"]
from helpers.boxes import area, intersection, iou

second = torch.tensor([40.0, 30, 80, 70])  # box B, where the sliders start
shared_width = max(0, min(60, 80) - max(20, 40))
shared_height = max(0, min(60, 70) - max(20, 30))
shared = shared_width * shared_height
union = 40 * 40 + 40 * 40 - shared
print(f"by hand: {shared} / {union} = {shared / union:.4f}")
print(f"iou:     {iou(first, second):.4f}")
assert abs(iou(first, second) - shared / union) < 1e-6

# %% [markdown]
# The real functions take the same steps, for both axes at once. `clamp(min=0)` is PyTorch's `max(0,
# ...)`, and `EPSILON` is a tiny number that avoids dividing by 0.

# %%
lesson.source(area, intersection, iou)

# %% [markdown]
# ## A detector says everything twice
#
# To have real boxes to clean up, we train a small detector for a few seconds. How it learns is the
# subject of notebooks 06 and 08; here only its output matters. Its scenes are crowded on purpose,
# because crowds are where cleaning up is hard.

# %%
from helpers.datasets.scenes import SHAPE_NAMES, shape_scenes
from helpers.detector import DetectorSpec
from helpers.inference.detect import candidates
from helpers.training.detection import DetectionTask
from helpers.yolov1 import YOLOv1

train = shape_scenes(lesson.pick(smoke=640, laptop=3000), "train", crowded=True)
val = shape_scenes(lesson.pick(smoke=50, laptop=300), "val", crowded=True)
detector = YOLOv1(DetectorSpec(SHAPE_NAMES, width=0.5))
lesson.fit(DetectionTask(detector, train, val), epochs=lesson.pick(2, 5), lr=8e-3)

raw = candidates(detector, val.images)  # the network runs once; all below reuses these boxes
print(f"{len(raw):,} boxes proposed for {len(val.truth):,} objects in {len(val)} scenes")

# %% [markdown]
# `raw` is a `Detections`: a table with a row per box, which holds its corners, its image, its class
# and its *score*. The score runs from 0 to 1, and says how sure the detector is. `val.truth` is the
# same kind of table for the real objects.
#
# A *confidence threshold* throws out the low scores, and with them nearly all the boxes on empty
# background. What is left sits on objects or close to them, but often more than once. We pick the
# scene with the most boxes left over, to make life hard.

# %%
likely = raw[raw.scores >= 0.1]
busiest = int(likely.image_ids.bincount(minlength=len(val)).argmax())
image, proposals = val.images[busiest], raw.in_image(busiest).best_first()
objects, confident = val.truth.in_image(busiest), likely.in_image(busiest)
panels = {
    f"{len(objects)} objects": objects,
    f"{len(proposals)} proposals": proposals,
    f"{len(confident)} score 0.1 or more": confident,
}
lesson.show(plots.side_by_side(image, panels, legend=SHAPE_NAMES))

# %% [markdown]
# ## Non-maximum suppression
#
# The cure is greedy, and is called *non-maximum suppression* (NMS):
#
# 1. Take the box with the best score, and keep it.
# 2. Throw away every other box whose IoU with it is above a threshold: those are its repeats.
# 3. Do the same with the boxes that are left, until there are none.
#
# Here are four boxes of one class, rows 0 to 3, with a threshold of 0.5. The first three form a
# chain, each overlapping the next.

# %%
from helpers.boxes import Detections, find_suppressors, nms

toy = Detections(
    boxes=[[10, 14, 50, 54], [12, 23, 52, 63], [14, 32, 54, 72], [66, 70, 100, 104]],
    scores=[0.9, 0.8, 0.7, 0.6],
)
blank = torch.full((3, 112, 112), 0.95)
numbered, row_names = toy.replace(class_ids=range(4)), [f"row {row}" for row in range(4)]
panels = {"before NMS": numbered, "after": numbered[find_suppressors(toy, 0.5) == torch.arange(4)]}
lesson.show(plots.side_by_side(blank, panels, row_names))

# %% [markdown]
# Now the three steps as a loop. The real `find_suppressors` gives its answer as a list: for each
# row, the row that suppressed it, or its own number if it was kept.

# %% tags=["nbval-check-output"]
waiting, kept = [0, 1, 2, 3], []  # the rows, best score first
while waiting:
    best = waiting.pop(0)
    kept.append(best)
    overlaps = {row: round(float(iou(toy.boxes[best], toy.boxes[row])), 2) for row in waiting}
    waiting = [row for row in waiting if overlaps[row] <= 0.5]
    print(f"keep row {best}; its IoU with the others: {overlaps}; still waiting: {waiting}")

print("find_suppressors:", find_suppressors(toy, 0.5).tolist())
assert nms(toy, 0.5).boxes.equal(toy.boxes[kept])

# %% [markdown]
# Row 2 overlaps row 1 as much as row 1 overlaps row 0, and yet it stays. Row 1 was gone before its
# turn came, and **a suppressed box suppresses nothing**.
#
# The real function adds one rule: boxes compete only within a *group*, meaning one class in one
# image. A rider and their bicycle overlap a great deal, and both should stay.
#
# It also avoids a turn of the loop for each kept box, which in Python is slow when there are
# thousands. First it lists the pairs of a better and a worse box that overlap too much. Then it
# supposes that every box is kept, and corrects that guess for all boxes at once: **a box stays
# unless a better one that was kept overlaps it**. It repeats this until nothing changes.

# %%
pairs, is_kept, rounds = [(0, 1), (1, 2)], [True] * 4, {}
for name in ("at first", "after round 1", "after round 2", "after round 3"):
    rounds[name] = ["kept" if each else "gone" for each in is_kept]
    beaten = {worse for better, worse in pairs if is_kept[better]}
    is_kept = [row not in beaten for row in range(4)]
lesson.table(["", "row 0", "row 1", "row 2", "row 3"], [[k, *row] for k, row in rounds.items()])

# %% [markdown]
# Row 2 comes back in round 2, once row 1 is known to be gone. The best box is right from the start,
# so the second best is right after one round, and so on: the answer is always our loop's. On real
# boxes a few rounds settle everything. (This is Cluster-NMS, by Zheng and others, 2020.)
#
# The code sorts the rows by score, so that a lower number means a better box. `overlapping_pairs`
# lists the pairs of one group whose IoU is too high. For each pair, the *claim* on the worse box is
# the better one if that is kept, and else the worse box itself, which does no harm. Each box then
# takes the lowest claim on it, by `scatter_reduce`. Here is round 2, when row 1 is gone:

# %% tags=["nbval-check-output"]
from helpers.boxes.neighbours import overlapping_pairs

better, worse = torch.stack(overlapping_pairs(toy.boxes, toy.groups(), 0.5)).unique(dim=1)
claims = torch.where(torch.tensor([True, False, False, True])[better], better, worse)
print("better", better.tolist(), "worse", worse.tolist(), "claims", claims.tolist())
print("suppressors:", torch.arange(4).scatter_reduce(0, worse, claims, "amin").tolist())

# %% [markdown]
# The real function repeats that until nothing changes, and then undoes the sorting.

# %%
lesson.source(find_suppressors, nms)

# %% [markdown]
# A check against code that we did not write: torchvision's NMS must keep as many boxes, with the
# same scores, in every validation scene.

# %% tags=["nbval-check-output"]
from torchvision.ops import batched_nms

ours = nms(likely, 0.45)
for index in range(len(val)):
    scene = likely.in_image(index)
    theirs = scene[batched_nms(scene.boxes, scene.scores, scene.class_ids, 0.45)]
    assert ours.in_image(index).scores.equal(theirs.scores)
print("Our NMS agrees with torchvision's.")

# %% [markdown]
# ## Feel the two thresholds
#
# These are the detector's raw boxes for the busy scene. Each kept box has a letter and a colour,
# and the boxes that it suppressed are dashed in that colour. Things to try:
#
# - Raise **nms iou** towards 1. Nothing counts as a repeat any more, and the repeats come back.
# - Lower it towards 0. A box now suppresses any box of its class that it touches, even one on a
#   different object.
# - Raise **confidence**. The doubtful boxes go first, and then real objects do.


# %%
def who_suppressed_whom(confidence, nms_iou):
    boxes = proposals[proposals.scores >= confidence]
    return plots.suppression(image, boxes, find_suppressors(boxes, nms_iou), SHAPE_NAMES)


lesson.explore(
    who_suppressed_whom,
    confidence=Slider(0, 1, value=0.1, step=0.01),
    nms_iou=Slider(0, 1, value=0.45, step=0.01),
)

# %% [markdown]
# One scene is an anecdote, so now count over all of them. Go through the boxes that score 0.1 or
# more and survive NMS, best first. Call a box a *hit* if it is the first to reach an IoU of 0.5
# with an object of its class. Every other box is a *false alarm*, and an object without a hit is
# *missed*. (Notebook 07 opens up `match`, which does this bookkeeping.)

# %%
from helpers.metrics.voc import match


def mistakes(found):
    hits = int(match(found.best_first(), val.truth)[0].sum())
    return {"missed objects": len(val.truth) - hits, "false alarms": len(found) - hits}


thresholds = [step / 10 for step in range(11)]
counts = [mistakes(nms(likely, threshold)) for threshold in thresholds]
lines = {kind: (thresholds, [count[kind] for count in counts]) for kind in counts[0]}
title = f"{len(val.truth):,} objects in crowded scenes"
lesson.show(plots.curves(lines, "NMS IoU threshold", "count", title))
lesson.report(false_alarms_without_nms=counts[-1]["false alarms"])
lesson.report(false_alarms_with_nms=mistakes(ours)["false alarms"])

# %% [markdown]
# No threshold removes both kinds of mistake. A low one deletes real neighbours and a high one lets
# repeats through. This course uses 0.45, where the misses have nearly stopped falling: a false
# alarm with a low score can still be filtered out, but a deleted object is gone. The misses that
# remain at 1 are not NMS's doing: those objects had no good box that scored 0.1 or more.
#
# Some false alarms are left even at 0. NMS cannot remove a box that has no better rival in its
# group, such as one that names the wrong class. At 0.45 it also keeps a box that straddles two
# objects, and overlaps neither's box enough. Look for one in the busy scene.
#
# ## Bug clinic: centres taken for corners
#
# YOLO networks predict centres and sizes, and NMS wants corners. Both are four floats, so passing
# one for the other raises no error. Our `iou` then reads the size as the bottom-right corner. For
# most boxes that "corner" lies above or left of the first one, which makes the box empty, and an
# empty box overlaps nothing. Here is the box from the top of the notebook, (50, 50, 60, 40) as a
# centre and a size. The arrow from its first "corner" to its second should point down, and points
# up:

# %%
readings = {"the box that is meant": [20, 30, 80, 70], "as iou reads it": [50, 50, 60, 40]}
lesson.show(plots.measured_boxes(readings, {"": [50, 50, 60, 40]}))

# %%
mixed_up = likely.replace(boxes=to_cxcywh(likely.boxes))  # the bug
survivors = likely[find_suppressors(mixed_up, 0.45) == torch.arange(len(likely))]
outcomes = {"NMS on corners": ours, "NMS on centres and sizes": survivors, "no NMS": likely}
rows = [[name, *mistakes(found).values()] for name, found in outcomes.items()]
lesson.table(["", "missed objects", "false alarms"], rows)

# %% [markdown]
# The bug all but switches NMS off, and nothing complains.
#
# **The check that catches it** needs no labels: every box must have an IoU of 1 with itself. Test
# them all, because boxes near the top left pass by luck.

# %% tags=["nbval-check-output"]
for name, boxes in {"corners": toy.boxes, "centres and sizes": to_cxcywh(toy.boxes)}.items():
    print(f"{name:<18} IoU of each box with itself: {iou(boxes, boxes).tolist()}")

# %% [markdown]
# ## Exercises
#
# **1.** A row of a YOLO label file holds `(cx, cy, w, h)`, each as a share of the image's width or
# height. Return the box as `(x1, y1, x2, y2)` in pixels, without rounding.


# %%
def from_yolo_row(cxcywh_rel, width, height): ...


lesson.check(from_yolo_row)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def from_yolo_row(cxcywh_rel, width, height):
#     cx, cy, w, h = cxcywh_rel
#     left, top, right, bottom = cx - w / 2, cy - h / 2, cx + w / 2, cy + h / 2
#     return left * width, top * height, right * width, bottom * height
# ```
# </details>
#
# **2.** IoU is 0 for boxes that just miss each other and 0 for boxes far apart, so it cannot tell a
# network which way to move. *Generalised IoU* can. With $H$ the smallest box around both, their
# *hull*, it is
#
# $$\text{GIoU} = \text{IoU} - \frac{|H| - |A \cup B|}{|H|}$$
#
# The fraction is the share of the hull that neither box covers, and it grows as they move apart.
# Compute GIoU for two lists `[x1, y1, x2, y2]`, which may overlap or lie apart in any direction.


# %%
def generalised_iou(a, b): ...


lesson.check(generalised_iou)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def generalised_iou(a, b):
#     def size(x1, y1, x2, y2):
#         return max(0, x2 - x1) * max(0, y2 - y1)
#
#     shared = size(max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3]))
#     hull = size(min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3]))
#     union = size(*a) + size(*b) - shared
#     return shared / union - (hull - union) / hull
# ```
# </details>
#
# **3.** *Soft-NMS* is kinder to real neighbours. It deletes nothing: once the best box is kept, it
# multiplies every other score by $e^{-\text{IoU}^2 / \sigma}$. Here $\sigma$ is just a positive
# number: the smaller it is, the harsher the cut. Given the other boxes' scores and their IoUs with
# the best box, as lists, return the new scores.


# %%
def soften(scores, overlaps, sigma): ...


lesson.check(soften)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# import math
#
#
# def soften(scores, overlaps, sigma):
#     return [score * math.exp(-(iou**2) / sigma) for score, iou in zip(scores, overlaps)]
# ```
# </details>
#
# ## What is left open
#
# We took the proposals as given. But a network's output has a fixed size, and the number of objects
# does not. [Notebook 06](06_yolov1_encode_loss_decode.ipynb) shows how YOLO squares the two.

# %%
lesson.finish()
