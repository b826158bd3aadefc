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
# # 11 · Training YOLO11
#
# Notebook 10 left us a fast network that knows nothing. To teach it, we must say which output
# answers for which object. YOLOv1 had a simple rule: the cell that holds the object's centre.
# YOLO11 has three grids, and dozens of anchor points can lie inside one object. **Which of them
# should learn it, and does all this machinery find objects that YOLOv1 cannot?**
#
# You will watch an *assigner* make that choice, work through the three losses, and train both
# detectors on small, crowded objects. The notebook runs in two to three minutes on two recent CPU
# cores, or twice that on older ones, and downloads nothing.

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
# both. $v$ grows as their proportions differ, and $\alpha$ gives it more weight the better they
# overlap. For widths $w$ and heights $h$:
#
# $$v = \frac{4}{\pi^2} \left(\arctan\frac{w_1}{h_1} - \arctan\frac{w_2}{h_2}\right)^2 \qquad
# \alpha = \frac{v}{1 - \text{IoU} + v}$$

# %%
outlines = {
    "true box": [0, 0, 10, 7],
    "prediction": [12, 3, 20, 14],
    "box around both": [0, 0, 20, 14],
}
lesson.show(plots.measured_boxes(outlines, {"ρ": [5, 3.5, 16, 8.5], "c": [0, 14, 20, 0]}))

# %% [markdown]
# In the code, $\rho^2 / c^2$ is `apart`, $v$ is `unlike` and $\alpha$ is `weight`.

# %%
from helpers.boxes import complete_iou, iou

square, shifts = torch.tensor([0.0, 0, 10, 10]), torch.linspace(0, 30, 61)
moved = square + shifts[:, None] * torch.tensor([1, 0, 1, 0])
lines = {"IoU": (shifts, iou(square, moved)), "CIoU": (shifts, complete_iou(square, moved))}
lesson.show(plots.curves(lines, "shift of a 10 × 10 box from its twin, in pixels", "overlap"))
lesson.source(complete_iou)

# %% [markdown]
# Past a shift of 10 the boxes miss. IoU is flat there, and CIoU still slopes. By hand, at a shift
# of 5: they share 50 of 150 pixels, their centres are 5 apart, and the box around both is 15 × 10.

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
#    gives the object's class and the box it draws. The sixth power makes the box count far more
#    than the score. The object chooses its best ten above 0.
# 3. A point can learn only one object. If several choose it, it goes to the one that its box fits
#    best, of all those for which it is a candidate.
# 4. A chosen point gets a *target*, the score that it should give that class. Every other score's
#    target is 0. With both maxima taken over the object's chosen points:
#
# $$\text{target} = \frac{\text{metric}}{\text{largest metric}} \cdot \text{largest CIoU}$$
#
# So a score learns to say how good its own box is, and NMS, which keeps the highest score, keeps
# the best box. That is the alignment in the name.
#
# Work it through for two objects that overlap, on one level of 7 × 5 points. We make up what the
# network says. Each point draws a box 32 pixels square, centred on itself. All give a logit of 0,
# which is a score of 0.5.

# %%
from helpers.boxes import Detections, from_cxcywh

truth = Detections([[1, 1, 39, 34], [15, 7, 55, 39]])
points = torch.cartesian_prod(torch.arange(4.0, 56, 8), torch.arange(4.0, 40, 8))
drawn = from_cxcywh(torch.cat([points, torch.full_like(points, 32)], dim=1))
fits = complete_iou(truth.boxes[:, None], drawn).clamp(min=0)  # (objects, points)
metrics = 0.5**0.5 * fits**6

# %% [markdown]
# Now the four steps, as loops. `inside`, `best_ten` and `kept` each hold a list of points for each
# object.

# %%
inside, best_ten, kept, wanted = [], [], [[], []], {}
for (x1, y1, x2, y2), metric in zip(truth.boxes, metrics, strict=True):
    inside.append([p for p, (x, y) in enumerate(points) if x1 < x < x2 and y1 < y < y2])  # step 1
    best_ten.append(sorted(inside[-1], key=metric.__getitem__, reverse=True)[:10])  # step 2

for p in sorted({*best_ten[0], *best_ten[1]}):  # step 3
    rivals = [k for k in (0, 1) if p in best_ten[k]]
    kept[max(rivals, key=fits[:, p].__getitem__)].append(p)

