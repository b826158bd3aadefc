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
# # 08 · Training YOLOv1
#
# Notebooks 05 to 07 built everything around the network: targets, a loss, decoding, NMS and mAP.
# The network itself is still missing. The paper's spent about a week *pretraining*, learning to
# classify photos, before it saw its first box. **What does it take to train a detector in seconds,
# and how do you know that the training is sound?**
#
# You will test the pipeline on four images, train on shapes and on handwritten digits, damage the
# digits with a well-meant augmentation, and find out by experiment what makes the paper's design
# slow to learn. The notebook runs in about three minutes on two recent CPU cores, or up to ten on
# older ones, and downloads MNIST (12 MB).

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
root = None  # a folder that holds MNIST; None uses the data folder
photos = None  # for the full profile: a folder of labelled photos; None downloads VOC (2.9 GB)
keep = None  # a lasting folder for checkpoints, such as "/content/drive/MyDrive/vision" on Colab

# %%
lesson = Lesson("08_yolov1_training", profile, seed, needs="mnist", root=root, keep=keep)

# %% [markdown]
# ## Three networks, one grid
#
# A detector's network has two parts. The *backbone* is a stack of convolutions that shrinks the
# image to a small *feature map*, with many channels that describe each place. The *head* turns that
# map into the $S \times S \times (C + 5B)$ numbers of notebook 06. This is the course's `fast`
# network, with sizes as channels × height × width:

# %%
stages = {
    "image": "3 × 112 × 112",
    "stage 1": "kernel 4, stride 4\nout: 32 × 28 × 28",
    "stage 2": "kernel 3, strides 2, 1\nout: 64 × 14 × 14",
    "stage 3": "kernel 3, strides 2, 1, 1\nout: 128 × 7 × 7",
    "head": "1 × 1 convolution\n13 numbers per cell",
}
lesson.show(plots.flow(stages))

# %% [markdown]
# Each stage is one to three *blocks*, one for each stride listed. A stride of 2 halves the map, so
# the last map has one place for each cell of the grid. A block is a convolution, then notebook 04's
# batch norm, then a *leaky ReLU*, $\max(x, 0.1x)$, which lets a little gradient through where a
# ReLU lets none.
#
# The paper's head is *dense*: it flattens the map and joins every feature to every output through
# one hidden layer. The `fast` head is a single 1 × 1 convolution, which applies the same small
# table of weights to each cell in turn. In both, `start_sensibly` makes all cells begin alike: with
# the same class weights, a box in the middle, and a confidence near 0.

# %%
from helpers.yolov1.networks import ConvHead, DenseHead, conv_block

lesson.source(conv_block, DenseHead, ConvHead)

# %% [markdown]
# A dense layer has inputs × outputs weights, plus a bias for each output. The paper's backbone ends
# in a map of 1024 × 7 × 7, its hidden layer has 4,096 units, and with 20 classes a cell has 30
# numbers. So most of the network is its head. Below, `yolov1` is the paper's network with batch
# norm added, `small` is a shallow one with a dense head, and `fast` is ours. (On the `meta` device,
# tensors have shapes but take no memory.)

# %% tags=["nbval-check-output"]
from helpers.datasets.scenes import SHAPE_NAMES
from helpers.detector import DetectorSpec
from helpers.yolov1 import YOLOv1


def count(module):
    return sum(weights.numel() for weights in module.parameters())


with torch.device("meta"):
    paper = YOLOv1(DetectorSpec(("a class",) * 20, "yolov1", image_size=448, hidden=4096))
    networks = [paper, *(YOLOv1(DetectorSpec(SHAPE_NAMES, arch)) for arch in ("small", "fast"))]
for network in networks:
    in_all, in_head = count(network), count(network.head)
    print(f"{network.spec.arch:<7}{in_all:>12,} weights, {in_head:>11,} in the head")
assert count(paper.head) == (1024 * 7 * 7 + 1) * 4096 + (4096 + 1) * 7 * 7 * 30

