# ---
# jupyter:
#   jupytext:
#     cell_metadata_filter: tags,-all
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 11 · Training YOLO11
#
# YOLOv1 had a simple rule: an object belongs to the cell that holds its centre. YOLO11 has three
# grids, and dozens of anchor points lie inside one object. **Which of them should learn it, and
# does all this machinery find objects that YOLOv1 cannot?**
#
# You will watch the assigner choose, work through the three losses, and train both detectors on
# small, crowded objects. The notebook runs in two to three minutes on two recent CPU cores, and
# downloads nothing.

# %% tags=["set-up"]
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
from helpers.lesson import Choice, Lesson, Slider

# %% tags=["parameters"]
profile = None  # "smoke" (a quick check), "laptop" or "full"; None reads VISION_PROFILE
seed = 0
photos = None  # for the full profile: a folder of labelled photos; None downloads VOC (2.9 GB)
keep = None  # a lasting folder for checkpoints, such as "/content/drive/MyDrive/vision" on Colab

# %%
lesson = Lesson("11_yolo11_training", profile, seed, keep=keep)

# %% [markdown]
# ## A task that is hard for a grid
#
# These scenes are 128 pixels wide, with up to thirty small shapes huddled together.

# %%
from helpers.datasets.scenes import SHAPE_NAMES, shape_scenes, swarm_scenes

sizes = lesson.pick(smoke=(32, 16, 16), laptop=(2400, 100, 300))
train, val, test = map(swarm_scenes, sizes, ("train", "val", "test"))
lesson.show(plots.gallery(train[:4]))

# %% [markdown]
# ## A better overlap
#
# First we need a measure of how well a box fits. IoU has a blind spot: it is 0 for all boxes that
# miss, near or far, so it gives no gradient that would bring them closer. *Complete IoU* (Zheng and
# others, 2020) subtracts two penalties:
#
# $$\text{CIoU} = \text{IoU} - \frac{\rho^2}{c^2} - \alpha v$$
#
# Here $\rho$ is the distance between the centres, and $c$ the diagonal of the smallest box around
# both. $v$ grows as their proportions differ, and $\alpha$ lets that matter only once they overlap
# well.

# %%
from helpers.boxes import complete_iou, iou

square, shifts = torch.tensor([0.0, 0, 10, 10]), torch.linspace(0, 30, 61)
moved = square + shifts[:, None] * torch.tensor([1, 0, 1, 0])
lines = {"IoU": (shifts, iou(square, moved)), "CIoU": (shifts, complete_iou(square, moved))}
lesson.show(plots.curves(lines, "shift of a 10 × 10 box from its twin, in pixels", "overlap"))
lesson.source(complete_iou)

# %% tags=["nbval-check-output"]
from torchvision.ops import complete_box_iou

by_hand = 50 / 150 - 5**2 / (15**2 + 10**2)  # shifted by 5; the proportions are equal
print(f"by hand {by_hand:.4f}, complete_iou {complete_iou(square, moved[10]):.4f}")
others = torch.tensor([[5.0, 0, 15, 10], [2, 3, 30, 9], [20, 20, 22, 40]])
torch.testing.assert_close(complete_iou(square, others), complete_box_iou(square[None], others)[0])

# %% [markdown]
# ## The assigner
#
# *Task-aligned assignment* (Feng and others, 2021) has no fixed rule for who learns what. At every
# step it asks the network itself:
#
# 1. An object's *candidates* are the anchor points inside its box, on all three levels.
# 2. Each gets a *metric*, $\text{score}^{0.5} \cdot \max(\text{CIoU}, 0)^6$, from the score it
#    gives the object's class and the box it draws. The best ten above 0 are chosen.
# 3. A point that two objects choose goes to the one that its box fits better.
# 4. A chosen point's *target*, the score that it should give, is its share of the best metric,
#    times the best CIoU. Every other score's target is 0.
#
# So a score learns to say how good its own box is, and NMS, which keeps the highest score, keeps
# the best box. That is the alignment in the name.

# %%
from helpers.yolo11.assigner import assign, candidates

lesson.source(assign)

# %% [markdown]
# By hand: one object and three points. The first draws a perfect box. The second draws one that is
# too wide, and the third lies outside the object. All three give a score of 0.5.

