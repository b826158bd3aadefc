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
# # 00 · Start here
#
# **Can a network learn to find objects while you watch?** In this notebook you train an object
# detector from random weights, look at the boxes that it draws, and use it on an image file. The
# rest of the course opens up each part that you use here.
#
# It runs in under a minute on two CPU cores, and downloads nothing. You need some Python. The
# *tensors* in the code are PyTorch's arrays, which are indexed like NumPy's.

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

from helpers import api, plots
from helpers.lesson import Lesson, Slider

# %% tags=["parameters"]
profile = None  # "smoke" (a quick check), "laptop" or "full"; None reads VISION_PROFILE
seed = 0

# %%
lesson = Lesson("00_start_here", profile, seed)

# %% [markdown]
# `lesson` shows the figures and checks your answers. The *profile* sets how much work is done:
# `lesson.pick` chooses a size to suit it. The *seed* fixes every random choice. The *device* does
# the arithmetic. Recent CPUs do it in `bfloat16`, a short kind of number. If yours says `float32`,
# the course's trainings take two to four times as long.
#
# ## The task
#
# A *classifier* gives one answer for a whole image: its *class*, the kind of thing that it shows. A
# *detector* says what is in the image and where: it returns a box and a class for every object,
# however many there are.
#
# We start with scenes of one to three shapes. A program draws them, so it knows the right
# answers, which are called the *ground truth*.

# %%
from helpers.datasets.scenes import shape_scenes

scenes = shape_scenes(8, "test")
lesson.show(plots.gallery(scenes))

# %% [markdown]
# To the computer, an image is three planes of numbers (red, green and blue), each number a byte
# from 0 to 255. The ground truth is a table with one row per object. A box is its top-left corner
# $(x_1, y_1)$ and its bottom-right corner $(x_2, y_2)$, with $y$ counted downwards.
# The *score* says how sure we are of a row, from 0 to 1. For the truth it is always 1.

# %% tags=["nbval-check-output"]
print("one image:", tuple(scenes.images[0].shape), scenes.images.dtype)
print("classes:  ", dict(enumerate(scenes.class_names)))
print(scenes[:2].truth)

# %% [markdown]
# ## Train a detector
#
# A network is a function with many adjustable numbers, its *weights*. Training repeats one
# *step*: show the network a *batch* of images, measure how wrong it is with a number called the
# *loss*, and nudge every weight in the direction that lowers the loss. An *epoch* is one pass
# through all the training images.

# %%
steps = {
    "batch": "32 images and\ntheir true boxes",
    "network": "guesses boxes\nand classes",
    "loss": "how wrong are\nthe guesses?",
    "update": "nudge the weights,\nand go round again",
}
lesson.show(plots.flow(steps))

# %% [markdown]
# The next cell does what `vision train --dataset shapes` does in a terminal. It prints the
# network's name (`fast`), its number of weights (*parameters*), and the kind of numbers that it
# computes in. Then watch two things.
#
# The loss, on the left, should fall. Its four parts charge for a misplaced box, for doubting a real
# object, for seeing one where there is none, and for the wrong class.
#
# *Mean average precision* (mAP), on the right, grades the boxes from 0 to 1. A box counts if it
# overlaps the true one well enough. Overlap is *intersection over union* (IoU): the area that two
# boxes share, divided by the area that they cover together. The number after the @ is the IoU that
# is needed, and the picture shows about 0.5. So mAP@0.5 asks whether each object was roughly found,
# and is soon near 1. mAP@0.5:0.95 (`map50_95` in the log) averages over ever stricter overlaps, so
# it also asks for tight boxes. Both are measured on *validation* scenes, which the network never
# trains on, because a good grade on images that it has seen could be mere memory.

# %%
lesson.show(plots.two_boxes(torch.tensor([20.0, 20, 80, 80]), torch.tensor([31.0, 31, 91, 91])))

# %%
size = lesson.pick(smoke={"train_size": 640, "val_size": 64, "epochs": 2, "width": 0.5}, laptop={})
run = lesson.train("shapes", dataset="shapes", **size)

# %% [markdown]
# Here are the eight scenes from the top again, now with the detector's own boxes. Each comes
# with a score that says how sure the detector is.

# %%
from helpers.inference.detect import detect

found = detect(run.detector, scenes.images)
lesson.show(plots.gallery(scenes, found))

# %% [markdown]
# The validation scenes had one more job: they chose which epoch's weights to keep. So the figure
# to report comes from a third set, the *test* scenes, which had no say in anything.

