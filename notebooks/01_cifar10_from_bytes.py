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
# # 01 · CIFAR-10 from bytes
#
# In notebook 00 the images arrived ready to use. Real ones arrive as a file, and a file is one long
# row of bytes. **How does a row of bytes become a picture, and how do you know that you have read
# it right?**
#
# We read CIFAR-10 (Krizhevsky, Nair and Hinton, 2009), 60,000 tiny photos in ten classes, with no
# image library. The notebook runs in a few seconds, after a download of 170 MB the first time.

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

from helpers import plots
from helpers.lesson import Choice, Lesson, Slider

# %% tags=["parameters"]
profile = None  # "smoke" (a quick check), "laptop" or "full"; None reads VISION_PROFILE
seed = 0
root = None  # a folder that holds CIFAR-10's binary edition; None uses the data folder

# %%
lesson = Lesson("01_cifar10_from_bytes", profile, seed, needs="cifar10", root=root)

# %% [markdown]
# ## One record
#
# The dataset is six files. None has a *header*, an opening part that describes the rest: each is
# just 10,000 *records*, end to end. A record is one byte for the *label*, the number of the image's
# class, followed by the image as three *planes*, one for each colour *channel*. A plane is 32 rows
# of 32 bytes, top row first, and a byte is a brightness from 0 to 255. A byte's *offset* is its
# place in the file, counted from 0.

# %%
parts = {
    "label": "1 byte\noffset 0",
    "red plane": "1,024 bytes\noffsets 1 to 1,024",
    "green plane": "1,024 bytes\n1,025 to 2,048",
    "blue plane": "1,024 bytes\n2,049 to 3,072",
    "next record": "starts at\noffset 3,073",
}
lesson.show(plots.flow(parts))

# %% [markdown]
# If that is right, the file's size is a whole number of records.

# %% tags=["nbval-check-output"]
path = lesson.cifar10.folder / "data_batch_1.bin"
content = path.read_bytes()
print(f"{len(content):,} bytes = {len(content) / 3073:,g} records of 1 + 3 × 32 × 32 bytes")

# %% [markdown]
# Here is the start of each part of the first record, in *hexadecimal*: two digits per byte, from
# `00` for 0 to `ff` for 255. Neighbouring pixels in a photo are alike, so within a plane the
# numbers mostly drift rather than jump.

# %%
from helpers.datasets.cifar10 import CLASS_NAMES

print(f"offset     0: {content[:1].hex():<48} label: {CLASS_NAMES[content[0]]}")
for channel, name in enumerate(["red", "green", "blue"]):
    start = 1 + 1024 * channel
    print(
        f"offset {start:5}: {content[start : start + 16].hex(' ')}  {name}, the top row's left half"
    )

# %% [markdown]
# ## Finding a pixel
#
# To reach a value, skip the records before it, the label, the planes before it, and the rows before
# it:
#
# $$\text{offset} = 3073 \cdot \text{record} + 1 + 1024 \cdot \text{channel} + 32 \cdot \text{row} +
# \text{column}$$
#
# That formula and three loops are a complete image reader.


# %%
def read_with_loops(content, record):
    image = np.empty((3, 32, 32), np.uint8)
    for channel in range(3):
        for row in range(32):
            for column in range(32):
                offset = 3073 * record + 1 + 1024 * channel + 32 * row + column
                image[channel, row, column] = content[offset]
    return image


image = read_with_loops(content, record=7)
titles = ["red plane", "green plane", "blue plane", f"together: {CLASS_NAMES[content[3073 * 7]]}"]
lesson.show(plots.image_grid([*image, image], titles, columns=4))

# %% [markdown]
# ## Strides: the formula is the array
#
# NumPy works in just this way. An array is a block of flat memory, a *shape*, and one *stride* for
# each axis, which says how many bytes to skip for one step along it. So we need not copy any pixel.
# We only have to describe the bytes that are already there. Such a description is called a *view*.
#
# `parse_records` makes one in three moves. It cuts the bytes into rows of 3,073, one per record
# (`-1` lets NumPy work out how many). It takes column 0 as the labels. And it cuts the rest of each
# row into 3 × 32 × 32. `Examples` is just the pair of images and labels.

