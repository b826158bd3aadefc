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
# # 13 · Your own dataset
#
# Notebook 12 showed how easily a score lies. A folder of real photos promises neither that its
# labels are right nor that its test images are new. **How do you get from such a folder to a
# detector whose score you can believe?**
#
# You will audit a dataset, test the pipeline on four photos, train, study the errors, fine-tune,
# and predict. Set `root` below to your own YOLO, VOC or COCO folder, which is only ever read.
# Without one, the notebook downloads BCCD (8 MB): 364 microscope photos of red (RBC) and white
# (WBC) blood cells and platelets, from
# [Shenggan/BCCD_Dataset](https://github.com/Shenggan/BCCD_Dataset), under the MIT licence. On
# those it runs in two to three minutes on two recent CPU cores, or twice that on older ones, and
# the remarks below are about them.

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
root = None  # your dataset's folder; None uses BCCD
flip = None  # True if a mirror image keeps its labels (not signs or text); None: only for BCCD
reading = {}  # flags for reading it, such as {"classes": ["cat", "dog"]} or {"backgrounds": True}
image_size = None  # a multiple of 32; raise it for small objects
skip_bad = False  # True goes on without the images that have a problem
weights = None  # a checkpoint to fine-tune from, such as yolo11n.pt; None pretrains one here
keep = None  # a lasting folder for checkpoints, such as "/content/drive/MyDrive/vision" on Colab

# %%
lesson = Lesson("13_your_own_dataset", profile, seed, needs="photos", root=root, keep=keep)
can_flip = root is None if flip is None else flip

# %% [markdown]
# ## Three ways to write one box
#
# Labelling tools export one of three formats, which notebook 05 drew. Here is one box, from (20,
# 10) to (60, 50) in an image of 200 × 100, in each of them.
#
# | format | file | the box | what the numbers are |
# |---|---|---|---|
# | YOLO | a `.txt` per image | `0 0.2 0.3 0.2 0.4` | class, centre and size, as shares of the image |
# | VOC | an `.xml` per image | `21, 11, 60, 50` | first and last pixel, counted from 1 |
# | COCO | one `.json` | `[20, 10, 40, 40]` | top-left corner and size, in pixels |
#
# All are four numbers, so nothing crashes when one is taken for another. The course's reader
# accepts whatever has only one meaning, and refuses to guess at the rest. Here it reads four YOLO
# rows, and we turn each back into corners in pixels.

# %% tags=["nbval-check-output"]
from helpers.datasets.exports.yolo_rows import parse_row

rows = ["0 0.2 0.3 0.2 0.4", "0.0;0,2;0,3;0,2;0,4", "0 0.1 0.1 0.3 0.1 0.2 0.5", "0 20 10 60 50"]
for row in rows:
    try:
        box = parse_row(row, line=1, num_classes=3)
        corners = [round(n) for n in (200 * box.x1, 100 * box.y1, 200 * box.x2, 100 * box.y2)]
        print(f"{row:<27}", corners)
    except ValueError as error:
        print(f"{row:<27}", error)

# %% [markdown]
# The second row comes from a spreadsheet with decimal commas. The third lists the x and y of a
# triangle's corners, and gets the box around them. The last is in pixels, and could be two corners,
# or a corner and a size.
#
# ## Audit first
#
# `vision audit ROOT` finds the format, opens every image, and checks every label. It lists each
# problem with its file and line. It also writes a page, `audit.html`, into this notebook's folder
# in `runs/`.

# %%
audit = api.audit(lesson.root, json=lesson.folder / "audit.json", **reading)
findings, photos = audit.findings, audit.findings.photos
print(audit)
assert len(photos.truth), "No labels could be read. The lines above say why."

# %%
counts = {split or "no split": findings.boxes_per_class(split) for split in findings.splits}
lesson.show(plots.class_balance(photos.export.class_names, counts))
lesson.show(plots.box_sizes(findings.box_sizes()))