# %% tags=["nbval-check-output"]
from helpers.boxes import Detections

truth, points = Detections([[0, 0, 40, 40]]), torch.tensor([[12.0, 20], [28, 20], [44, 20]])
drawn = torch.tensor([[[0.0, 0, 40, 40], [0, 0, 50, 40], [0, 0, 40, 40]]])
chosen = assign(torch.zeros(1, 3, 1), drawn, truth, candidates(truth.boxes, points))
overlap = float(complete_iou(truth.boxes[0], drawn[0, 1]))
print(f"the wide box has a CIoU of {overlap:.3f}, and {overlap:.3f}^6 = {overlap**6:.3f}")
print("points", chosen.anchors.tolist(), "get the targets", [f"{t:.3f}" for t in chosen.targets])
torch.testing.assert_close(chosen.targets, torch.tensor([1, overlap**6]))

# %% [markdown]
# ## Three losses
#
# - **Class:** *binary cross-entropy*, $-t \log s - (1 - t) \log(1 - s)$, for every score $s$. It is
#   least when $s$ equals its target $t$.
# - **Box:** $1 - \text{CIoU}$ for each chosen point.
# - **DFL:** cross-entropy for each side's 16 bins. A true distance of 2.25 strides asks for 75% on
#   bin 2 and 25% on bin 3, the sharpest distribution with the right mean.
#
# The last two are weighted by the point's target, so that the best points learn the most. The three
# sums are multiplied by their `GAINS`, which are 0.5, 7.5 and 1.5.

# %%
from helpers.yolo11.loss import distribution_loss, yolo11_loss

lesson.source(distribution_loss, yolo11_loss)

# %% tags=["nbval-check-output"]
for name, bins in {
    "sharp": {2: 0.75, 3: 0.25},
    "wide": {0: 0.25, 2: 0.25, 3: 0.25, 4: 0.25},
}.items():
    probabilities = torch.tensor([bins.get(index, 1e-9) for index in range(16)])
    loss = distribution_loss(probabilities.log(), torch.tensor(2.25))
    print(f"{name:<6} mean {probabilities @ torch.arange(16.0):.2f}, loss {loss:.3f}")
    assert abs(loss + 0.75 * probabilities[2].log() + 0.25 * probabilities[3].log()) < 1e-6

# %% [markdown]
# Both have the right mean, so the box loss cannot tell them apart. DFL can.
#
# ## Two habits of training
#
# A **mosaic** lays a batch's images side by side, and cuts new images out of that sheet, each at
# its own place and zoom. Objects turn up at other sizes, beside other neighbours, and cut by the
# edge. Real images have no seams, so the last part of training does without.

# %%
from dataclasses import replace

from helpers.datasets.mosaic import mosaic

plain = shape_scenes(9, size=128)
windows, moved_truth = mosaic(plain.images / 255, plain.truth, flip=True)
lesson.show(plots.gallery(replace(plain, images=windows, truth=moved_truth)[:4]))

# %% [markdown]
# The second habit is to keep a **moving average** of the weights (an EMA), and to validate and save
# that. Each batch pulls the weights its own way, and the average cancels much of the jitter.

# %%
from helpers.training.averaging import WeightAverage

lesson.source(WeightAverage)

# %% [markdown]
# ## Train it
#
# This is the loop of notebook 08, with another detector in it. Our scenes are made to order, so we
# have no need of mosaics; `vision train` uses them on photos.

# %%
from helpers.detector import DetectorSpec
from helpers.inference.architectures import build_detector
from helpers.training.detection import DetectionTask


def new_detector(arch, **shape):
    torch.manual_seed(seed)
    return build_detector(DetectorSpec(SHAPE_NAMES, arch, 128, **shape), lesson.device)


def teach(detector, quiet=True):
    task = DetectionTask(detector, train, val, augment=True, flip=True)
    lesson.fit(task, lesson.pick(1, 5), lr=5e-3, batch_size=16, quiet=quiet, average=True)
    return detector


yolo11 = teach(new_detector("yolo11n"), quiet=False)

# %% [markdown]
# The DFL term stops well above zero, because even a perfect split between two bins has a loss. Now
# we can watch the assigner at work, before and after training. We look closely at one outlined
# object, and each panel is one level. Before training, the choice falls on the points whose first
# guess happens to fit, and their targets are low. Afterwards the boxes fit, and the targets are
# high.

