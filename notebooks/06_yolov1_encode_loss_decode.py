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
# # 06 · YOLOv1: encode, loss, decode
#
# Notebook 05 cleaned up a detector's boxes without asking where they came from. A network always
# returns the same count of numbers, while an image may hold no object or twenty. **How can a fixed
# block of numbers hold any number of boxes, and how do we tell a network how wrong it is?**
#
# The answer is from *You Only Look Once* (Redmon, Divvala, Girshick and Farhadi, 2016), and has
# three parts. No network is trained here, so the notebook runs in a few seconds.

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
lesson = Lesson("06_yolov1_encode_loss_decode", profile, seed)
lesson.show(plots.block("YOLOv1"))

# %% [markdown]
# ## Encode: every object gets a cell
#
# Training needs a *target* for each image: the numbers that we want the network to return. To make
# one, lay a grid of $S \times S$ cells over the image. **The cell that holds an object's centre
# answers for that object**, however far the object reaches beyond it. Every other cell should say
# "nothing here". The grid has a fixed size, and the number of objects is simply the number of cells
# that speak up.

# %%
from helpers.datasets.scenes import SHAPE_NAMES, shape_scenes
from helpers.yolov1 import Grid, decode, encode

grid = Grid(size=7, num_boxes=2, num_classes=3, image_size=112)
scenes = shape_scenes(20, "val")
is_clear = (grid.locate(scenes.truth.boxes)[1][:, :2] - 0.5).abs().amax(dim=1) < 0.4
scene = scenes[[int(scenes.truth.image_ids[is_clear].bincount().argmax())]]  # no centre on a line
targets = encode(scene.truth, grid)
panels = {"a yellow cell holds a centre": scene.truth}
lesson.show(plots.on_grid(scene.images[0], panels, targets.has_object[0], grid, SHAPE_NAMES))

# %% [markdown]
# The cell describes its box with four numbers from 0 to 1, its *coordinates*. For a box with centre
# $(c_x, c_y)$ in an image $L$ pixels square:
#
# $$\text{column} = \left\lfloor \frac{c_x}{L} S \right\rfloor \qquad
# x = \frac{c_x}{L} S - \text{column} \qquad \sqrt{w} = \sqrt{\frac{\text{width}}{L}}$$
#
# and likewise the row, $y$ and $\sqrt{h}$ from $c_y$ and the height. The brackets mean "round
# down". So $x$ and $y$ place the centre *within the cell*, while $w$ and $h$ are shares of the
# *whole image*. Work it through for a new box, not one of those above: a triangle from (22, 76) to
# (50, 100).

# %%
outlines = {"the box": [22, 76, 50, 100], "the cell that holds its centre": [32, 80, 48, 96]}
lengths = {"x": [32, 88, 36, 88], "y": [36, 80, 36, 88]}
lengths |= {"width": [22, 102, 50, 102], "height": [54, 76, 54, 100]}
lesson.show(plots.measured_boxes(outlines, lengths))

# %% tags=["nbval-check-output"]
from helpers.boxes import Detections

triangle = Detections([[22, 76, 50, 100]], class_ids=[2])
across, down = (22 + 50) / 2 / 112 * 7, (76 + 100) / 2 / 112 * 7  # the centre, in cells
column, row = int(across), int(down)
by_hand = [across - column, down - row, (28 / 112) ** 0.5, (24 / 112) ** 0.5]

triangle_targets = encode(triangle, grid)
encoded = triangle_targets.coordinates[0, row, column]
print(f"row {row}, column {column}")
print("by hand:", [round(value, 3) for value in by_hand])
print("encode: ", [round(value, 3) for value in encoded.tolist()])
torch.testing.assert_close(encoded, torch.tensor(by_hand))

# %% [markdown]
# A cell's whole target is a 1 that says "there is an object", those four coordinates, and the
# class. The class is written *one-hot*: a 1 for the right class and a 0 for each of the others. All
# other cells hold zeros. So encoding an image is one loop over its objects. If two share a cell,
# the later one overwrites the earlier, and we let the largest come last.