for k in (0, 1):  # step 4
    for p in kept[k]:
        wanted[k, p] = float(metrics[k, p] / metrics[k, kept[k]].max() * fits[k, kept[k]].max())
for stage, lists in {"candidates": inside, "chosen": best_ten, "kept": kept}.items():
    print(f"{stage}:", *map(len, lists))

# %%
steps = {
    "steps 1 and 2: each object's best ten": [dict.fromkeys(each, "") for each in best_ten],
    "steps 3 and 4: targets": [{p: f"{wanted[k, p]:.2f}" for p in kept[k]} for k in (0, 1)],
}
lesson.show(plots.chosen_points(truth.boxes, points, steps))

# %% [markdown]
# On the left, grey points within a box are candidates that missed the cut, and a disc on a square
# is a point that both objects chose. On the right, each of those has gone to one of them.
#
# In the real code, step 1 needs only the true boxes, so it is a function of its own. It lists
# *pairs* of an object and a point. A side of a box under 16 pixels (`SMALLEST_REACH`) is first
# stretched to that length, or the box might fall between the points and get none.

# %%
from helpers.yolo11.assigner import assign, candidates

lesson.source(candidates)

# %% [markdown]
# `assign` does steps 2 to 4 for all the pairs of a batch at once. Three small functions work on
# groups of pairs, such as those of one object. `ranks` gives each value's place in its group, from
# 0 for the largest. `group_maxima` gives its group's largest value, and `is_group_best` marks one
# pair that has it. A *slot* is one point of one image.
#
# The third paragraph of the code is there for speed. It moves the chosen pairs to the front, and
# keeps at most ten rows for each object in the batch, a length that is known in advance. So the
# result may hold pairs that were not chosen. Their target is 0, and they add nothing to any loss.

# %%
lesson.source(assign)

# %% [markdown]
# It must give the targets of our loops.

# %% tags=["nbval-check-output"]
logits = torch.zeros(1, len(points), 1)
result = assign(logits, drawn[None], truth, candidates(truth.boxes, points))
assigned_targets = {(int(k), int(p)): float(t) for k, p, t in zip(*result, strict=True) if t > 0}
torch.testing.assert_close(assigned_targets, wanted, atol=1e-5, rtol=0)
print(f"assign agrees on all {len(wanted)} targets.")

# %% [markdown]
# ## Three losses
#
# - **Class:** *binary cross-entropy*, $-t \log s - (1 - t) \log(1 - s)$, for every score $s$ of
#   every point. It is least when $s$ equals its target $t$.
# - **Box:** $1 - \text{CIoU}$ for each chosen point.
# - **DFL:** a cross-entropy for the 16 bins of each side of a chosen point's box.
#
# DFL asks for the sharpest distribution with the right mean. For a true distance of 2.25 strides
# that is 75% on bin 2 and 25% on bin 3. With $p_i$ for the probability that the head gives bin $i$,
# the loss is then
#
# $$-0.75 \log p_2 - 0.25 \log p_3$$

# %%
from helpers.yolo11.loss import distribution_loss, yolo11_loss

lesson.source(distribution_loss)

# %% [markdown]
# A distance beyond the bins is clamped to their range, just short of the last, as Ultralytics does.
# It can be negative too, since a stretched candidate may lie a little outside its small object.
#
# Try it on that sharp distribution, and on a wide one, which is drawn below.

# %% tags=["nbval-check-output"]
guesses = {"sharp": {2: 0.75, 3: 0.25}, "wide": {0: 0.25, 2: 0.25, 3: 0.25, 4: 0.25}}
for name, bins in guesses.items():
    probabilities = torch.tensor([bins.get(index, 1e-9) for index in range(16)])
    loss = distribution_loss(probabilities.log(), torch.tensor(2.25))
    print(f"{name:<6} mean {probabilities @ torch.arange(16.0):.2f}, loss {loss:.3f}")
    assert abs(loss + 0.75 * probabilities[2].log() + 0.25 * probabilities[3].log()) < 1e-6

# %%
wide = torch.tensor([guesses["wide"].get(index, 0.0) for index in range(16)])
lesson.show(plots.bin_distribution(wide, float(wide @ torch.arange(16.0))))