# %%
from helpers.datasets.cifar_format import parse_records, read_batch

lesson.source(parse_records)

# %% tags=["nbval-check-output"]
flat = np.frombuffer(content, np.uint8)
images, labels = parse_records(flat)
print("shape:  ", images.shape)
print("strides:", images.strides)
print("the same memory as the file's bytes:", np.shares_memory(images, flat))
assert np.array_equal(images[7], image)

# %% [markdown]
# The strides are the four factors of our formula. The last is one value, and each earlier one skips
# a whole run of the next axis: 32 × 1 for a row, and 32 × 32 for a plane. In a fresh array the
# first would be 3 × 1,024. Here it is one more, to step over the label.
#
# How much does it save to describe instead of copy?

# %%
from timeit import timeit

loop_seconds = timeit(lambda: [read_with_loops(content, n) for n in range(200)], number=1) / 200
view_seconds = timeit(lambda: parse_records(flat), number=1000) / 1000
copy_seconds = timeit(images.copy, number=5) / 5
rows = [
    ["loops (200 images timed, scaled up)", 1000 * loop_seconds * len(images)],
    ["a view, then a copy of it", 1000 * (view_seconds + copy_seconds)],
    ["a view", 1000 * view_seconds],
]
lesson.table(["reading 10,000 images", "milliseconds"], rows)

# %% [markdown]
# The view takes the same time for ten images or ten million, because it touches no pixel. Even a
# real copy is far ahead of the loops, since it runs in compiled code. The rule for the rest of the
# course is: **write the loop to understand, then let NumPy do the looping**.
#
# ## Planes or interleaved pixels
#
# CIFAR-10 and PyTorch keep each channel's plane together, as (channel, row, column). Screens, PNG
# files and most image libraries keep each pixel's three values together, as (row, column, channel).
# Here is an image of just four pixels, numbered 0 to 3, both ways:

# %%
planes = np.array([[f"{colour}{pixel}" for pixel in range(4)] for colour in "RGB"]).reshape(3, 2, 2)
interleaved = planes.transpose(1, 2, 0)
strips = {
    "planes: (channel, row, column)": planes,
    "interleaved: (row, column, channel)": interleaved,
}
lesson.show(plots.memory_strips({title: array.ravel().tolist() for title, array in strips.items()}))

# %% [markdown]
# `transpose(1, 2, 0)` converts planes to pixels. It lists the old axes in their new order (row,
# column, channel), and each takes its stride with it. No byte moves: the result is a view that
# *reads* them in the order of the second strip, and only a copy of it would lie that way. `reshape`
# gives the same shape, and the strides of interleaved pixels, but over bytes that are still planes.
# So it makes a "pixel" out of three neighbouring reds.

# %% tags=["nbval-check-output"]
transposed, reshaped = image.transpose(1, 2, 0), image.reshape(32, 32, 3)
print("planes:    ", image.shape, "strides", image.strides)
print("transposed:", transposed.shape, "strides", transposed.strides)
print("reshaped:  ", reshaped.shape, "strides", reshaped.strides)

# %% [markdown]
# The shapes agree, so no check of shapes can tell the two apart. A picture can.

# %%
both = [np.moveaxis(array, -1, 0) for array in (transposed, reshaped)]  # our plots take planes
lesson.show(plots.image_grid(both, ["transposed", "reshaped"], columns=2))

# %% [markdown]
# Three neighbours in one plane are nearly equal, except at an edge, so most false pixels are grey.
# They use up a row three times too fast, so three small copies fit side by side, and each plane
# fills a third of the height.
#
# ## Split before you look
#
# Five of the files are for training, and the sixth is the *test set*, to be used once, at the very
# end. To compare ideas along the way, we set aside a fifth of the training images as a *validation
# set*. The choice is random, so that any order in the files cannot matter, and *seeded*, so that it
# is the same random choice in every run.

# %%
from helpers.datasets.examples import Examples, random_split

lesson.source(random_split)