# %%
from helpers.inference.detect import raw_output
from helpers.yolo11.head import Raw, to_boxes


def assigned(detector, scenes):
    raw = Raw.of([part.cpu() for part in raw_output(detector, scenes.images)])
    boxes = to_boxes(raw.bins.softmax(-1) @ torch.arange(16.0), raw.points, raw.strides)
    pairs = candidates(scenes.truth.boxes, raw.points)
    return raw, assign(raw.logits, boxes, scenes.truth, pairs)


scene = val[:1]
stages = {"after": assigned(yolo11, scene), "before": assigned(new_detector("yolo11n"), scene)}


# %%
def choice(training, shape):
    (raw, chosen), box = stages[training], scene.truth.boxes[shape]
    is_inside, targets = (
        torch.zeros(len(raw.points), dtype=torch.bool),
        torch.zeros(len(raw.points)),
    )
    is_inside[candidates(box[None], raw.points)[1]] = True
    targets[chosen.anchors[chosen.objects == shape]] = chosen.targets[chosen.objects == shape]
    on_level = {f"stride {stride}": raw.strides[:, 0] == stride for stride in (8, 16, 32)}
    levels = {name: (raw.points[on], is_inside[on], targets[on]) for name, on in on_level.items()}
    return plots.anchor_choice(scene.images[0], box, levels)


lesson.explore(
    choice,
    training=Choice(list(stages)),
    shape=Slider(0, len(scene.truth) - 1, int(scene.truth.areas.argmax())),
)

# %% [markdown]
# These shapes are so small that they have fewer than ten candidates. (A box under 16 pixels looks
# for candidates as if it were 16 wide, or it might fall between the points and get none.) No rule
# gives small objects to the finest level. It has the most points inside them, and it starts with
# the smallest boxes.
#
# ## Against YOLOv1
#
# YOLOv1 gets the same scenes, steps and learning rate. Its usual grid here is 8 × 8, a cell for
# every 16 pixels. To separate the grid from all the other differences, a third detector is the same
# YOLOv1 with a 16 × 16 grid, as fine as YOLO11's finest.

# %%
from helpers.inference.detect import detect
from helpers.training.detection import detect_and_score

detectors = {f"YOLOv1, {n} × {n}": teach(new_detector("fast", grid_size=n)) for n in (8, 16)}
detectors["YOLO11n"] = yolo11
found, rows = {}, []
for name, detector in detectors.items():
    found[name], voc, coco = detect_and_score(detector, test)
    rows.append([name, voc.map50, coco.map50_95])
lesson.table(["detector", "test mAP@0.5", "test mAP@0.5:0.95"], rows)
lesson.report(yolov1_map50=rows[0][1], yolov1_fine_map50=rows[1][1], yolo11_map50=rows[2][1])