# %%
table = torch.zeros(7, 7, 1 + 4 + 3)
for index in scene.truth.areas.argsort():
    x1, y1, x2, y2 = (scene.truth.boxes[index] / 112).tolist()
    (its_column, x), (its_row, y) = divmod(7 * (x1 + x2) / 2, 1), divmod(7 * (y1 + y2) / 2, 1)
    one_hot = [float(k == scene.truth.class_ids[index]) for k in range(3)]
    target = [1, x, y, (x2 - x1) ** 0.5, (y2 - y1) ** 0.5, *one_hot]
    table[int(its_row), int(its_column)] = torch.tensor(target)
    print(f"row {its_row:.0f}, column {its_column:.0f}:", [round(value, 2) for value in target])

parts = table[None, ..., 0], table[None, ..., 1:5], table[None, ..., 5:]
torch.testing.assert_close(parts, tuple(targets))

# %% [markdown]
# The real code does that for a whole batch with no loop. `locate` is the arithmetic. `encode`
# numbers the cells of all the images in one long row of *slots*, and writes every object into its
# slot at once. To choose one object per slot, it puts the largest first, and `places` counts how
# many came before each. We come back to shared cells below.

# %%
lesson.source(Grid.locate, encode)

# %% [markdown]
# ### Why the square root?
#
# Being 4 pixels out ruins a small box and hardly matters to a large one. A squared error on the
# plain width would charge both the same. On the root of the width, the small box pays more. The
# network predicts the root itself, so we never have to take the root of a negative guess.

# %%
widths = torch.arange(8.0, 101)
true, guessed = widths / 112, (widths + 4) / 112
lines = {
    "error on the root of the width": (widths, (guessed.sqrt() - true.sqrt()) ** 2),
    "error on the width": (widths, (guessed - true) ** 2),
}
lesson.show(plots.curves(lines, "true width (pixels)", "squared error", "A box 4 pixels too wide"))

# %% [markdown]
# ## What the network says
#
# For each cell the network returns $C$ class probabilities and $B$ guesses at the box. Each guess
# comes from a *predictor*, which gives four coordinates and a *confidence* that there is an object
# and that this box is the one to use. That makes $S \times S \times (C + 5B)$ numbers. Here $S =
# 7$, $B = 2$ and $C = 3$: 13 numbers per cell, and 98 predictors in all. They are the last layer's
# plain sums. As in the paper, there is no softmax or sigmoid, so only the loss keeps the
# "probabilities" near the range 0 to 1. (YOLO11 goes over to notebook 02's cross-entropy.)
#
# We make up an output by hand. Every cell is silent but the triangle's, which says this:

# %%
output = torch.zeros(1, 7, 7, grid.depth)
classes, coordinates, confidences = grid.split(output)  # views: writing to them fills `output`
classes[0, row, column] = torch.tensor([0.1, 0.1, 0.8])
coordinates[0, row, column] = torch.tensor([[0.3, 0.5, 0.5, 0.4], [0.6, 0.4, 0.4, 0.7]])
confidences[0, row, column] = torch.tensor([0.7, 0.4])
lesson.show(plots.cell_layout(output[0, row, column], grid, SHAPE_NAMES))

# %% [markdown]
# ## The loss
#
# Two predictors, one object: which should learn it? **The one whose box already has the higher IoU
# with the truth is *responsible*.** It learns the box, and learns to be confident. Every other
# predictor learns to have no confidence, *including the other one in the same cell*.
#
# The loss is four sums of squared errors. A hat marks what the network says, and a plain letter its
# target. The four coordinates $x, y, \sqrt w, \sqrt h$ are $b_1$ to $b_4$, $c$ is a confidence, and
# $p_k$ is the probability of class $k$.
#
# | term | summed over | error |
# |---|---|---|
# | box | responsible predictors | $\lambda_\text{coord} \sum_i (\hat b_i - b_i)^2$ |
# | object | responsible predictors | $(\hat c - 1)^2$ |
# | no object | all other predictors | $\lambda_\text{noobj}\,\hat c^{\,2}$ |
# | class | cells with an object | $\sum_k (\hat p_k - p_k)^2$ |
#
# With one object in the image, 97 predictors are told to be quiet and one is told to speak. The
# weight $\lambda_\text{noobj} = 0.5$ softens that unfair vote. And $\lambda_\text{coord} = 5$ makes
# the box count: being a tenth out ruins a box, but its square is only 0.01.
#
# Who is responsible in our made-up cell? Turn both guesses into pixels (we open `to_pixels` under
# *Decode*), and compare each with the triangle.