# %% [markdown]
# Try it on ten numbers: the same seed must give the same split, and nothing may be lost or land in
# both parts. `lesson.cifar10` holds the real images, already split in this way.

# %% tags=["nbval-check-output"]
ten = Examples(images=np.arange(10), labels=np.arange(10))  # numbers in place of pictures
first, again = (random_split(ten, val_share=0.2, seed=0) for _ in range(2))
assert first[1].labels.tolist() == again[1].labels.tolist()
assert sorted([*first[0].labels, *first[1].labels]) == list(range(10))  # each lands in one part

train, val, test = lesson.cifar10.train, lesson.cifar10.val, lesson.cifar10.test
print(f"train {len(train.labels):,}, validation {len(val.labels):,}, test {len(test.labels):,}")

# %% [markdown]
# ## Look at the data
#
# Always look before you train. Page through a few classes: the objects vary in pose, colour and
# size, and some are hard even for you.


# %%
by_class = {name: train.images[train.labels == label] for label, name in enumerate(CLASS_NAMES)}


def browse(class_name, page):
    shown = by_class[class_name][30 * page : 30 * (page + 1)]
    first_number = 30 * page
    return plots.image_rows(
        {f"from no. {first_number + n}": shown[n : n + 10] for n in (0, 10, 20)}
    )


lesson.explore(browse, class_name=Choice(CLASS_NAMES), page=Slider(0, 99, value=0))

# %% [markdown]
# *Accuracy* is the share of images that are given the right class. The classes are about equally
# common, so guessing scores 10%, and accuracy is a fair measure. Averaging all the images of a
# class leaves mostly its background: sky for aeroplanes, and greenery for deer.

# %%
counts = {"train": np.bincount(train.labels), "validation": np.bincount(val.labels)}
lesson.table(["", *CLASS_NAMES], [[name, *row] for name, row in counts.items()])
means = np.stack([pictures.mean(axis=0) for pictures in by_class.values()])
lesson.show(plots.image_grid(means.astype(np.uint8), CLASS_NAMES))

# %% [markdown]
# Those blurs already make a classifier: give each image the class whose mean is nearest. It has no
# training to speak of, and anything cleverer has to beat it.
#
# Lay an image out as one row $x$ of 3,072 numbers, and a mean as another, $m$. Their squared
# distance is the sum of the squared differences. Multiply out the square:
#
# $$\sum_i (x_i - m_i)^2 = \sum_i x_i^2 - 2 \sum_i x_i m_i + \sum_i m_i^2$$
#
# The first sum is the same for every class, so it cannot change which is nearest, and we drop it.
# The second, for every image and every mean at once, is the *matrix product* `rows @ centres.T`:
# each entry multiplies a row of the first by a column of the second, value by value, and adds up.
# `.T`, the *transpose*, turns each mean from a row into a column. Here are two images and two
# means, of three values each. The marked entry is 1 × 2 + 2 × 1 + 0 × 3.

# %%
two_rows, two_centres = np.array([[1, 2, 0], [3, 0, 1]]), np.array([[2, 1, 3], [0, 4, 1]])
tables = {"rows": two_rows, "centres.T": two_centres.T, "product": two_rows @ two_centres.T}
marked = {"rows": [(0, 0, 3, 1)], "centres.T": [(0, 0, 1, 3)], "product": [(0, 0, 1, 1)]}
lesson.show(plots.number_grids(tables, marked))

# %% [markdown]
# With that, the classifier is three lines.


# %%
def nearest_mean_accuracy(images, labels):
    rows, centres = images.reshape(len(images), -1).astype(np.float32), means.reshape(10, -1)
    distances = (centres**2).sum(axis=1) - 2 * rows @ centres.T  # |row − centre|², less |row|²
    return float(np.mean(distances.argmin(axis=1) == labels))


lesson.report(nearest_mean_accuracy=nearest_mean_accuracy(*val))

# %% [markdown]
# ## Bug clinic: two ways to misread a file
#
# **Red and blue exchanged.** The image library OpenCV keeps pixels in the order blue, green, red.
# Copy CIFAR-10's planes into such an image in the order that they come, and every picture still
# looks like a picture.

