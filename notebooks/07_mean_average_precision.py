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
# # 07 · Mean average precision
#
# The loss of notebook 06 does not count objects found, and the counts of notebook 05 moved with
# every threshold. **What single number says how good a detector is?**
#
# The field's answer is *mean average precision*, mAP. You will build it one row at a time, meet
# its three rival definitions, and see two ways in which it gets misreported. The notebook runs in
# half a minute or less on two CPU cores.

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
import numpy as np
import torch

from helpers import plots
from helpers.lesson import Lesson, Slider

# %% tags=["parameters"]
profile = None  # "smoke" (a quick check), "laptop" or "full"; None reads VISION_PROFILE
seed = 0

# %%
lesson = Lesson("07_mean_average_precision", profile, seed)

# %% [markdown]
# ## Hits and false alarms
#
# Take one class, five objects in two images, and eight detections, ranked by score across both
# images. Going down the ranking, each detection claims the object that it overlaps most, provided
# that their IoU is at least 0.5. The first claim on an object is a **hit**. Every other detection
# is a **false alarm**. (Papers say *true positive* and *false positive*.)

# %%
from helpers.boxes import Detections, pairwise_iou
from helpers.metrics.voc import match

objects = [[8, 14, 44, 50], [58, 22, 94, 58], [14, 68, 46, 96], [10, 16, 50, 52], [56, 56, 92, 92]]
truth = Detections(objects, image_ids=[0, 0, 0, 1, 1])
guesses = [[10, 12, 46, 48], [12, 18, 52, 56], [66, 10, 92, 34], [55, 25, 91, 61]]
guesses += [[5, 22, 41, 55], [58, 58, 95, 95], [28, 78, 62, 98], [8, 70, 36, 94]]
found = Detections(
    guesses,
    scores=[0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3],
    image_ids=[0, 1, 1, 0, 0, 1, 0, 1],
)
is_hit, _ = match(found, truth)
lesson.show(plots.judged_boxes(found, truth, is_hit, size=100))

# %% [markdown]
# The same rule as a loop. It shows the three ways to be a false alarm: a box on nothing, a box that
# fits badly, and a good box on an object that is already taken.

# %% tags=["nbval-check-output"]
same_image = found.image_ids[:, None] == truth.image_ids
overlaps = pairwise_iou(found.boxes, truth.boxes) * same_image  # (detections, objects)
claimed, verdicts = set(), []
for rank, row in enumerate(overlaps, start=1):
    best, closest = float(row.max()), int(row.argmax())
    if best < 0.5:
        verdicts.append("false alarm: " + ("a poor fit" if best else "on nothing"))
    else:
        verdicts.append("false alarm: a repeat" if closest in claimed else "hit")
        claimed.add(closest)
    print(f"#{rank}  best IoU {best:.2f}  {verdicts[-1]}")
assert [verdict == "hit" for verdict in verdicts] == is_hit.tolist()

# %% [markdown]
# The real function needs no loop. `candidate_pairs` lists every pair of a detection and an object
# of the same image and class that overlap enough. `np.unique(..., return_index=True)` finds where
# each value first appears, and so each object's first claim. Rows count from 0 here.

# %% tags=["nbval-check-output"]
from helpers.metrics.pairs import candidate_pairs

claims = candidate_pairs(found, truth, 0.5)
first_claims = np.unique(claims.objects, return_index=True)[1]
print("detections", claims.found, "claim the objects", claims.objects)
print("the first claims are by", np.sort(claims.found[first_claims]))

# %% [markdown]
# A detection could overlap two objects enough, so `match` first sorts the pairs by detection and
# then by falling IoU (`np.lexsort`), and keeps each detection's first. `where` picks or reorders
# pairs. The lines on `difficult` and `crowd` do nothing yet; they are explained under *Objects that
# do not count*.

# %%
lesson.source(match)

# %% [markdown]
# ## Precision and recall, row by row
#
# Suppose that we keep only the top $k$ detections. Two shares describe the result:
#
# $$\text{precision} = \frac{\text{hits}}{\text{detections kept}} \qquad\qquad
# \text{recall} = \frac{\text{hits}}{\text{objects}}$$
#
# Precision asks how much of what we report is right, and recall how much of what is there we
# report. Either is easy alone: report only your surest box, or report everything.
#
# Every choice of $k$ is a choice of confidence threshold, and gives one point. Together the points
# make the *precision-recall curve*. Move the slider back to 1, and add the rows one at a time. **A
# hit moves the curve to the right, and a false alarm drops it straight down.**