# %%
busiest = test[[int(test.truth.image_ids.bincount().argmax())]]
panels = {name: detect(detector, busiest.images) for name, detector in detectors.items()}
lesson.show(plots.side_by_side(busiest.images[0] // 2, panels))  # darker, so that the boxes show

# %% [markdown]
# Where does the gap come from? Sort the objects into those that have a cell of the 8 × 8 grid to
# themselves, and those that share one. For each kind, count how many are found with a score of
# 0.25.

# %%
from helpers.metrics.pairs import candidate_pairs

cells = detectors["YOLOv1, 8 × 8"].grid.locate(test.truth.boxes)[0]
slots = (test.truth.image_ids * 8 + cells[:, 1]) * 8 + cells[:, 0]
is_alone, recalls = slots.bincount()[slots] == 1, {}
for name, table in found.items():
    is_found = torch.zeros(len(test.truth))
    is_found[candidate_pairs(table[table.scores >= 0.25], test.truth, 0.5).objects] = 1
    recalls[name] = {"alone": is_found[is_alone].mean(), "sharing": is_found[~is_alone].mean()}
lesson.show(plots.bars(recalls, "objects, by their 16-pixel cell", "share found"))
lesson.report(most_that_8_by_8_can_find=len(slots.unique()) / len(slots))

# %% [markdown]
# A YOLOv1 cell is taught one object, so of two that share it, at most one is found, however long it
# trains. The finer grid lifts that ceiling. What remains of the gap, most of all in tight boxes, is
# due to everything else together: a deeper network with a neck, several points for each object, and
# a loss that measures overlap instead of squared error.
#
# ## Bug clinic: objects that nobody learns
#
# The assigner asks the network, so a bad start can feed on itself. With the usual start for a
# layer, all 16 bins are equally likely. Every distance is then 7.5 strides, and the *smallest*
# first box is 120 pixels wide. Its CIoU with a small object is near 0, and the metric, a sixth
# power, falls far below the `1e-9` that guards the division in `assign`. So the target vanishes.

# %%
level = new_detector("yolo11n")
for branch in level.network.head.boxes:
    torch.nn.init.zeros_(branch[-1].bias)
starts, rows = {"all bins alike": level, "short distances first": new_detector("yolo11n")}, []
for name, detector in starts.items():
    chosen = assigned(detector, val)[1]
    best = torch.zeros(len(val.truth)).scatter_reduce(0, chosen.objects, chosen.targets, "amax")
    rows.append([name, float((best < 0.01).float().mean()), f"{best.median():.1e}"])
lesson.table(["start", "share of objects with no target above 0.01", "median best target"], rows)

# %% [markdown]
# With no target, an object adds nothing to the box losses, and the class loss calls it background.
# Here is what that costs in a short run.

# %%
import copy

lines = {}
for name, detector in starts.items():
    task = DetectionTask(copy.deepcopy(detector), train[: lesson.pick(16, 480)], val)
    history = lesson.fit(task, lesson.pick(1, 5), lr=5e-3, batch_size=16)
    lines[name] = [row["step"] for row in history], [row["map50"] for row in history]
lesson.show(plots.curves(lines, "step", "validation mAP@0.5"))

# %% [markdown]
# **The check that catches it** is the table above: before training, count the objects that get no
# target. `helpers` starts the bins so that short distances are likelier.

# %%
from helpers.yolo11.head import start_sensibly

lesson.source(start_sensibly)

# %% [markdown]
# ## On real photos
#
# With `profile = "full"`, meant for a GPU, the next cell trains YOLO11n from scratch at 640 pixels,
# with mosaics, on PASCAL VOC 2007 and 2012 or on the folder that you name as `photos`. That takes
# hours, so set `keep`, and a disconnect costs you one epoch.

# %%
from helpers.training.recipes import FULL_RECIPES

print(FULL_RECIPES["yolo11n"])
if lesson.profile == "full":
    data = {"root": photos, "voc_year": None if photos else "2007+2012"}
    full_run = lesson.train("photos", arch="yolo11n", **FULL_RECIPES["yolo11n"], **data)
    lesson.report(photos_val_map50=full_run.metrics["map50"])

# %% [markdown]
# ## Exercises
#
# **1.** Return the distribution that DFL asks for, as a list with a number for each bin.


# %%
def two_hot(distance, num_bins): ...


lesson.check(two_hot)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def two_hot(distance, num_bins):
#     return [max(0, 1 - abs(distance - index)) for index in range(num_bins)]
# ```
# </details>
#
# **2.** An object's chosen points have these scores and overlaps (CIoU). Return their targets.


# %%
def aligned_targets(scores, overlaps): ...


lesson.check(aligned_targets)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def aligned_targets(scores, overlaps):
#     metrics = [score**0.5 * overlap**6 for score, overlap in zip(scores, overlaps)]
#     return [metric / max(metrics) * max(overlaps) for metric in metrics]
# ```
# </details>
#
# **3.** An average starts at the first value, and moves a share `rate` of the way towards each
# later one. Return where it ends.


# %%
def moving_average(values, rate): ...


lesson.check(moving_average)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def moving_average(values, rate):
#     average = values[0]
#     for value in values[1:]:
#         average += rate * (value - average)
#     return average
# ```
# </details>
#
# ## What is left open
#
# Every scene so far was drawn by a program, with perfect labels and test images that were truly
# new. What is a score worth when nobody has checked that? [Notebook
# 12](12_mapillary_postmortem.ipynb) takes one apart.

# %%
lesson.finish()