# %%
swapped = val.images[:, ::-1]  # the bug
lesson.show(plots.image_rows({"right": val.images[:10], "red ↔ blue": swapped[:10]}))
lesson.report(swapped_accuracy=nearest_mean_accuracy(swapped, val.labels))

# %% [markdown]
# A model that sees swapped images in training and in use does not care. The damage comes, as here,
# when only one side is swapped.
#
# **The check that catches it:** compare a statistic with one that somebody else has published. The
# channel means of CIFAR-10's 50,000 training images are well known, and blue is the darkest. To get
# ours, put the two parts together again, average over every axis but the channel's, and divide by
# 255. (Without a network, the notebook runs on a generated *stand-in*, for which the check is
# skipped.)

# %%
published = [0.4914, 0.4822, 0.4465]
ours = np.concatenate([train.images, val.images]).mean(axis=(0, 2, 3)) / 255
rows = {"published": published, "our reader": ours, "red ↔ blue": ours[::-1]}
lesson.table(
    ["", "red", "green", "blue"], [[name, *(f"{v:.4f}" for v in row)] for name, row in rows.items()]
)
assert lesson.data == "stand-in" or np.allclose(ours, published, atol=1e-4)

# %% [markdown]
# **A read that nobody checks.** A download breaks off. The program sets aside a *buffer* of zeros,
# asks for a whole file to fill it, gets less, and does not look at how much it got. The rest stays
# zero, which is a valid record: a black image with the label 0, an aeroplane. Here are the records
# around the break. The one that it cuts through keeps only most of its red plane.

# %%
import io

buffer = np.zeros(10_000 * 3073, np.uint8)
io.BytesIO(content[:20_000_000]).readinto(buffer)  # the bug: this returns a count, and we ignore it
damaged = parse_records(buffer)
lesson.show(
    plots.image_grid(damaged.images[6504:6514], [CLASS_NAMES[n] for n in damaged.labels[6504:6514]])
)
lesson.report(black_aeroplanes=int(np.sum(~damaged.images.any(axis=(1, 2, 3)))))

# %% [markdown]
# **The check that catches it:** a file with no header can still be held to its size, and to the
# range of its labels. The course's reader does both. `require` stops with its message unless the
# condition holds, and `_refuse_other_kinds` names the files that people most often fetch by
# mistake.

# %%
lesson.source(read_batch)

# %% [markdown]
# Give it the same cut-off file:

# %% tags=["nbval-check-output"]
from pathlib import Path
from tempfile import TemporaryDirectory

from helpers.errors import VisionError

with TemporaryDirectory() as folder:
    short = Path(folder, "data_batch_1.bin")
    short.write_bytes(content[:20_000_000])
    try:
        read_batch(short)
    except VisionError as error:
        print(str(error).replace(str(short), short.name))

# %% [markdown]
# ## Exercises
#
# **1.** Without looking back, return the offset in a CIFAR-10 file of one value of one image. All
# four arguments count from 0.


# %%
def byte_offset(record, channel, row, column): ...


lesson.check(byte_offset)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def byte_offset(record, channel, row, column):
#     return 3073 * record + 1 + 1024 * channel + 32 * row + column
# ```
# </details>
#
# **2.** Return the strides, in bytes, of a fresh array of this `shape` whose values take
# `item_size` bytes each. Give one stride per axis, in the order of the axes. As in our images,
# values along the last axis lie side by side. Use plain Python.


# %%
def strides_of(shape, item_size): ...


lesson.check(strides_of)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# import math
#
#
# def strides_of(shape, item_size):
#     return [item_size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
# ```
# </details>
#
# **3.** Turn an array of planes (3, height, width) into interleaved pixels (height, width, 3). The
# image need not be square.


# %%
def interleave(planes): ...


lesson.check(interleave)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def interleave(planes):
#     return planes.transpose(1, 2, 0)
# ```
# </details>
#
# ## What is left open
#
# One mean image per class is a crude template, and nothing adjusted it when it was wrong.
# [Notebook 02](02_mlp_from_scratch.ipynb) builds a network that learns from its mistakes.

# %%
lesson.finish()