# %%
report = api.evaluate(
    checkpoint=run.best, split="test", test_size=lesson.pick(100, 1000), no_plots=True
)
lesson.report(test_map50=report["map50"])

# %% [markdown]
# ## What happened inside
#
# The detector is YOLO, *You Only Look Once*. It divides the image into 7 × 7 cells, and in a single
# pass every cell gives 13 numbers. Three say how likely each class is. Then come two boxes of five
# numbers each: the centre's $x$ and $y$, the width, the height, and a *confidence* that an object
# is there. *Decoding* turns these into corners in pixels, and gives each box a score: its
# confidence times the probability of the cell's likeliest class. A confidence of 0.9 and a
# probability of 0.8 give 0.72.
#
# That makes 7 × 7 × 2 = 98 *proposals*. Nearly all are on nothing and have a score near 0. Two
# filters then tidy up:
#
# $$\text{keep a box if its score} \ge \text{a threshold, and no better box of its class covers
# the same place.}$$
#
# The second filter is called *non-maximum suppression*, or NMS.

# %%
steps = {
    "image": "3 × 112 × 112\nbytes",
    "network": "7 × 7 cells,\n13 numbers each",
    "decode": "two boxes per cell,\neach with a score",
    "threshold": "drop the\nlow scores",
    "NMS": "drop the\nrepeats",
}
lesson.show(plots.flow(steps))

# %% [markdown]
# Take those steps one at a time, for one image. For NMS, an IoU above 0.45 counts as the same
# place.

# %% tags=["nbval-check-output"]
from helpers.boxes import nms
from helpers.inference.detect import raw_output

image = scenes.images[1:2]
output = raw_output(run.detector, image).cpu()
proposals = run.detector.decode(output, conf_threshold=0)
kept = nms(proposals[proposals.scores >= 0.25], iou_threshold=0.45)
print("network output:", tuple(output.shape))
print("proposed boxes:", len(proposals))

# %% [markdown]
# Here are the cells. The yellow one gave the best score, and these are its two boxes, with a dot
# at each centre. A box can be much larger than its cell. (If it is cut off at the image's edge,
# its dot can leave the cell.) Only one of the two needs to be right.

# %%
cell = int(proposals.scores.argmax()) // 2  # the proposals come cell by cell, row by row
is_best = torch.arange(49).view(7, 7) == cell
its_boxes = {"one cell's two proposals": proposals[2 * cell : 2 * cell + 2]}
lesson.show(plots.on_grid(image[0], its_boxes, is_best, run.detector.grid, scenes.class_names))

# %% [markdown]
# Throughout the course, a worked example is followed by the real function from the `helpers`
# package, and by a check that the two agree. What you read is what runs. The first step was
# `raw_output`, which turns the bytes into numbers from 0 to 1 and runs the network. All our steps
# together must give the boxes of `detect`.

# %%
lesson.source(raw_output)
torch.testing.assert_close(detect(run.detector, image).boxes, kept.boxes)

# %% [markdown]
# Move the slider to set the threshold. At 0 you see every proposal. How little does it take to
# clear them away? Colours are classes. NMS removes only a close repeat of the same class. So a box
# that lies between two objects, or names the wrong class, stays until the threshold removes it.


# %%
def above_threshold(threshold):
    confident = proposals[proposals.scores >= threshold]
    survivors = nms(confident, iou_threshold=0.45)
    panels = {
        f"proposed: {len(proposals)}": proposals,
        f"after the threshold: {len(confident)}": confident,
        f"after NMS: {len(survivors)}": survivors,
    }
    return plots.side_by_side(image[0], panels, legend=scenes.class_names)


lesson.explore(above_threshold, threshold=Slider(0, 1, value=0.05, step=0.01))

# %% [markdown]
# ## Use it on a file
#
# Training saved the weights in a *checkpoint*, `best.pt`, which is all that prediction needs.
# Draw a picture of another size, save it, and hand it over, as `vision predict` would. The boxes
# come back in the picture's own pixels. Try moving the shapes, or drawing one that the detector
# has never met.

# %%
from PIL import Image, ImageDraw

drawing = Image.new("RGB", (480, 360), "ivory")
pen = ImageDraw.Draw(drawing)
pen.ellipse((40, 60, 190, 210), fill="navy")
pen.rectangle((320, 40, 420, 140), fill="darkgreen")
pen.polygon([(220, 330), (300, 191), (380, 330)], fill="maroon")
path = lesson.folder / "drawing.png"
drawing.save(path)

result = api.predict(
    checkpoint=run.best, images=[path], output_dir=lesson.folder / "drawn", overwrite=True
)
Image.open(result.drawn[path])