# %%
from helpers.boxes import pairwise_iou

guessed_boxes = grid.to_pixels(coordinates)[0, row, column]
predicted = Detections(guessed_boxes, scores=confidences[0, row, column])
for predictor, overlap in enumerate(pairwise_iou(triangle.boxes, guessed_boxes)[0]):
    print(f"predictor {predictor}: IoU {overlap:.2f}")

# %% [markdown]
# Predictor 0 fits better, so it pays the box and object terms. Predictor 1 pays for its confidence
# of 0.4. The silent cells already say 0, and pay nothing.

# %% tags=["nbval-check-output"]
from helpers.yolov1 import yolo_loss

box_errors = [(said - true) ** 2 for said, true in zip([0.3, 0.5, 0.5, 0.4], by_hand, strict=True)]
expected = {
    "box": 5 * sum(box_errors),
    "object": (0.7 - 1) ** 2,
    "no_object": 0.5 * 0.4**2,
    "class": 0.1**2 + 0.1**2 + (0.8 - 1) ** 2,
}
for name, term in yolo_loss(output, triangle_targets, grid).items():
    print(f"{name:<10} by hand {expected[name]:.4f}   yolo_loss {term:.4f}")
    assert abs(term - expected[name]) < 1e-6

# %% [markdown]
# The code does not pick predictors out one by one. It computes the error everywhere, and multiplies
# by a *mask* of ones and zeros, which `assign` makes. Who is responsible is a choice, not something
# to learn, so `no_grad` keeps it out of the gradient.
#
# The paper asks a responsible predictor for a confidence equal to its IoU, rather than 1;
# `confidence_target` offers both, and notebook 08 compares them.

# %%
from helpers.yolov1.loss import assign

lesson.source(assign, yolo_loss)

# %% [markdown]
# ### Drag the box
#
# The made-up output stays as it is, and you move the truth. Drag in the grid, or use the sliders.
#
# - Move the box a little within its cell: only the box term changes.
# - Make it tall and narrow. Responsibility passes to predictor 1, and both confidence terms jump.
# - Cross into the next cell. $x$ leaps from one end of its range to the other. The new cell is
#   silent, so it pays in full, and the old cell pays for speaking. A step of one pixel does that,
#   which is why a trained network hedges near cell borders and NMS has repeats to remove.

# %%
from helpers.boxes import from_cxcywh


def loss_of_box(centre_x, centre_y, width, height):
    box = from_cxcywh(torch.tensor([centre_x, centre_y, width, height], dtype=torch.float32))
    wanted = encode(Detections(box[None], class_ids=[2]), grid)
    responsible = assign(coordinates, wanted, grid)[0][0, row, column]
    terms = yolo_loss(output, wanted, grid)
    return plots.loss_of_box(box, predicted, responsible, wanted, terms, grid)


position = {"centre_x": Slider(0, 112, 36), "centre_y": Slider(0, 112, 88)}
size = {"width": Slider(4, 100, 28), "height": Slider(4, 100, 24)}
lesson.explore(loss_of_box, drag=("centre_x", "centre_y"), **position, **size)

# %% [markdown]
# ## Decode: back to boxes
#
# Decoding runs the encoding backwards, for every predictor of every cell. A box takes its cell's
# likeliest class, and its score asks two things at once: is there an object, and is it that class?
#
# $$c_x = \frac{\text{column} + \hat x}{S} L \qquad \text{width} = \widehat{\sqrt w}^{\,2} L \qquad
# \text{score} = \hat c \cdot \max_k \hat p_k$$