# %%
from helpers.metrics.curve import average_precision, envelope, precision_recall

precision, recall = precision_recall(is_hit, num_objects=len(truth))


def row_by_row(rows):
    return plots.curve_by_rows(found.scores.tolist(), is_hit, (precision, recall), rows)


lesson.explore(row_by_row, rows=Slider(1, len(found), value=6))

# %% [markdown]
# ## Average precision
#
# *Average precision* (AP) is the shaded area, so it sums up all thresholds at once. The shading
# fills the curve's dips. Nobody would stop at a dip when going further down the ranking gives both
# more precision and more recall, so each point is raised to the best precision at or beyond it. The
# raised curve is the *envelope*. Its area is a sum of strips, each a step in recall times a height.
# With $P_k$ and $R_k$ the precision and recall after row $k$, and $R_0 = 0$:
#
# $$\text{AP} = \sum_k (R_k - R_{k-1}) \max_{j \ge k} P_j$$
#
# Recall moves only at a hit, by 1/5 each time. Our hits are rows 1, 2, 4 and 6, and no later row
# beats the precision of any of them, so those four precisions are the heights. One object is never
# found, and adds nothing.

# %% tags=["nbval-check-output"]
by_hand = (1 / 1 + 2 / 2 + 3 / 4 + 4 / 6) / 5
print(f"by hand:           {by_hand:.4f}")
print(f"average_precision: {average_precision(precision, recall):.4f}")
assert np.isclose(average_precision(precision, recall), by_hand)

# %%
lesson.source(precision_recall, envelope, average_precision)

# %% [markdown]
# Only the *order* of the scores entered that sum, never their values. And rows 7 and 8 cost
# nothing: false alarms that rank below the last hit are free. So AP would overlook the spare boxes
# of notebook 06's clinic. Look at pictures too.
#
# **mAP is the mean of the APs of the classes.** A rare class counts as much as a common one. A
# class with no object in the images has no recall to speak of, and is left out.
#
# ## Three protocols
#
# Papers measure that area in three ways, and call them all mAP. Each *protocol* is named after the
# dataset whose contest used it. Two of them do not add up strips: they read the envelope's height
# at evenly spaced recalls from 0 to 1, and take the mean. The picture shows all three at an IoU of
# 0.5.
#
# | protocol | area | a hit needs an IoU of |
# |---|---|---|
# | `voc`, PASCAL VOC from 2010 on, and our default | exact | 0.5 |
# | `voc07`, as in the YOLOv1 paper's VOC 2007 results | mean height at 11 recalls | 0.5 |
# | `coco` | mean height at 101 recalls | each of 0.50, 0.55, ..., 0.95, averaged |

# %%
from helpers.metrics.curve import COCO_POINTS, ELEVEN_POINTS

ways = {"voc: exact": None, "voc07: 11 points": ELEVEN_POINTS, "coco: 101 points": COCO_POINTS}
lesson.show(plots.sampled_curves((precision, recall), ways))

# %% [markdown]
# The same detections get three figures, so a mAP means little without its protocol. The IoU
# threshold matters far more, and is written after an @. COCO's headline figure, *mAP@0.5:0.95*,
# rewards tight boxes, and is well below mAP@0.5 for any real detector.
#
# ### Objects that do not count
#
# VOC marks some objects as *difficult*, such as those barely visible. COCO marks some regions as a
# *crowd*, too many objects to box one by one. A detection on either is **ignored**: it is taken out
# of the ranking, neither hit nor false alarm, and the object leaves the count of objects to find.
# That is the `is_ignored` of `match`.
#
# Deleting such labels is not the same thing. Take the object that detection #2 finds. Ignore it,
# and the other hits move up to rows 1, 3 and 5, with four objects to find: AP is
# (1/1 + 2/3 + 3/5) / 4. Delete it, and #2 stays in the ranking as a false alarm:
# (1/1 + 2/4 + 3/6) / 4.

# %% tags=["nbval-check-output"]
from helpers.metrics import mean_average_precision

fourth = torch.arange(len(truth)) == 3
labels = {
    "an ordinary object": truth,
    "marked difficult": truth.replace(difficult=fourth),
    "marked as a crowd": truth.replace(crowd=fourth),
    "its label deleted": truth[~fourth],
}
for name, table in labels.items():
    print(f"{name:<19} AP {mean_average_precision(found, table, ['object']).map50:.3f}")