# %% [markdown]
# The first chart says which figures will be shaky. mAP gives every class the same weight, so a
# class with few validation boxes moves it as much as a common one.
#
# The second says how large the network's input must be. An object needs about 8 pixels, one cell of
# YOLO11's finest grid. If many boxes are 4% of the image, that takes 8 / 0.04 = 200 pixels, so set
# `image_size` to 224, the next multiple of 32, or more.
#
# ### Leaks
#
# A held-out image *leaks* if the model has as good as seen it. The audit looks for three kinds: the
# same file, the same picture after a change, and frames of one recording. The second is the hard
# one. Every image is shrunk to 32 × 32 and made grey. A quick look at 8 × 8 picks its few nearest
# rivals, and each such pair goes through three steps:
#
# - Give the first the grey levels of the second, darkest to darkest. That undoes a change of
#   brightness.
# - Keep only the `detail`: each pixel less the mean of its neighbours. Otherwise any two photos
#   with sky above and road below would look alike.
# - Ask that the details agree as a whole, and in every small patch. The whole is judged by their
#   *cosine similarity*: the dot product, divided by both lengths. It is 1 if one is a positive
#   multiple of the other, and near 0 if they are unrelated. A copy needs 0.92.
#
# Here are the steps for a darker copy of the first photo, and for another photo.

# %%
from helpers.datasets.duplicates import becomes, detail, retoned

original = photos.thumbnails[:1]
others = {"darker copy": (255 * (original / 255) ** 3).byte(), "another": photos.thumbnails[-1:]}
strips = {"first photo": [original, original, detail(original.float(), 5)]}
for name, other in others.items():
    toned = retoned(other, original)
    details = detail(toned.float(), 5), strips["first photo"][2]
    similarity = torch.cosine_similarity(*(each.flatten() for each in details), dim=0)
    strips[f"{name}: {similarity:.2f}"] = [other, toned, details[0]]

# %%
tiles = [tile for a, b, c in strips.values() for tile in (a, b, (128 + 4 * c).clamp(0, 255).byte())]
titles = [title for name in strips for title in (name, "retoned", "detail")]
lesson.show(plots.image_grid(torch.cat(tiles).numpy(), titles, columns=3))
lesson.source(becomes)

# %% [markdown]
# Here is what the audit found, if anything: each held-out image beside its match.

# %%
from helpers.datasets.letterbox import scaled
from helpers.datasets.photos import open_upright

pairs = [index for leak in findings.leaks[:2] for index in (leak.image, leak.matches[0])]
if pairs:
    pictures = [
        scaled(open_upright(photos.paths[i])[0], (256, 256)).transpose(2, 0, 1) for i in pairs
    ]
    titles = [f"{photos.splits[i]}\n{photos.paths[i].name[:24]}" for i in pairs]
    lesson.show(plots.image_grid(pictures, titles, columns=len(pairs)))

# %% [markdown]
# Even BCCD has one: the same spot of a slide, photographed twice. Training leaves such images out
# of its scores. Frames of a recording may look quite different, so they are known by their names. A
# name counts if its last number follows a word for a film, such as `mp4`, `video` or `frame`, or
# follows two other numbers. What comes before it then names the recording. A camera's plain counter
# does not count:

# %% tags=["nbval-check-output"]
from helpers.datasets.recordings import find_recordings

names = ["door_mp4-0012.jpg", "door_mp4-0480.jpg", "00014_00003_00027.png", "IMG_0042.jpg"]
for name, recording in zip(names, find_recordings(names), strict=True):
    print(f"{name:<24}{recording}")

# %% [markdown]
# If your photos belong together in another way, by patient, field or day, say so with a pattern:
# `reading = {"group_by": r"patient\d+"}`.
#
# ## Memorise four photos
#
# As in notebook 08, first ask for something trivial: learn four photos by heart. A photo reaches
# the network in a *letterbox*: scaled to fit with its proportions kept, and padded. First look at
# the labels alone. If they do not sit on their objects, stop. A network can memorise wrong boxes
# too, so no score will tell you that.

# %%
from helpers.inference.detect import detect