# %% tags=["nbval-check-output"]
centre_x, width = (column + 0.3) / 7 * 112, 0.5**2 * 112  # predictor 0
x1, x2 = centre_x - width / 2, centre_x + width / 2
print(f"by hand: x1 {x1:.1f}, x2 {x2:.1f}, score {0.7 * 0.8:.2f}")

decoded = decode(output, grid, conf_threshold=0.1)
print(decoded)
assert abs(decoded.boxes[0, 0] - x1) < 1e-4
assert abs(decoded.scores[0] - 0.7 * 0.8) < 1e-6

# %% [markdown]
# The second row is predictor 1, whose tall box has been cut at the image's edge. Nothing holds a
# network's outputs between 0 and 1, so `decode` also clamps both factors of the score to that
# range.

# %%
lesson.source(Grid.to_pixels, decode)

# %% [markdown]
# Decoding must undo encoding. `as_output` turns targets into what a perfect network would say, so
# this *round trip* has to give back the boxes that went in.


# %%
def round_trip(truth, grid, num_images=1):
    return decode(encode(truth, grid, num_images).as_output(grid), grid, conf_threshold=0.5)


back = round_trip(scene.truth, grid)
torch.testing.assert_close(
    sorted(back.boxes.tolist()), sorted(scene.truth.boxes.tolist()), atol=1e-3, rtol=0
)

# %% [markdown]
# ## What a shared cell loses
#
# The round trip has one exception. A cell has two predictors but only one target and one set of
# class probabilities. When two centres fall in one cell, one object has to go; `encode` keeps the
# larger. The network is never told that the other exists.
#
# Here is a crowded scene where that happens. The shared cells are yellow. Change $S$, and see which
# objects are lost.

# %%
from dataclasses import replace

crowds = shape_scenes(lesson.pick(smoke=200, laptop=1000), "val", crowded=True)
encoded_counts = encode(crowds.truth, grid, len(crowds)).has_object.sum(dim=(1, 2))
crowd = crowds[[int((crowds.truth.image_ids.bincount() - encoded_counts).argmax())]]


def shared_cells(grid_size):
    resized = replace(grid, size=grid_size)
    survivors = round_trip(crowd.truth, resized)
    lost = crowd.truth[pairwise_iou(crowd.truth.boxes, survivors.boxes).amax(dim=1) < 0.99]
    is_shared = resized.slots(crowd.truth).bincount(minlength=grid_size**2).view(grid_size, -1) > 1
    panels = {
        f"{len(crowd.truth)} objects": crowd.truth,
        f"lost in the round trip: {len(lost)}": lost,
    }
    return plots.on_grid(crowd.images[0], panels, is_shared, resized)


lesson.explore(shared_cells, grid_size=Slider(1, 14, value=7))

# %% [markdown]
# The lost objects never reach the loss, so no amount of training teaches the network to find them.
# That is why YOLOv1 is poor at flocks of birds, and why later YOLOs use much finer grids. How often
# does it happen? Count the lost objects in many scenes, at each grid size.

# %%
datasets = {
    "4 to 7 objects, overlapping": crowds,
    "1 to 3, apart": shape_scenes(len(crowds), "val"),
}
sizes, lines = list(range(2, 15)), {}
for name, data in datasets.items():
    kept = [len(round_trip(data.truth, replace(grid, size=size), len(data))) for size in sizes]
    lines[name] = sizes, [100 * (1 - count / len(data.truth)) for count in kept]
lesson.show(plots.curves(lines, "grid size S", "objects lost (%)"))
lesson.report(share_lost_in_crowds=1 - float(encoded_counts.sum()) / len(crowds.truth))

# %% [markdown]
# ## Bug clinic: the predictor that nobody corrects
#
# It is natural to read "no object" as "cells with no object", and many implementations do. Then
# the predictor that is *not* responsible in an object's cell appears in no term at all.
#
# We can see the effect without a network. Start from random numbers in place of an output, and let
# gradient descent adjust those numbers directly, under each loss.


# %%
def buggy_loss(output, targets, grid):
    _, _, confidences = grid.split(output)
    should_be_quiet = 1 - targets.has_object[..., None]  # the bug: it should be 1 - responsible
    no_object = 0.5 * (should_be_quiet * confidences.square()).sum() / len(output)
    return yolo_loss(output, targets, grid) | {"no_object": no_object}