# %% [markdown]
# ## A real detector
#
# As in notebook 05, we train a small detector briefly on crowded scenes, so that it has mistakes to
# measure. We keep every box down to a score of 0.001, because the curve needs the whole ranking.
# The picture has the boxes that score 0.25 or more, in three scenes.

# %%
from helpers.datasets.scenes import SHAPE_NAMES, shape_scenes
from helpers.detector import DetectorSpec
from helpers.inference.detect import detect
from helpers.training.detection import DetectionTask
from helpers.yolov1 import YOLOv1

train = shape_scenes(lesson.pick(smoke=640, laptop=3000), "train", crowded=True)
val = shape_scenes(lesson.pick(smoke=50, laptop=300), "val", crowded=True)
detector = YOLOv1(DetectorSpec(SHAPE_NAMES, width=0.5))
lesson.fit(DetectionTask(detector, train, val), epochs=lesson.pick(2, 5), lr=8e-3)

detections = detect(detector, val.images, conf_threshold=0.001)

# %%
shown = detections[(detections.scores >= 0.25) & (detections.image_ids < 3)]
verdicts_shown, titles = torch.from_numpy(match(shown, val.truth)[0]), []
for index in range(3):
    here = verdicts_shown[shown.image_ids == index]
    hits, to_find = int(here.sum()), len(val.truth.in_image(index))
    titles.append(f"hits: {hits} of {to_find}, false alarms: {len(here) - hits}")
lesson.show(plots.gallery(val[:3], shown, columns=3, titles=titles))

# %% [markdown]
# `class_curves` does for each class what we did by hand: rank, match, and count row by row. The
# title is the mean of the three areas. Raise the IoU that a hit needs. The detections stay the
# same, and the curves collapse.

# %%
from helpers.metrics.voc import class_curves


def curves_at(iou_threshold):
    curves = class_curves(detections, val.truth, len(SHAPE_NAMES), iou_threshold)
    mean = np.mean([average_precision(*curve) for curve in curves.values()])
    return plots.class_curves(curves, SHAPE_NAMES, f"mAP@{iou_threshold:.2f} = {mean:.3f}")


lesson.explore(curves_at, iou_threshold=Slider(0.1, 0.95, value=0.5, step=0.05))

# %% [markdown]
# `mean_average_precision` does all that in one call. Here are the same detections under each
# protocol.

# %%
scores = {
    protocol: mean_average_precision(detections, val.truth, SHAPE_NAMES, protocol)
    for protocol in ("voc", "voc07", "coco")
}
lesson.report(**{f"{protocol}_map50": score.map50 for protocol, score in scores.items()})
lesson.report(coco_map50_95=scores["coco"].map50_95)

# %% [markdown]
# COCO's protocol gives twelve figures in all. `AP` is mAP@0.5:0.95, and `AP50` and `AP75` are at
# one threshold. `AR` is the *average recall* over the same ten thresholds, with at most 1, 10 or
# 100 detections per image and class. The letters `s`, `m` and `l` keep only small objects (an area
# of up to 32² pixels), medium ones (up to 96²) or large ones; −1 means that there are none. COCO's
# matching differs a little too: a detection whose closest object is taken may claim the next
# closest.
#
# There are many details to get wrong, so we check all twelve against COCO's own program,
# pycocotools. It wants each box as a dictionary, with a corner and a size in place of two corners.

# %%
from helpers.boxes import to_xywh


def coco_rows(table):
    columns = table.image_ids, table.class_ids, to_xywh(table.boxes.double()), table.scores
    rows = enumerate(zip(*(column.tolist() for column in columns), strict=True), start=1)
    return [
        {"id": number, "image_id": image, "category_id": class_id, "bbox": box, "score": score}
        | {"area": box[2] * box[3], "iscrowd": 0}
        for number, (image, class_id, box, score) in rows
    ]


annotations = {"info": {}, "annotations": coco_rows(val.truth)}
annotations["images"] = [{"id": index} for index in range(len(val))]
annotations["categories"] = [{"id": index} for index in range(len(SHAPE_NAMES))]

# %% [markdown]
# Now it scores our detections. The assertion holds each of our figures to within a millionth of its
# own.

# %%
import contextlib
import io

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from helpers.metrics.coco import STAT_NAMES

with contextlib.redirect_stdout(io.StringIO()):  # it prints as it goes
    reference = COCO()
    reference.dataset = annotations
    reference.createIndex()
    official = COCOeval(reference, reference.loadRes(coco_rows(detections)), "bbox")
    official.evaluate(), official.accumulate(), official.summarize()