# %% [markdown]
# ## The loop
#
# The loop is notebook 04's, and only the *task* is new. It takes a batch of images, copies it to
# the device with `send`, augments it, and runs the network. (`mosaic` is an augmentation for
# notebook 11.) The model's `loss` is then notebook 06 in two calls: `encode`, and `yolo_loss`.

# %%
from helpers.training.detection import DetectionTask

lesson.source(DetectionTask.losses, YOLOv1.loss)

# %% [markdown]
# The rest is as in notebook 04: the loop adds up those four terms, finds the gradient, and lets
# AdamW move the weights, at a rate that rises and then falls. Much of the speed is in plain
# housekeeping. The images wait in memory as bytes, and are prepared a batch at a time.
# `run_network` uses 16-bit numbers where the hardware has them, for the network alone: the loss
# and the boxes stay in 32 bits.
#
# ## First, memorise four images
#
# Before any real training, ask for something trivial: learn four images by heart, and be scored on
# the same four. If targets, loss, decoding and mAP agree with each other, the score must reach 1.
# If it does not, there is a bug, and more data will only hide it. `vision train --overfit 4` does
# this.

# %% tags=["nbval-check-output"]
memorised = lesson.train("overfit", quiet=True, dataset="shapes", overfit=4)
print(f"mAP@0.5 on the four training images: {memorised.metrics['map50']:.2f}")

# %% [markdown]
# Learning the training images, and not the task, is called *overfitting*. Here it rules out a gross
# mismatch between targets, loss and decoding. It does not test the augmentation, and says nothing
# about new images. Here is the detector on its four images, and below them on four new ones.

# %%
from helpers.datasets.scenes import shape_scenes
from helpers.inference.detect import detect

eight = shape_scenes(8, "train")
lesson.show(plots.gallery(eight, detect(memorised.detector, eight.images)))

# %% [markdown]
# ## Augmentation
#
# The cure for memorising is more images, and *augmentation* makes them for free. The paper zooms
# and shifts each image by up to 20%, and changes its exposure (brightness) and saturation (strength
# of colour) by a factor of up to 1.5. For shapes, we also mirror half of the images. In detection,
# **the boxes have to move with the pixels**.
#
# Zoom and shift are one operation: look at the image through a *window*, and scale what it shows
# to the full size. A smaller window zooms in. If it runs from $x_1$ to $x_2$, and the result is $L$
# wide, then a box's side at $x$ moves to
#
# $$x' = L \, \frac{x - x_1}{x_2 - x_1}$$
#
# A mirror is the same formula with $x_1$ and $x_2$ exchanged. Where the window sticks out, it sees
# the image's median colour. Push an object out of the window: its box is cut at the edge, and its
# label is dropped once less than 40% of the box is in view.

# %%
from helpers.datasets.augment import augment, warp_boxes, warp_images
from helpers.lesson import Switch

scene = eight[[int(eight.truth.image_ids.bincount().argmax())]]