def descend(loss, data):
    wanted = encode(data.truth, grid, len(data))
    torch.manual_seed(seed)
    numbers = torch.empty(len(data), 7, 7, grid.depth).uniform_(0.2, 0.9)
    for _ in range(100):
        total = sum(loss(numbers.requires_grad_(), wanted, grid).values())
        total.backward()
        numbers = numbers.detach() - 0.05 * len(data) * numbers.grad  # len(data) undoes the mean
    return numbers, float(total.detach())


# %% [markdown]
# Fit the numbers to twenty scenes. Then decode them and run NMS, as if a network had said them.

# %%
from helpers.boxes import nms

some, rows, panels = scenes[:20], [], {}
for name, loss in {"right loss": yolo_loss, "buggy loss": buggy_loss}.items():
    numbers, final_loss = descend(loss, some)
    found = nms(decode(numbers, grid, conf_threshold=0.25), iou_threshold=0.45)
    rows.append([name, final_loss, len(some.truth), len(found)])
    panels[name] = found.in_image(1)
lesson.table(["", "final loss", "objects", "boxes after NMS"], rows)
lesson.show(plots.side_by_side(some.images[1], panels, SHAPE_NAMES))

# %% [markdown]
# Both losses fall to almost zero, so the training curve gives no warning. But under the buggy loss
# the forgotten predictors keep whatever confidence they started with, and put it on boxes that
# nothing has shaped, often too unlike the right box for NMS to remove.
#
# **The check that catches it:** every one of the confidences must have a gradient, which is to say
# that changing it must change the loss.

# %% tags=["nbval-check-output"]
for name, loss in {"right loss": yolo_loss, "buggy loss": buggy_loss}.items():
    halves = torch.full_like(output, 0.5, requires_grad=True)
    sum(loss(halves, triangle_targets, grid).values()).backward()
    _, _, confidence_gradients = grid.split(halves.grad)
    print(f"{name}: {int(confidence_gradients.count_nonzero())} of 98 confidences are trained")

# %% [markdown]
# ## Exercises
#
# **1.** Return the `(row, column)` of the cell that holds a centre given in pixels. A centre on the
# line between two cells belongs to the later one. Labels in the wild include centres that lie
# exactly on the image's right or bottom edge: those belong to the last cell.


# %%
def cell_of(centre_x, centre_y, image_size, grid_size): ...


lesson.check(cell_of)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def cell_of(centre_x, centre_y, image_size, grid_size):
#     def index(pixels):
#         return min(int(pixels / image_size * grid_size), grid_size - 1)
#
#     return index(centre_y), index(centre_x)
# ```
# </details>
#
# **2.** Given a true and a guessed `(w, h)`, as plain shares of the image and not yet roots, return
# the part of the box term that comes from $\sqrt w$ and $\sqrt h$, before its weight of 5.


# %%
def size_error(true_size, guessed_size): ...


lesson.check(size_error)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def size_error(true_size, guessed_size):
#     return sum((true**0.5 - guess**0.5) ** 2 for true, guess in zip(true_size, guessed_size))
# ```
# </details>
#
# **3.** Write the no-object term with plain loops, weight included. `confidences` has a list for
# each cell, of any length, such as `[[0.8, 0.4], [0.2, 0.0]]`. `responsible` has, for each cell, the
# index of its responsible predictor, or `None` if it holds no object.


# %%
def no_object_term(confidences, responsible): ...


lesson.check(no_object_term)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def no_object_term(confidences, responsible):
#     total = 0
#     for cell, chosen in zip(confidences, responsible):
#         total += sum(value**2 for index, value in enumerate(cell) if index != chosen)
#     return 0.5 * total
# ```
# </details>
#
# ## What is left open
#
# The loss is what a network learns from, but it does not count objects found or false alarms, so it
# cannot say how good a detector is. [Notebook 07](07_mean_average_precision.ipynb) builds a number
# that does.

# %%
lesson.finish()