# %% [markdown]
# Both have the right mean, so the box loss cannot tell them apart. DFL can.
#
# Now all three together. `raw` is the head's output with a row for each anchor point, and `places`
# says where each target belongs among all the logits, laid out in one line. The box and DFL terms
# are weighted by the point's target (`targets @ ...`), so that the best points learn the most.
#
# Each sum is multiplied by its entry in `GAINS`: 7.5 for box, 0.5 for class and 1.5 for DFL. It is
# divided by the sum of the targets, or by 1 if that is larger, so that a crowded batch counts no
# more than a sparse one. Unless several processes share the training, `my_share_of_targets` is just
# that divisor.

# %%
lesson.source(yolo11_loss)

# %% [markdown]
# ## Two habits of training
#
# A **mosaic** lays a batch's images side by side, and cuts new images out of that sheet, each at
# its own place and zoom. Objects turn up at other sizes, beside other neighbours, and cut by the
# edge; one that is mostly cut off loses its box. Real images have no seams, so the last part of
# training does without mosaics.

# %%
from dataclasses import replace

from helpers.datasets.mosaic import mosaic

plain = shape_scenes(9, size=128)
windows, moved_truth = mosaic(plain.images, plain.truth, flip=True)
lesson.show(plots.gallery(replace(plain, images=windows.float(), truth=moved_truth)[:4]))

# %% [markdown]
# The second habit is to keep an *exponential* **moving average** of the weights (an EMA), and to
# validate and save that. Each batch pulls the weights its own way, and the average cancels much of
# the jitter. After each step it moves a share $r$ of the way towards them, which torch calls
# `lerp`:
#
# $$\text{average} \leftarrow \text{average} + r \cdot (\text{weights} - \text{average})$$
#
# With a fixed $r$, a step's share of the average shrinks by the same factor at every later step,
# which is what "exponential" means. A small $r$ is smooth, but slow to forget the random start. So
# the course lets it fall: $r = 1 / (1 + 0.05 \cdot \text{step})$. Here are both, on a made-up
# weight that settles at 1.

# %%
jittery = 1 - (-torch.arange(200) / 10).exp() + 0.15 * torch.randn(200)
fixed, falling = [jittery[0]], [jittery[0]]
for step, value in enumerate(jittery[1:], start=1):
    fixed.append(fixed[-1].lerp(value, 0.02))
    falling.append(falling[-1].lerp(value, 1 / (1 + 0.05 * step)))
lines = {"average, falling r": (range(200), falling), "average, r = 0.02": (range(200), fixed)}
lesson.show(plots.curves(lines, "step", "value", dots={"the weight": (range(200), jittery)}))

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
# The DFL term stops well above zero, because even a perfect split between two bins has a loss, as
# the sharp distribution showed.
#
# Now we can watch the assigner at work. `assigned` does what the loss does first: it decodes every
# point's box, lists the candidates, and assigns them.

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

# %% [markdown]
# We look closely at one outlined object, and each panel is one level. Switch between before and
# after training. Before, the targets depend on how well a first guess happens to fit. Afterwards
# the best boxes fit closely, and their targets are high.


# %%
def choice(training, shape):
    (raw, chosen), box = stages[training], scene.truth.boxes[shape]
    is_inside = torch.zeros(len(raw.points), dtype=torch.bool)
    targets = torch.zeros(len(raw.points))
    is_inside[candidates(box[None], raw.points)[1]] = True
    targets[chosen.anchors[chosen.objects == shape]] = chosen.targets[chosen.objects == shape]
    on_level = {f"stride {stride}": raw.strides[:, 0] == stride for stride in (8, 16, 32)}
    levels = {name: (raw.points[on], is_inside[on], targets[on]) for name, on in on_level.items()}
    return plots.anchor_choice(scene.images[0], box, levels)


largest = int(scene.truth.areas.argmax())
lesson.explore(
    choice, training=Choice(list(stages)), shape=Slider(0, len(scene.truth) - 1, largest)
)

# %% [markdown]
# These shapes are so small that they have fewer than ten candidates. So the limit of ten cuts
# nobody, and the targets decide who learns the most. No rule gives small objects to the finest
# level. It has the most points inside them, and it starts with the smallest boxes.
#
# ## Against YOLOv1
#
# YOLOv1 gets the same scenes, steps and learning rate. Its usual grid here is 8 × 8, a cell for
# every 16 pixels. To separate the grid from all the other differences, a third detector is the same
# YOLOv1 with a 16 × 16 grid, as fine as YOLO11's finest.