data = reading | {"skip_bad": skip_bad, "image_size": image_size or lesson.pick(64, 224, 640)}
memorised = lesson.train("overfit", quiet=True, overfit=4, epochs=lesson.pick(1, None), **data)
four = memorised.data.train
lesson.show(plots.gallery(four, columns=2))

# %% [markdown]
# The network's boxes should now cover the labels.

# %%
lesson.show(plots.gallery(four, detect(memorised.detector, four.images)))
lesson.report(overfit_map50=memorised.metrics["map50"])

# %% [markdown]
# ## Train
#
# This is `vision train --root ROOT`, with a smaller input and fewer epochs to save you time. If the
# dataset has no validation split, a fifth is held out, with copies and recordings kept together.

# %%
effort = lesson.pick(smoke={"epochs": 1}, laptop={"epochs": 16}, full={"epochs": 100})
run = lesson.train("detector", flip=can_flip, **data, **effort)
lesson.report(val_map50=run.metrics["map50"])

# %% [markdown]
# ## Where it goes wrong
#
# Study errors on the validation photos, and keep the test photos for the end. `vision evaluate`
# writes all of the following figures.

# %%
from helpers.inference.detect import detect_in
from helpers.metrics.mistakes import find_mistakes
from helpers.metrics.voc import class_curves

val = run.data.val.images
found = detect_in(run.detector, val, conf_threshold=0.001)
mistakes = find_mistakes(found, val.truth, len(val.class_names))
lesson.show(plots.curve_grid(class_curves(found, val.truth, len(val.class_names)), val.class_names))

# %% [markdown]
# A small validation set gives a rough score. Notebook 12's bootstrap says how rough, and a test set
# of about this size is no surer.

# %%
import numpy as np

from helpers.metrics.bootstrap import Marks, bootstrap, redraws

marks, draws = Marks(found, val.truth, len(val.class_names)), redraws(range(len(val)), 300, seed)
print("validation mAP@0.5:", bootstrap(marks.map, np.ones(len(val), int), draws), lesson.mark)

# %% [markdown]
# A curve covers all thresholds, but a program needs one. A common choice is the one with the best
# $F_1 = 2PR / (P + R)$, which is high only if precision $P$ and recall $R$ both are. Move the
# threshold away from it, and trade false alarms for misses. The title counts all validation photos,
# and the picture shows the first.

# %%
from helpers.metrics.voc import match

is_hit, is_ignored = map(torch.from_numpy, match(found, val.truth))
first, to_find = val.images[0], int(val.truth.counted.sum())


def at_threshold(threshold):
    kept = found.scores >= threshold
    hits, judged = int(is_hit[kept].sum()), int((kept & ~is_ignored).sum())
    title = f"precision {hits / max(judged, 1):.2f}, recall {hits / to_find:.2f}"
    panels = {"labels": val.truth.in_image(0), title: found[kept].in_image(0)}
    return plots.side_by_side(first, panels, legend=val.class_names)


best = round(mistakes.best_f1.threshold, 2)
lesson.explore(at_threshold, threshold=Slider(0.02, 0.98, min(max(best, 0.02), 0.98), step=0.01))

# %% [markdown]
# At the threshold with the best $F_1$, the *confusion matrix* counts what became of every object.
# Its last column holds the misses, and its last row the false alarms, which match no label. Then
# come the most confident false alarms, close up.

# %%
lesson.show(plots.detection_confusion(mistakes, val.class_names))
lesson.show(plots.false_alarms(val, mistakes))

# %% [markdown]
# The classes are hardly ever confused. Red cells have the most errors, because they are the most
# common, but by the share of its row, the small platelets are missed most. The close-ups show that
# many false alarms *are* cells, which nobody labelled. That part of the score is the labels'
# fault, not the model's. On your own data too, the most confident false alarms are the quickest
# way to find missing labels. Next, each class's largest misses:

# %%
lesson.show(plots.misses(val, mistakes))