# %% [markdown]
# ## Bug clinic: the same picture, other numbers
#
# Every chapter switches on a mistake that people really make. This one is a common reason why a
# model that trained well fails in use. The network learned on pixels divided by 255, which
# `raw_output` did for us above. Now we call the network directly. Give it the bytes undivided, or
# *standardised* (shifted and scaled to mean 0 and standard deviation 1) as many other networks want
# them, and nothing crashes. It just gets much worse.

# %%
from helpers.metrics import mean_average_precision

val = shape_scenes(lesson.pick(50, 200), "val")
pixels = val.images.float()
inputs = {
    "divided by 255": pixels / 255,
    "not divided": pixels,
    "standardised": (pixels - pixels.mean()) / pixels.std(),
}
scores = {}
for name, batch in inputs.items():
    with torch.no_grad():
        output = run.detector(batch.to(lesson.device)).cpu()
    boxes = nms(run.detector.decode(output, conf_threshold=0.001), iou_threshold=0.45)
    scores[name] = mean_average_precision(boxes, val.truth, val.class_names).map50
lesson.show(plots.bars({"mAP": scores}, "pixels given to the network", "validation mAP@0.5"))

# %% [markdown]
# **The check that catches it:** look at the range of what goes into the network, and compare it
# with the range in training. Better still, let one function prepare the input for both, as
# `helpers` does.

# %% tags=["nbval-check-output"]
for name, batch in inputs.items():
    print(f"{name:<15} within 0 to 1: {bool(batch.min() >= 0 and batch.max() <= 1)}")

# %% [markdown]
# ## Exercises
#
# Replace each `...` with your own code and run the cell. The checker tells you what is wrong.
#
# **1.** Return the centre `(x, y)` of a box `(x1, y1, x2, y2)`.


# %%
def box_centre(box): ...


lesson.check(box_centre)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def box_centre(box):
#     x1, y1, x2, y2 = box
#     return (x1 + x2) / 2, (y1 + y2) / 2
# ```
# </details>
#
# **2.** Given a list of scores, count those that are at least the threshold.


# %%
def count_confident(scores, threshold): ...


lesson.check(count_confident)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def count_confident(scores, threshold):
#     return sum(score >= threshold for score in scores)
# ```
# </details>
#
# **3.** A photo of `width` × `height` pixels was squeezed into a square of `side` × `side` for the
# network. Turn a box `(x1, y1, x2, y2)` found in the square into a box in the photo. Do not round.


# %%
def enlarge_box(box, side, width, height): ...


lesson.check(enlarge_box)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def enlarge_box(box, side, width, height):
#     x1, y1, x2, y2 = box
#     return x1 * width / side, y1 * height / side, x2 * width / side, y2 * height / side
# ```
#
# Squeezing turns circles into ellipses, so `vision predict` scales both sides alike and pads the
# rest of the square instead.
# </details>
#
# ## The map of the course
#
# Each notebook runs on its own, and answers a question that this one skipped.
#
# | notebook | question |
# |---|---|
# | [01 CIFAR-10 from bytes](01_cifar10_from_bytes.ipynb) | How does a file become an image? |
# | [02 A neural network from scratch](02_mlp_from_scratch.ipynb) | How does a loss tell each weight which way to move? |
# | [03 Convolution by hand](03_convolution_by_hand.ipynb) | How can one pattern be found anywhere in an image? |
# | [04 AlexNet in PyTorch](04_alexnet_on_mnist.ipynb) | What does a framework do for us? |
# | [05 Boxes and NMS](05_boxes_and_nms.ipynb) | When are two boxes the same object? |
# | [06 YOLOv1: encode, loss, decode](06_yolov1_encode_loss_decode.ipynb) | How can a fixed grid of numbers hold any number of boxes? |
# | [07 Mean average precision](07_mean_average_precision.ipynb) | What does that mAP figure mean? |
# | [08 Training YOLOv1](08_yolov1_training.ipynb) | Why does this train in seconds, and what breaks it? |
# | [09 YOLO11, block by block](09_yolo11_blocks.ipynb) | What does a modern detector look like inside? |
# | [10 What YOLO11 costs](10_yolo11_profiling.ipynb) | Where does the time go, and what makes it faster? |
# | [11 Training YOLO11](11_yolo11_training.ipynb) | Which of thousands of points should learn an object? |
# | [12 The Mapillary post-mortem](12_mapillary_postmortem.ipynb) | How can a score lie, and by how much? |
# | [13 Your own dataset](13_your_own_dataset.ipynb) | How do you get from a folder of photos to a score that you can believe? |

# %%
lesson.finish()