# %%
from helpers.training.detection import detect_and_score

detectors = {f"YOLOv1, {n} × {n}": teach(new_detector("fast", grid_size=n)) for n in (8, 16)}
detectors["YOLO11n"] = yolo11
found, rows = {}, []
for name, detector in detectors.items():
    found[name], voc, coco = detect_and_score(detector, test)
    rows.append([name, voc.map50, coco.map50_95])
lesson.table(["detector", "test mAP@0.5", "test mAP@0.5:0.95"], rows)
lesson.report(yolov1_map50=rows[0][1], yolov1_fine_map50=rows[1][1], yolo11_map50=rows[2][1])

# %% [markdown]
# Here is what each finds in the busiest test scene and, below that, the objects that it misses: no
# box of their class, with a score of 0.25 or more, reaches an IoU of 0.5 with them.

# %%
from helpers.metrics.pairs import candidate_pairs

busiest, is_found, boxes, missed = int(test.truth.image_ids.bincount().argmax()), {}, {}, {}
for name, table in found.items():
    sure, is_found[name] = table[table.scores >= 0.25], torch.zeros(len(test.truth), dtype=bool)
    is_found[name][candidate_pairs(sure, test.truth, 0.5).objects] = True
    boxes[name], lost = sure.in_image(busiest), test.truth[~is_found[name]].in_image(busiest)
    missed[f"{name}: {len(lost)} missed"] = lost
pale = 155 + test.images[busiest] // 3
lesson.show(plots.side_by_side(pale, boxes))
lesson.show(plots.side_by_side(pale, missed, legend=SHAPE_NAMES))

# %% [markdown]
# Where does the gap come from? Sort the objects into those that have a cell of the 8 × 8 grid to
# themselves, and those that share one. For each kind, count how many are found.

# %%
slots = detectors["YOLOv1, 8 × 8"].grid.slots(test.truth)
kinds = {"alone": slots.bincount()[slots] == 1, "sharing": slots.bincount()[slots] > 1}
recalls = {
    name: {kind: hits[are_so].float().mean() for kind, are_so in kinds.items()}
    for name, hits in is_found.items()
}
lesson.show(plots.bars(recalls, "objects, by their 16-pixel cell", "share found"))
lesson.report(most_that_8_by_8_can_find=len(slots.unique()) / len(slots))

# %% [markdown]
# A YOLOv1 cell is taught one object, so of two that share it, only one is learned, however long it
# trains. The printed ceiling counts one object for each occupied cell. The finer grid lifts it, and
# closes nearly all of the gap in mAP@0.5. What remains is in mAP@0.5:0.95, which asks for tight
# boxes. That is due to everything else together: a deeper network with a neck, several points for
# each object, and a loss that measures overlap instead of squared error.
#
# ## Bug clinic: objects that nobody learns
#
# The assigner asks the network, so a bad start can feed on itself. With the usual start for a
# layer, all 16 bins are about equally likely. Every distance is then 7.5 strides, and the
# *smallest* first box is 120 pixels wide. Its CIoU with a 12-pixel object is at most 12² / 120² =
# 0.01, so the metric, with its sixth power, is below `1e-12`. That is far below the `1e-9` that
# guards the division in `assign`, so the target vanishes. We compare that start with the course's
# own, by each object's best target.

# %%
uniform = new_detector("yolo11n")
for branch in uniform.network.head.boxes:
    torch.nn.init.zeros_(branch[-1].bias)
starts, rows = {"all bins alike": uniform, "short distances first": new_detector("yolo11n")}, []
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
# The bad start does escape in the end. The targets are tiny, not 0, and once one point's box has
# shrunk enough to earn a real one, all the points of its level learn from it, since they share a
# branch. But much of the run is gone by then.
#
# **The check that catches it** is the table above: before training, count the objects that get no
# target. The cure is in the biases of the head's last layers. They fall from each bin to the next,
# so that short distances are likelier, most of all on the finest level. The class biases start low,
# because nearly every point is background.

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
# **1.** Return the distribution that DFL asks for, as a list of `num_bins` probabilities.
# `distance` is in strides, from 0 up to and including the last bin, and needs no clamp.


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
# **2.** An object's chosen points have these scores and overlaps (CIoU), as two lists of numbers
# above 0. Return the list of their targets, by steps 2 and 4 of the assigner.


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