# %% [markdown]
# Look for what they share, since that tells you which photos to add. Here, most of the red cells
# touch or overlap their neighbours. The platelets are plain to see, but they are rare, and at this
# input size only a dozen pixels wide.
#
# ## Fine-tuning
#
# Labels are expensive. With few of them, it pays to start from a network that has already learned
# to find *something*, since edges, blobs and the drawing of boxes carry over. This is *transfer
# learning*, and training on from such a start is *fine-tuning*. `--weights` copies every layer that
# fits, and starts anew only those that belong to the old classes.
#
# People usually start from weights trained on COCO (notebook 09 says how to get them, and under
# what licence). To need no download, we *pretrain* a network on the course's shapes. It has never
# seen a blood cell.

# %%
brief = lesson.pick(smoke={"train_size": 32, "val_size": 8, "epochs": 1}, laptop={"epochs": 2})
on_shapes = {"dataset": "shapes", "arch": "yolo11n"} | brief
pretrained = weights or lesson.train("pretrained", quiet=True, **on_shapes).best

# %% [markdown]
# Now suppose that only 16 photos were labelled. Both runs get those, and the same number of steps.

# %%
few = {"train_size": min(16, len(run.data.train)), "val_size": min(24, len(val)), "flip": can_flip}
few |= {"epochs": lesson.pick(1, 20), "batch_size": 4}
starts = {"from scratch": None, "fine-tuned": pretrained}
runs = {
    name: lesson.train(name, quiet=True, weights=w, **data, **few) for name, w in starts.items()
}
lines = {
    name: ([row["step"] for row in each.history], [row["map50"] for row in each.history])
    for name, each in runs.items()
}
lesson.show(plots.curves(lines, "step", "validation mAP@0.5"))
lesson.report(scratch_map50=runs["from scratch"].metrics["map50"])
lesson.report(fine_tuned_map50=runs["fine-tuned"].metrics["map50"])

# %% [markdown]
# Even shapes give a head start. This is one short run of each, scored on 24 photos, so the curves
# jump about. Neither has finished learning, so they show who learns sooner, not who ends higher.
# Expect the lead to shrink with more photos and steps.
#
# ## Bug clinic: augment, then split
#
# Many tools offer to enlarge a dataset with altered copies of each photo. If the split is made
# after that, a photo trains while its copy validates. We build such a folder: the four memorised
# photos to train on, and for validation a darker copy of each, beside four photos that are really
# new. First find their files. A *hash* is a number worked out from a file's bytes, and the course
# knows each photo by it.

# %%
index_of = {file_hash: index for index, file_hash in enumerate(photos.hashes.tolist())}
with_objects = val[val.truth.image_ids.unique()]
seen = [index_of[file_hash] for file_hash in four.hashes[:4].tolist()]
new = [index_of[file_hash] for file_hash in with_objects.hashes[:4].tolist()]

# %% [markdown]
# Then write each photo and its labels into `train` or `val`.

# %%
import shutil

from PIL import ImageEnhance

from helpers.api.label_files import write_labels, write_names

leaky = lesson.folder / "leaky"
shutil.rmtree(leaky, ignore_errors=True)
for part, indices, brightness in [("train", seen, 1), ("val", seen, 0.95), ("val", new, 1)]:
    for index in indices:
        (image, size), stem = open_upright(photos.paths[index]), leaky / part / f"{part}{index}"
        write_labels(stem.with_suffix(".txt"), photos.truth.in_image(index), size)
        if part == "train":  # the very file, by which the checkpoint knows it
            shutil.copy(photos.paths[index], stem.with_suffix(photos.paths[index].suffix))
        else:
            ImageEnhance.Brightness(image).enhance(brightness).save(stem.with_suffix(".png"))
write_names(leaky, val.class_names)

# %% [markdown]
# Score the memorising model on all eight validation photos, and then on the new ones alone.

# %%
report = api.evaluate(checkpoint=memorised.best, root=leaky, group_by="off", no_plots=True)
scores = {"as given": report["as_given"]["map50"], "without the leaks": report["map50"]}
lesson.show(plots.bars({"mAP": scores}, "validation photos", "mAP@0.5 of the memorising model"))