def warped(left, side, mirror):
    x1, x2 = (left + side, left) if mirror else (left, left + side)
    window = torch.tensor([[x1, 56 - side // 2, x2, 56 + side // 2]])
    image = warp_images(scene.images, window, (112, 112))
    tables = scene.truth, warp_boxes(scene.truth, window, (112, 112))
    return plots.through_window([scene.images[0], image[0]], tables, window[0], SHAPE_NAMES)


lesson.explore(warped, left=Slider(-60, 60, 0), side=Slider(60, 200, 140, 2), mirror=Switch(True))

# %% [markdown]
# Work one box through by hand, with the controls' first settings: $x_1 = 140$ and $x_2 = 0$. The
# mirror puts the left side on the right, so the two results have to be sorted.

# %% tags=["nbval-check-output"]
from helpers.boxes import Detections

by_hand = sorted(112 * (x - 140) / (0 - 140) for x in (20, 50))
moved = warp_boxes(Detections([[20, 30, 50, 60]]), torch.tensor([[140, -14, 0, 126]]), (112, 112))
print(f"by hand: x1 {by_hand[0]:.1f}, x2 {by_hand[1]:.1f}\n{moved}")
torch.testing.assert_close(moved.boxes[0, ::2], torch.tensor(by_hand))

# %% [markdown]
# `warp_boxes` is that formula on both corners of every box. `augment` draws a window for each
# image, and gives the same one to its pixels and its boxes.

# %%
lesson.source(warp_boxes, augment)

# %% [markdown]
# ## Shapes
#
# Now the real thing, as `vision train --dataset shapes` runs it. Validation scenes choose the best
# epoch, and test scenes give the figure to report.

# %%
brief = {"train_size": 320, "val_size": 32, "epochs": 2, "width": 0.5}
size, test_size = lesson.pick(smoke=(brief, 50), laptop=({}, 1000))
shapes = lesson.train("shapes", dataset="shapes", **size)
report = api.evaluate(checkpoint=shapes.best, split="test", test_size=test_size, no_plots=True)
lesson.report(shapes_test_map50=report["map50"])

# %% [markdown]
# ### What should confidence mean?
#
# That run taught a responsible predictor to say 1. The paper teaches it to say its box's IoU, so
# that a score also tells how well the box fits. Train once more with only that changed.

# %%
from helpers.metrics.voc import match

with_iou = lesson.train("iou", quiet=True, dataset="shapes", confidence_target="iou", **size)
val, rows = shape_scenes(lesson.pick(32, 500), "val"), []
for name, run in {"1": shapes, "IoU": with_iou}.items():
    found = detect(run.detector, val.images, conf_threshold=0.001)
    hit_scores = found.scores[torch.from_numpy(match(found, val.truth)[0])]
    rows.append([name, run.metrics["map50"], run.metrics["map50_95"], float(hit_scores.median())])
lesson.table(["confidence target", "mAP@0.5", "mAP@0.5:0.95", "median score of a hit"], rows)

# %% [markdown]
# The two find the objects about equally well; one run each cannot settle a small gap in mAP. The
# clear difference is in the last column. With the IoU as its target, even a sure detection scores
# no more than its box deserves, so a confidence threshold does not carry over from one kind to the
# other.
#
# ## Digits
#
# Three shapes are easy to tell apart. Ten handwritten digits are not. These scenes paste digits
# from MNIST (LeCun, Cortes and Burges) onto a black canvas. Training, validation and test scenes
# each draw from their own digits, so that no test digit has been seen in another place or size. To
# save you time, we stop one epoch sooner than `vision train --dataset mnist` does.

# %%
digits = lesson.train("digits", dataset="mnist", **lesson.pick(brief, {"epochs": 4}, {}))
report = api.evaluate(checkpoint=digits.best, split="test", test_size=test_size, no_plots=True)
lesson.report(digits_test_map50=report["map50"])

# %% [markdown]
# A score hides what the mistakes are like. Here are four validation scenes as they come and, below
# them, the four with the most confident false alarms. Not all need be misreadings: a stray speck of
# ink can widen a digit's true box, and then a sensible detection counts as wrong.

# %%
from helpers.datasets.scenes import DIGIT_NAMES, digit_scenes

digit_val = digit_scenes(lesson.mnist, lesson.pick(32, 1000), "val")
found = detect(digits.detector, digit_val.images, conf_threshold=0.001)  # best first
false_alarms = found[torch.from_numpy(~match(found, digit_val.truth)[0])]
worst = list(dict.fromkeys(false_alarms.image_ids.tolist()))[:4]
shown = digit_val[[0, 1, 2, 3, *worst]]
written = [shown.truth.in_image(index).class_ids.tolist() for index in range(len(shown))]
titles = [f"written: {', '.join(map(str, labels))}" for labels in written]
lesson.show(plots.gallery(shown, detect(digits.detector, shown.images), titles=titles))

# %% [markdown]
# ## Bug clinic: flips ruin digits
#
# Mirroring is in most detectors' recipes, and for cats and cars it doubles the data. But an
# augmentation is a claim that *this change leaves the label true*. A mirrored 2 is not a 2.

# %%
first_of_each = [lesson.mnist.train_labels.tolist().index(digit) for digit in range(10)]
strip = lesson.mnist.train_images[first_of_each]
lesson.show(plots.image_rows({"as written": strip, "mirrored": strip[:, :, ::-1]}))

# %% [markdown]
# The run above used no flips. Train two smaller detectors from the same weights, one with flips and
# one without, and compare their AP digit by digit.

# %%
from helpers.metrics import mean_average_precision

digit_train = digit_scenes(lesson.mnist, lesson.pick(320, 16_000), "train")
per_class, found_by = {}, {}
for name, flip in {"without flips": False, "with flips": True}.items():
    torch.manual_seed(seed)
    detector = YOLOv1(DetectorSpec(DIGIT_NAMES, width=0.5))
    task = DetectionTask(detector, digit_train, digit_val, augment=True, flip=flip)
    lesson.fit(task, epochs=2, lr=8e-3)
    found_by[name] = detect(detector, digit_val.images, conf_threshold=0.001)
    score = mean_average_precision(found_by[name], digit_val.truth, DIGIT_NAMES)
    per_class[name] = {digit: ap or 0 for digit, ap in score.per_class_ap.items()}
    lesson.report(**{name.replace(" ", "_") + "_map50": score.map50})
lesson.show(plots.bars(per_class, "digit", "validation AP@0.5"))

# %% [markdown]
# The damage is uneven: a digit suffers when mirroring makes it harder to tell from another. Ask
# both detectors what they mistake for what. Pair each true digit with the confident boxes that lie
# on it, whatever their class, and count the pairs that disagree. These five grew the most:

# %%
from collections import Counter

from helpers.boxes import pairwise_iou


def misreadings(found, truth=digit_val.truth):
    sure = found[found.scores >= 0.25]
    same_image = truth.image_ids[:, None] == sure.image_ids
    objects, boxes = (same_image & (pairwise_iou(truth.boxes, sure.boxes) >= 0.5)).nonzero().T
    pairs = zip(truth.class_ids[objects].tolist(), sure.class_ids[boxes].tolist(), strict=True)
    return Counter((written, read) for written, read in pairs if written != read)


plain, flipped = map(misreadings, found_by.values())
rows = [[*pair, plain[pair], flipped[pair]] for pair, _ in (flipped - plain).most_common(5)]
lesson.table(["written", "read as", "times without flips", "with flips"], rows)

# %% [markdown]
# They tend to be digits that share their horizontal strokes, and differ in the side on which the
# strokes are joined. A 3 and a 5 both have three, and the upper two are joined on the right in one
# and on the left in the other. Half of the training went into shapes that never occur, and the
# network was taught to ignore left and right, which is the very thing that tells such digits apart.
#
# **The check that catches it** is to look at augmented images with their labels before you train,
# as in the strip above, and to compare validation scores with and without each augmentation. In
# `helpers`, whether a mirror is safe is a property of the dataset, not of the recipe:

# %% tags=["nbval-check-output"]
print("shapes may be mirrored:", eight.can_mirror)
print("digits may be mirrored:", digit_val.can_mirror)

# %% [markdown]
# ## Why the convolutional head learns faster
#
# In the convolutional head, each cell's output looks only at that cell's features (it is *local*),
# and all cells use the same weights (they are *shared*). The dense head is neither, and it also has
# a hidden layer, which the picture leaves out. To learn what matters, we add a third head that is
# local, with no hidden layer, but not shared. In the picture, lines of one style belong to one set
# of weights.

# %%
lesson.show(plots.head_wiring())

# %% [markdown]
# PyTorch has no such layer, but it can be made from one that it has. With `groups=49`, a
# convolution cuts its channels into 49 bundles, and gives each bundle its own weights. So we lay
# the features of the 49 cells end to end, as the channels of a single pixel.

# %%
from helpers.yolov1.networks import start_sensibly


class LocalHead(torch.nn.Module):
    """A 1 x 1 convolution with its own weights at each of the 49 cells."""

    def __init__(self, channels, grid):
        super().__init__()
        per_cell = torch.nn.Conv2d(49 * channels, 49 * grid.depth, kernel_size=1, groups=49)
        self.predict = start_sensibly(per_cell, grid)

    def forward(self, features):
        cell_by_cell = features.permute(0, 2, 3, 1).reshape(len(features), -1, 1, 1)
        return self.predict(cell_by_cell).reshape(len(features), 7, 7, -1)


# %% [markdown]
# All three get the same backbone, and the same start from `start_sensibly`.


# %%
def with_head(kind):
    torch.manual_seed(seed)
    detector = YOLOv1(DetectorSpec(SHAPE_NAMES, width=0.5))  # 64 channels reach the head
    if kind == "dense":
        detector.head = DenseHead(64 * 7 * 7, hidden=512, dropout=0, grid=detector.grid)
    elif kind == "local":
        detector.head = LocalHead(64, detector.grid)
    return detector


# %% [markdown]
# They also get the same scenes and the same number of steps. A learning rate that suits one head
# may not suit another, so each gets its best of several. (The dense head's first layer has 3,136
# inputs, so notebook 04's `pace` gives it 1,024 / 3,136 of that rate.)

# %%
train, few = shape_scenes(lesson.pick(64, 1600), "train"), val[:200]
epochs, rates = lesson.pick(smoke=(2, [3e-3]), laptop=(6, [3e-4, 1e-3, 3e-3, 1e-2]))
lines, best_rates = {}, {}
for kind in ("convolutional", "local", "dense"):
    runs = {lr: lesson.fit(DetectionTask(with_head(kind), train, few), epochs, lr) for lr in rates}
    best_rates[kind], history = max(runs.items(), key=lambda run: run[1][-1]["map50"])
    label = f"{kind}: {count(with_head(kind).head):,} weights, rate {best_rates[kind]}"
    lines[label] = [row["step"] for row in history], [row["map50"] for row in history]
    lesson.report(**{f"{kind}_head_map50": history[-1]["map50"]})
lesson.show(plots.curves(lines, "step", "validation mAP@0.5"))

# %% [markdown]
# The head with by far the fewest weights gets there first. Going local, which also does away with
# the hidden layer, closes most of the gap: the dense head has to discover for itself which features
# belong to which cell. Sharing makes the start faster still, and a second experiment shows how.
# Train only on scenes whose objects all have their centres in the left four columns. Then test
# everywhere, and count the objects found in each cell.

# %%
pool, everywhere = shape_scenes(lesson.pick(200, 4500)), shape_scenes(lesson.pick(50, 1000), "val")
grid = shapes.detector.grid
on_the_right = grid.locate(pool.truth.boxes)[0][:, 0] >= 4
left_only = pool[~torch.isin(torch.arange(len(pool)), pool.truth.image_ids[on_the_right])]


def objects_per_cell(table):
    columns, rows = grid.locate(table.boxes)[0].T
    return (rows * 7 + columns).bincount(minlength=49).view(7, 7)


# %% [markdown]
# Each head trains at its best rate. An object counts as found if a box of the same image and class
# (the same `groups()` number) overlaps it with an IoU of at least 0.5.

# %%
maps, truth = {}, everywhere.truth
for kind, lr in best_rates.items():
    detector = with_head(kind)
    lesson.fit(DetectionTask(detector, left_only, few), epochs, lr)
    found = detect(detector, everywhere.images, conf_threshold=0.1)
    same_group = truth.groups()[:, None] == found.groups()
    is_found = (same_group & (pairwise_iou(truth.boxes, found.boxes) >= 0.5)).any(dim=1)
    maps[kind] = objects_per_cell(truth[is_found]) / objects_per_cell(truth)
lesson.show(plots.cell_maps(maps, "share of objects found", divide_after=3))

# %% [markdown]
# The convolutional head finds objects in cells where it has never seen one, because **what it
# learns in one cell, it has learned in all 49**. The other two must be taught every cell
# separately. (Their few finds in column 4 are objects near enough for column 3 to box. The last
# column is harder for the convolutional head too, probably because no training object lay against
# that border.) The dense head does have one advantage, a view of the whole image from every cell,
# but a deep enough backbone gives nearly that anyway. YOLOv2 dropped the dense layers, and they
# never came back.
#
# ## The paper's network
#
# With `profile = "full"`, meant for a GPU, the next cell trains the paper's layers, all 24
# convolutions and the dense head, at 448 pixels on PASCAL VOC 2007 and 2012, or on the folder that
# you name as `photos`. The epochs, the batch size and the confidence target are the paper's; unlike
# the paper, it uses batch norm, AdamW and no pretraining. That takes hours, so set `keep`: after a
# disconnect, "Run all" then goes on from the last finished epoch.

# %%
from helpers.training.recipes import FULL_RECIPES

print(FULL_RECIPES["yolov1"])
if lesson.profile == "full":
    data = {"root": photos, "voc_year": None if photos else "2007+2012"}
    paper_run = lesson.train("paper", arch="yolov1", **FULL_RECIPES["yolov1"], **data)
    lesson.report(paper_val_map50=paper_run.metrics["map50"])

# %% [markdown]
# ## Exercises
#
# **1.** Mirror a box `(x1, y1, x2, y2)` left to right in an image of the given width. The result
# must be a valid box.


# %%
def mirror_box(box, width): ...


lesson.check(mirror_box)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def mirror_box(box, width):
#     x1, y1, x2, y2 = box
#     return width - x2, y1, width - x1, y2
# ```
# </details>
#
# **2.** Count the weights of a dense head, biases included. It reads a map of `channels` ×
# `grid_size` × `grid_size`, has `hidden` units, and gives `depth` numbers per cell. What would
# doubling the grid size do to it, and to a convolutional head?


# %%
def dense_head_size(channels, grid_size, hidden, depth): ...


lesson.check(dense_head_size)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def dense_head_size(channels, grid_size, hidden, depth):
#     cells = grid_size**2
#     return (channels * cells + 1) * hidden + (hidden + 1) * cells * depth
# ```
#
# Doubling the grid size makes it nearly four times as large. A convolutional head does not change.
# </details>
#
# **3.** A convolutional head can only box what its cell can see. That patch of the image is the
# cell's *receptive field*. Given the layers as a list of `(kernel, stride)`, first layer first,
# return its width in pixels. Two layers of `(3, 1)` see 5 pixels, and the picture shows that
# `[(3, 2), (3, 1)]` see 7. Hint: keep track of how many pixels apart two neighbours in the current
# map are. Then try it on `fast`: `[(4, 4), (3, 2), (3, 1), (3, 2), (3, 1), (3, 1)]`.

# %%
lesson.show(plots.receptive_field([(3, 2), (3, 1)]))


# %%
def receptive_field(layers): ...


lesson.check(receptive_field)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def receptive_field(layers):
#     field, jump = 1, 1
#     for kernel, stride in layers:
#         field += (kernel - 1) * jump
#         jump *= stride
#     return field
# ```
#
# For `fast` it is 108 pixels: nearly the width of these scenes, but too little for a large object
# in a large photo.
# </details>
#
# ## What is left open
#
# One coarse grid loses objects that share a cell, and a single feature map has to serve objects of
# every size. The later YOLOs keep the single pass and the convolutional head, and predict on
# several finer grids at once. [Notebook 09](09_yolo11_blocks.ipynb) builds one.

# %%
lesson.finish()