np.testing.assert_allclose(scores["coco"].stats, official.stats, atol=1e-6)
lesson.table(["", *STAT_NAMES], [["ours", *scores["coco"].stats], ["pycocotools", *official.stats]])

# %% [markdown]
# ## Bug clinic: marking your own homework
#
# A training pipeline already holds the encoded targets, so it is tempting to decode those and call
# them the ground truth. But encoding drops an object wherever two share a cell (notebook 06). The
# very objects that the detector cannot find then vanish from the exam. The coarser the grid, the
# bigger the lie, so we try it on a detector with 3 × 3 cells.

# %%
from helpers.yolov1 import decode, encode

coarse = YOLOv1(DetectorSpec(SHAPE_NAMES, width=0.5, grid_size=3))
lesson.fit(DetectionTask(coarse, train, val), epochs=lesson.pick(1, 5), lr=8e-3)
coarse_found = detect(coarse, val.images, conf_threshold=0.001)

targets = encode(val.truth, coarse.grid, len(val))
decoded_targets = decode(targets.as_output(coarse.grid), coarse.grid, conf_threshold=0.5)
rows = [
    [name, len(table), mean_average_precision(coarse_found, table, SHAPE_NAMES).map50]
    for name, table in {"original boxes": val.truth, "decoded targets": decoded_targets}.items()
]
lesson.table(["scored against", "objects", "mAP@0.5"], rows)

# %% [markdown]
# The same detections score higher against the decoded targets. **The check that catches it** is in
# the middle column: the scorer must see as many objects as the label files hold. Everything in this
# course scores against the original boxes.
#
# The opposite mistake is to score only the boxes that you would draw. A confidence threshold cuts
# off the right-hand end of the curve, and the area goes with it. It can only lower mAP, so a figure
# is comparable with others only if its threshold was near zero. Every report that
# `vision evaluate` writes names the threshold that it used.

# %%
cuts = {}
for threshold in (0.001, 0.1, 0.25, 0.5, 0.75):
    confident = detections[detections.scores >= threshold]
    cuts[str(threshold)] = mean_average_precision(confident, val.truth, SHAPE_NAMES).map50
lesson.show(plots.bars({"mAP": cuts}, "confidence threshold before scoring", "mAP@0.5"))

# %% [markdown]
# ## Exercises
#
# **1.** Given a list of `True` for each hit and `False` for each false alarm, return two numbers:
# the precision and the recall when the whole list is kept.


# %%
def precision_and_recall(is_hit, num_objects): ...


lesson.check(precision_and_recall)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def precision_and_recall(is_hit, num_objects):
#     return sum(is_hit) / len(is_hit), sum(is_hit) / num_objects
# ```
# </details>
#
# **2.** Write VOC 2007's AP from two lists with a value for each row. At each recall level 0, 0.1,
# ..., 1, take the best precision among the rows whose recall reaches that level, or 0 if none does.
# Return the mean. Write a level as `step / 10`: `6 * 0.1` is a hair above 0.6, and a recall of 3/5
# would not reach it.


# %%
def eleven_point_ap(precision, recall): ...


lesson.check(eleven_point_ap)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def eleven_point_ap(precision, recall):
#     def height(level):
#         return max((p for p, r in zip(precision, recall) if r >= level), default=0)
#
#     return sum(height(step / 10) for step in range(11)) / 11
# ```
# </details>
#
# **3.** AP covers all thresholds, but a product has to pick one. A common choice is the threshold
# with the best $F_1 = 2PR / (P + R)$, which is high only when precision $P$ and recall $R$ both
# are, and counts as 0 when both are 0. Given the scores, best first, and their verdicts, return the
# score of the last row to keep. The scores are all different. If two rows have the same $F_1$,
# choose the earlier.


# %%
def best_threshold(scores, is_hit, num_objects): ...


lesson.check(best_threshold)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def best_threshold(scores, is_hit, num_objects):
#     def f1(kept):  # 2PR / (P + R), with P and R written out and simplified
#         return 2 * sum(is_hit[:kept]) / (kept + num_objects)
#
#     return scores[max(range(1, len(scores) + 1), key=f1) - 1]
# ```
# </details>
#
# ## What is left open
#
# We now have targets, a loss, decoding, NMS and a fair exam. Only the network is missing.
# [Notebook 08](08_yolov1_training.ipynb) builds it, trains it, and asks why one design learns so
# much faster than another.

# %%
lesson.finish()