# %% [markdown]
# The copies make a model that knows four photos look useful. Yet no two of these files are equal,
# so comparing names or hashes would find nothing.
#
# **The check that catches it** is the audit, and `train` and `evaluate` run it by themselves: the
# figure that they report is the second bar. The cure is to split first and augment afterwards, as
# training does. `vision audit ROOT --write-split FOLDER` repairs a split that already leaks.

# %%
print(api.audit(leaky, json=lesson.folder / "leaky.json"))

# %% [markdown]
# ## The test, and new photos
#
# All choices are made, so now the test photos may be scored, once.

# %%
try:
    test = api.evaluate(checkpoint=run.best, split="test", no_plots=True)
    lesson.report(test_map50=test["map50"])
except api.VisionError as error:  # your dataset may have no test split
    print(error)

# %% [markdown]
# `vision predict` draws on files, folders, a video or a webcam. With `--save-labels` it also writes
# its boxes as YOLO labels, and correcting those is much quicker than labelling from nothing. In a
# program, keep a `Predictor`. Its boxes are in the photo's own pixels.

# %%
predictor, path = api.Predictor(run.best), photos.paths[new[-1]]
boxes = predictor(path, conf_threshold=mistakes.best_f1.threshold)
print(boxes[:3])
pixels = torch.from_numpy(np.array(open_upright(path)[0])).permute(2, 0, 1)
compared = {"labels": photos.truth.in_image(new[-1]), "found": boxes}
lesson.show(plots.side_by_side(pixels, compared, legend=val.class_names))

# %% [markdown]
# ## Exercises
#
# **1.** Turn a box `(x1, y1, x2, y2)` in pixels into the four numbers that follow the class in a
# YOLO row. `width` and `height` are the image's.


# %%
def to_yolo_row(box, width, height): ...


lesson.check(to_yolo_row)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def to_yolo_row(box, width, height):
#     x1, y1, x2, y2 = box
#     return (x1 + x2) / 2 / width, (y1 + y2) / 2 / height, (x2 - x1) / width, (y2 - y1) / height
# ```
# </details>
#
# **2.** A photo is shrunk or enlarged, keeping its proportions, until it just fits a square of
# `side` pixels, and is centred in it. Where does a box end up? Return its `(x1, y1, x2, y2)`, without
# rounding. The next cell shows what `helpers` makes of one case.

# %% tags=["nbval-check-output"]
from helpers.boxes import Detections
from helpers.datasets.letterbox import Letterbox

print(Letterbox([(640, 480)], side=320).to_canvas(Detections([[0, 0, 320, 240]])).boxes.tolist())


# %%
def letterbox_box(box, width, height, side): ...


lesson.check(letterbox_box)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def letterbox_box(box, width, height, side):
#     scale = side / max(width, height)
#     left, top = (side - scale * width) / 2, (side - scale * height) / 2
#     return [scale * value + shift for value, shift in zip(box, [left, top, left, top])]
# ```
# </details>
#
# **3.** Two lists, for training and for validation, give each image's recording, or `None` for a
# lone photo. Count the validation images whose recording also has a training image.


# %%
def count_leaks(train_groups, val_groups): ...


lesson.check(count_leaks)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def count_leaks(train_groups, val_groups):
#     seen = set(train_groups) - {None}
#     return sum(group in seen for group in val_groups)
# ```
# </details>
#
# ## The same from a terminal
#
# Audit, memorise, train, study the errors, and only then test: that order is what makes a score
# worth believing. None of it needs a notebook. `export` writes the ONNX file of notebook 10.
#
# ```sh
# vision audit my-dataset
# vision train --root my-dataset --overfit 4
# vision train --root my-dataset --output-dir runs/mine
# vision evaluate --checkpoint runs/mine/best.pt
# vision export --checkpoint runs/mine/best.pt
# vision predict --checkpoint runs/mine/best.onnx --images new-photos
# ```

# %%
lesson.finish()
