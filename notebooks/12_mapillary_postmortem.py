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
# # 12 · The Mapillary post-mortem
#
# **This is a reconstruction.** In 2023, two notebooks trained YOLOv1 on 19,346 photos of road
# signs: Kaggle's "Traffic Signs Dataset (Mapillary and DFG)". They had faults, and their author did
# what few of us do, and [published the
# list](https://github.com/benisalla/yolo-object-detector/tree/main/legacy). We have neither that
# data nor those scores. So we put the listed faults into our own code, run it on generated streets,
# and measure. The faults are the author's account. The code, the training, the order of discovery
# and every score are ours.
#
# So far we have believed every score that we printed. But a score is the output of a program, and a
# faulty program prints one just as readily. **How can a score lie, and by how much?**
#
# | | the reconstruction in short |
# |---|---|
# | what happened | Our detector scored almost perfectly. On new images it earned about half of that. |
# | root cause | The validation and test lists were a part of the training list. |
# | what else | The score left out 56 of the 76 classes. Four more faults could bend it, and others spoiled pictures or crashed. |
# | why it is easy to miss | No fault that bends the score raises an error, and good news is seldom questioned. |
# | what gave it away | Scoring images that were on no list. |
# | what now prevents it | The checklist at the end: a test or an audit check for each fault. |
#
# Then comes a sequel on real photos, in which the score lies although no line of code is wrong. It
# downloads a dataset from Kaggle. All of it takes two to three minutes on two recent CPU cores,
# and about six on older ones.
#
# If you come to this chapter alone: *IoU* is the overlap of two boxes, from 0 to 1 ([notebook
# 05](05_boxes_and_nms.ipynb)). *AP* scores the detections of one class, also from 0 to 1, and *mAP*
# is its mean over the classes ([notebook 07](07_mean_average_precision.ipynb)).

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
from dataclasses import replace

import numpy as np
import torch

from helpers import api, plots
from helpers.lesson import Lesson, Slider, Switch

# %% tags=["parameters"]
profile = None  # "smoke" (a quick check), "laptop" or "full"; None reads VISION_PROFILE
seed = 0
root = None  # the real Mapillary export; found by itself on Kaggle. It wants a GPU and "full"
signs_root = None  # the sequel's dataset; None looks in data/, then on Kaggle

# %%
lesson = Lesson("12_mapillary_postmortem", profile, seed, needs="traffic-signs", root=signs_root)

# %% [markdown]
# ## The data
#
# The Kaggle dataset has a folder of `images`, a folder of labels called `txts (YOLO)`, another
# called `xmls`, and 76 names in `classes.json`. Our streets are laid out alike. If you have the
# real one, set `root` above, but the remarks below are about ours.

# %%
from helpers.datasets.mapillary import SCENE_SIDE, attached_mapillary, write_streets
from helpers.datasets.photo_set import load_photos
from helpers.datasets.source import Source

export = root or attached_mapillary()
side = lesson.pick(64, 224, 448) if export else SCENE_SIDE
export = export or write_streets(lesson.folder, count=lesson.pick(400, 3000))
photos = load_photos(Source(root=str(export)), side)
streets = photos.letterboxed()
print(streets)
lesson.report(case_data=streets.origin)
lesson.show(plots.gallery(streets[:4]))

# %%
boxes = streets.truth.class_ids.bincount(minlength=len(streets.class_names))
lesson.show(plots.per_class(boxes.numpy(), "boxes", "A long tail"))

# %% [markdown]
# A few signs are common and most are rare. We numbered them from common to rare. That is our
# choice, and it will matter.
#
# ## A score too good
#
# The list has thirteen faults. Six can touch a score, three crash, two spoil pictures, and two hide
# behind a batch of one. Each is a switch around the course's own code. `Faults()` has them all off,
# and `LEGACY` turns on the first six. We list the training, validation and test images, and train.
# We leave out augmentation, so that a short run is enough to learn the images by heart.

# %%
from math import ceil

from helpers.detector import DetectorSpec
from helpers.lesson.legacy import LEGACY, Faults, SwitchedYOLOv1
from helpers.lesson.legacy.scoring import split
from helpers.training.detection import DetectionTask

lists = split(photos, LEGACY)
spec = DetectorSpec(streets.class_names, image_size=side, grid_size=side // 16)


def train(faults, quiet):
    torch.manual_seed(seed)
    model = SwitchedYOLOv1(spec, faults)
    task = DetectionTask(model, streets[lists["train"]], streets[lists["val"][:100]])
    passes = ceil(lesson.pick(1, 10_000, 100_000) / len(task))  # to see that many images an epoch
    lesson.fit(task, lesson.pick(1, 5), lr=5e-3, passes=passes, quiet=quiet)
    return model


legacy_model = train(LEGACY, quiet=False)

# %% [markdown]
# The loss falls and the validation score climbs. On to the test. We also put aside as many *spare*
# images, which are on no list, for later. `Exam` stores what a model finds in both sets, and scores
# it under any switches. With `LEGACY`, it looks only at the test list. We call that the *claimed*
# score.

# %%
from helpers.lesson.legacy.scoring import Exam

spare = split(photos, Faults())["test"]
size = min(len(spare), len(lists["test"]), 1000)
listed, new = streets[lists["test"][:size]], streets[spare[:size]]
both = streets[torch.cat([lists["test"][:size], spare[:size]])]
lesson.report(claimed_map=Exam(both, {True: legacy_model}).map(LEGACY))

# %% [markdown]
# This is the moment to be suspicious. Most of these classes have a few dozen examples, and the
# network is tiny and barely trained. Nothing that hard is that easy.
#
# ## Pictures that look wrong
#
# The first crack shows in the pictures. Here are some test images, drawn with one more of the
# listed faults.

# %%
from helpers.inference.detect import detect
from helpers.lesson.legacy import handling

found = detect(legacy_model, listed[:4].images, conf_threshold=0.5)
lesson.show(plots.gallery(listed[:4], handling.to_draw(found, Faults(centre_as_corner=True))))

# %% [markdown]
# Every box hangs below and to the right of its sign, by half its size. A network's errors vary, so
# when an error is always the same, suspect the code. YOLO gives a box's *centre* and size, and the
# drawing took the centre for the top-left corner. How good would such a box be?

# %% tags=["nbval-check-output"]
from helpers.boxes import Detections, iou

sign = Detections([[40, 40, 60, 60]])
misplaced = handling.to_draw(sign, Faults(centre_as_corner=True)).boxes
print("drawn at", misplaced[0].tolist(), f"with an IoU of {float(iou(sign.boxes, misplaced)):.3f}")

# %% [markdown]
# Boxes that bad could never score so well, so the scorer must see other boxes than we do. It does:
# this fault changes pictures, not mAP. Its real harm is that it makes *all* pictures look bad, and
# so hides the model's own mistakes. Repair it, and compare test images (first row) with spare ones
# (second row). The true names stand above each picture.

# %%
for images in (listed[:4], new[:4]):
    ids = [images.truth.in_image(index).class_ids for index in range(len(images))]
    true_names = [", ".join(streets.class_names[i] for i in each) for each in ids]
    detected = detect(legacy_model, images.images, conf_threshold=0.5)
    lesson.show(plots.gallery(images, detected, titles=true_names))

# %% [markdown]
# The boxes are good in both rows, so any mistakes lie in the *names*. Are there more in the
# second? Four pictures cannot say, so score both sets in full, with the course's ordinary scorer.
# (The model still decodes its output in its own way.)

# %%
from helpers.training.detection import detect_and_score

for name, images in {"the test list": listed, "spare images": new}.items():
    _, score, _ = detect_and_score(legacy_model, images)
    print(f"mAP@0.5 on {name}: {score.map50:.3f}")

# %% [markdown]
# That leaves two things to explain. The test list scores less than was claimed, so the two scorers
# differ. And it scores far more than the spare images. Both sets come from one source, so to a
# model that has seen neither, they should be equally hard. We take the larger gap first.
#
# ## The three lists, compared
#
# The original notebooks kept their splits in three CSV files, and so do we. Do they share any rows?

# %%
csv_rows = {}
for name, indices in lists.items():
    file = lesson.folder / f"{name}.csv"
    file.write_text("".join(f"{photos.names[i]}\n" for i in indices), "utf-8")
    csv_rows[file.name] = set(file.read_text("utf-8").splitlines())
shared = [[a, *(len(csv_rows[a] & csv_rows[b]) for b in csv_rows)] for a in csv_rows]
lesson.table(["rows in common", *csv_rows], shared)

# %% [markdown]
# Every test image is a training image, and the validation file is the test file again. This is a
# *leak*: the test asks what the model remembers, not what it has learned. The account says that
# both files were the first 20% of the training file. Here is our version of such a slip, tried on
# ten rows and then drawn for all. It takes its 20% of the whole list. That list is the course's own
# split laid end to end, training images first, so that one model can sit both tests. That split
# deals class by class, so its training part is not exactly 70%.

# %% tags=["nbval-check-output"]
from helpers.lesson.legacy.scoring import cut_lists

lesson.source(cut_lists)
print({name: rows.tolist() for name, rows in cut_lists(torch.arange(10)).items()})

# %%
ranges = {name: rows.tolist() for name, rows in cut_lists(torch.arange(len(photos))).items()}
lesson.show(plots.list_ranges(ranges, total=len(photos)))

# %% [markdown]
# Each range starts where the last one *starts*, not where it ends, and a size stands where an end
# should. Each file has a likely length and the right kind of rows, so it passes a glance. Nor could
# the validation curve warn us: *overfitting*, learning the images by heart, raises a score on those
# images.
#
# ## Five more faults
#
# One fault found is no reason to stop, and the smaller gap is still unexplained. Three faults are
# in the scorer:
#
# - **Twenty classes.** The mAP function kept its default of 20 classes. The other 56 never counted.
# - **`drop_last`.** PyTorch's `DataLoader` cuts a dataset into batches, and this option throws away
#   a last one that is not full. In training that is harmless. In a test, it skips images.
# - **IoU 0.2.** A box counted as a hit from an IoU of 0.2, where the custom is 0.5. All three of
#   these pass at 0.2, and only the first at 0.5:

# %%
example, loose = listed.truth[:1], {}
box_size = (example.boxes[:, 2:] - example.boxes[:, :2]).repeat(1, 2)
for shift in (0.1, 0.25, 0.4):
    moved = example.boxes + shift * box_size
    loose[f"IoU {float(iou(example.boxes, moved)):.2f}"] = Detections(moved)
lesson.show(plots.side_by_side(listed.images[int(example.image_ids)], loose))

# %% [markdown]
# Two more are in the detector. Recall from notebook 06 that each cell of the grid has two
# *predictors*. Each offers a box and a confidence that it holds an object, also called
# *objectness*.
#
# - **One box per cell, scored by objectness.** The score should be confidence × class probability.
#   Without the second factor, a sure box with a guessed name ranks as high as one with a sure name.
#   (Our version does not clamp it either, so you may have seen scores above 1.)

# %%
from helpers.lesson.legacy.model import no_object_in_empty_cells, one_box_per_cell

lesson.source(one_box_per_cell)

# %% [markdown]
# - **A gap in the no-object term.** In a cell with an object, one predictor is responsible, and the
#   other should learn a confidence of 0. The faulty loss skips the whole cell, so a false box there
#   costs nothing:

# %% tags=["nbval-check-output"]
from helpers.yolov1 import encode

lesson.source(no_object_in_empty_cells)
tiny = DetectorSpec(("sign",))
whole = SwitchedYOLOv1(tiny, Faults())
gapped = SwitchedYOLOv1(tiny, Faults(missing_no_object=True))
output = encode(sign, whole.grid).as_output(whole.grid)  # perfect, but for one number:
output[0, 3, 3, -1] = 1  # the second predictor of the sign's cell is sure of an empty box
for name, model in {"whole term": whole, "legacy": gapped}.items():
    print(f"{name}: {float(model.loss(output, sign)['no_object'])}")

# %% [markdown]
# Four of the five can be repaired without training again. A fault in the loss is baked into the
# weights, so it takes a second model, trained from the same start on the same images. `Exam` gets
# both, keyed by whether their loss had the fault.

# %%
repaired_model = train(Faults(), quiet=True)
exam = Exam(both, {True: legacy_model, False: repaired_model})
assert np.isclose(exam.map(Faults()), detect_and_score(repaired_model, new)[1].map50)
fair_scorer = replace(LEGACY, twenty_classes=False, drop_last=False, loose_iou=False)
assert np.isclose(exam.map(fair_scorer), detect_and_score(legacy_model, listed)[1].map50)
lesson.report(honest_map=exam.map(Faults()))

# %% [markdown]
# The first assertion says that with every switch off, this is the course's ordinary scorer. The
# second closes the smaller gap: the scorer's three faults account for all of it.
#
# ## From the claimed score to the honest one
#
# We will repair one fault at a time, and note each change. But a few hundred test images are only
# a sample, and another sample would give another score. How large must a change be to mean
# anything?
#
# The *bootstrap* answers with no new data. Draw as many images as you have, from those you have,
# with replacement, so that some count twice and some not at all. Score that, and do it a few
# hundred times. The middle 95% of those scores is the *interval*. In the code, a round is a row of
# counts, one for each image. (`redraws` can keep *groups* of images together, which the sequel will
# need. Here each is alone.) Here are six images, of which a model got four right, in three rounds.

# %% tags=["nbval-check-output"]
from helpers.metrics.bootstrap import bootstrap, redraws

lesson.source(redraws, bootstrap)
is_right = np.array([1, 1, 0, 1, 0, 1])
for times in redraws(range(6), rounds=3):
    print(f"counts {times}: {times @ is_right} of {times.sum()} right")

# %% [markdown]
# Do that with the honest mAP, for many rounds.

# %%
rounds = lesson.pick(5, 300)
image_draws = redraws(range(len(both)), rounds, seed)
honest = exam.estimate(Faults(), image_draws)
low, high = np.percentile(honest.redrawn, [2.5, 97.5])
title, span = f"the middle 95%: {low:.3f} to {high:.3f}", (honest.value - 0.1, honest.value + 0.1)
lesson.show(plots.histograms({title: honest.redrawn}, "mAP of a redraw", np.round(span, 1)))
assert (low, high) == honest.interval

# %% [markdown]
# Now the repairs. Every step is scored on the *same* redraws, so a change can be taken round by
# round. Luck that two scores share then cancels, and the change gets an interval of its own.

# %%
REPAIRS = {
    "leaky_split": "test on unseen images",
    "twenty_classes": "count all classes",
    "loose_iou": "ask for IoU 0.5",
    "drop_last": "keep the last batch",
    "objectness_only": "decode every box, with its class",
    "missing_no_object": "retrain with the whole loss",
}

# %% [markdown]
# Start with every fault on, and turn them off in that order.


# %%
def repair_in_turn(order):
    faults, levels = LEGACY, {"claimed": exam.estimate(LEGACY, image_draws)}
    for name in order:
        faults = replace(faults, **{name: False})
        levels[REPAIRS[name]] = exam.estimate(faults, image_draws)
    return levels


lesson.show(plots.waterfall(repair_in_turn(REPAIRS)))

# %% [markdown]
# Read it from the top. Each horizontal black line is the interval of the score after that step. On
# the right is the step's change with its interval. Where that includes zero, the change may be
# luck.
#
# - **Two faults made the lie.** The leak measured memory, and the first twenty classes were the
#   ones with the most examples to learn from. That follows from our numbering. In another order,
#   this fault could as well have lowered the score.
# - **One fault clearly lowered the score.** Repairing the decoding gives points back. So "the score
#   went up" proves no change right, and "it went down" proves none wrong.
# - **Some faults did next to nothing here.** Our signs are large and crisp, so few boxes are loose,
#   and the IoU hardly matters. A fault that is harmless on one dataset is still a fault.
# - **The false score has the narrowest interval.** A bootstrap measures luck. It cannot see a
#   fault, because every redraw has the fault too.
#
# The intervals cover the choice of test images only. The last step compares two trainings, which
# also differ by their own luck, so trust it least. They are rough, too: a rare class has only a few
# test signs, and redraws of so few tend to score a little high.
#
# It is tempting to say that each fault "cost" its step. Repair them in the opposite order:

# %%
lesson.show(plots.waterfall(repair_in_turn(reversed(REPAIRS))))

# %% [markdown]
# The ends are the same and the steps are not. While the test is leaking, the model gets nearly
# everything right, so the other faults have little to bend, and the leak takes nearly all the
# blame. **The steps depend on their order**; only their sum is a fact about the pipeline.
#
# Try any mixture yourself. A leak need not be total, so the slider sets the share of test images
# that were trained on. With the other faults off, how small a share adds 0.02, enough to win a
# close comparison?


# %%
def mixture(leaked_share, **switches):
    faults = Faults(leaky_split=True, **switches)
    counts = exam.image_counts(faults, leaked_share)
    title = f"mAP {exam.map(faults, counts):.3f} on {counts.sum()} images"
    title += f", of which {counts[:size].sum()} were trained on"
    return plots.per_class(exam.ap(faults, counts), "AP", title, top=1.02)


switches = {name: Switch() for name in REPAIRS if name != "leaky_split"}
lesson.explore(mixture, **switches, leaked_share=Slider(0, 1, 0.25, step=0.05))

# %% [markdown]
# ## Bug clinic: the rest of the list
#
# Three more faults crashed, each on input that is perfectly valid: a sign whose centre is on the
# very edge, a class id written as `3.0`, and a photo that is grey or has a transparency channel.

# %% tags=["nbval-check-output"]
from PIL import Image

files = [lesson.folder / f"{mode}.png" for mode in ("RGB", "L", "RGBA")]
for file in files:
    Image.new(file.stem, (8, 6)).save(file)
at_the_edge = Detections([[102, 40, 122, 60]])  # its centre is on the image's right edge
crashes = {
    "edge_overflow": lambda f: handling.object_cells(at_the_edge, whole.grid, f).nonzero().tolist(),
    "integer_ids": lambda f: handling.class_of("3.0 0.5 0.5 0.2 0.2", f),
    "unconverted_images": lambda f: handling.batch_of(files, f).shape,
}
for name, attempt in crashes.items():
    try:
        attempt(Faults(**{name: True}))
    except (IndexError, ValueError) as error:
        print(f"{name}: {error!r}\n    repaired: {attempt(Faults())}")

# %% [markdown]
# These faults are the kindest. A crash names its line, and nobody mistakes it for a result.
#
# The rest are quiet again. One was in a demonstration on a webcam's video: width and height were
# exchanged. That is easily done, since a frame is an array whose *height* comes first. In our
# version, boxes are stretched to the frame with each x scaled by its height, and each y by its
# width. On a square image nobody can tell.

# %%
from helpers.datasets.letterbox import scaled

frame = scaled(Image.fromarray(listed.images[0].permute(1, 2, 0).numpy()), (320, 180))
first, tables = found.in_image(0), {}
for title, is_faulty in {"sides exchanged": True, "repaired": False}.items():
    width, height = handling.size_of(frame, Faults(exchanged_sides=is_faulty))
    stretch = torch.tensor([width, height, width, height]) / side
    tables[title] = first.replace(boxes=first.boxes * stretch)
lesson.show(plots.side_by_side(torch.from_numpy(frame).permute(2, 0, 1), tables))

# %% [markdown]
# **The check that catches it** is to test on something that is not square. The last two faults on
# the list can hide in the same way, behind a batch of one. The loop that removes duplicate boxes
# (NMS) worked for no larger batch. And the loss was summed over the batch, not averaged, so it grew
# with the batch's size.
#
# ## The sequel: no line of code is wrong
#
# You may think that a slip like this needs a home-made split. So take a popular public dataset
# with its published splits: ["Self-Driving
# Cars"](https://www.kaggle.com/datasets/pkdarabi/cardetection) from Roboflow Universe (CC BY 4.0),
# 15 classes of speed limits, stop signs and lights. From here on the photos are real, unless a
# banner at the top says otherwise. The saved outputs come from a part of the dataset, so your
# counts may be larger.
#
# The course's *audit* reads a dataset, and looks for held-out images (validation or test) that are
# related to those of an earlier split. One image can leak in several ways.

# %%
audit = api.audit(lesson.root, json=lesson.folder / "audit.json")
print(audit)

# %% [markdown]
# Many of its images come from the German traffic sign benchmark GTSRB (Stallkamp, Schlipsing,
# Salmen and Igel), which filmed signs from a moving car. One physical sign gives a *track* of 30
# frames, which the audit calls a recording. GTSRB keeps each track within one split. This dataset
# spreads frames of one track over several. Here are held-out images, each below a training image
# that it is related to.

# %%
from helpers.datasets.leaks import SAME_FILE, SAME_RECORDING, find_leaks, relate

signs = load_photos(Source(root=str(lesson.root)), side=80)
relations, close_ups = relate(signs), signs.letterboxed()
leaks = [x for x in find_leaks(signs.splits, relations) if signs.splits[x.matches[0]] == "train"]
pairs = []
for reason in (SAME_FILE, SAME_RECORDING):
    these = [leak for leak in leaks if leak.reason == reason]
    pairs += these[:: max(1, len(these) // 4)][:4]
shown = [leak.matches[0] for leak in pairs] + [leak.image for leak in pairs]
titles = ["train"] * len(pairs) + [f"{signs.splits[x.image]}:\n{x.reason}" for x in pairs]
lesson.show(plots.image_grid(close_ups[shown].images[:].numpy(), titles, columns=len(pairs)))

# %% [markdown]
# On the left are the very same files. On the right are other frames: new pixels, but the same sign,
# in the same light, before the same background. Does that matter? We can measure it.
#
# We take the GTSRB frames, known by their names, and split them anew *by track*. Some tracks are
# set aside whole. Of the others, some frames are held back, and the rest train. That gives three
# sets to score:
#
# | set | has the model seen this frame? | this sign? |
# |---|---|---|
# | training frames | yes | yes |
# | same signs | no | yes |
# | unseen signs | no | no |
#
# Each is cut to the same number of frames of each class, so that a different mix cannot explain a
# gap. A class with fewer than five unseen signs is left out. The last row below counts the
# different signs among the unseen frames.

# %%
from helpers.datasets.tracks import gtsrb_frames, split_by_track

frames = gtsrb_frames(signs, relations)
scenes = close_ups[torch.from_numpy(frames.images)]
print(f"{len(scenes):,} different frames of {len(set(frames.tracks)):,} signs")
_, first_sets = split_by_track(frames, seed)
unseen = first_sets["unseen signs"]
classes = np.unique(frames.class_ids[unseen])
mix = [[name, *np.bincount(frames.class_ids[rows])[classes]] for name, rows in first_sets.items()]
tracks = [set(frames.tracks[unseen][frames.class_ids[unseen] == i]) for i in classes]
header = [scenes.class_names[i].removeprefix("Speed Limit ") for i in classes]
lesson.table(["frames of class", *header], [*mix, ["(tracks, unseen)", *map(len, tracks)]])

# %% [markdown]
# One model is scored on all three sets, with no fault on and with the usual augmentation. We do
# that with three seeds, each with its own split and its own model. `Marks` judges each detection
# once, as a hit or not, and can then give the mAP for any counts of the images.

# %%
from helpers.inference.detect import detect_in
from helpers.metrics.bootstrap import Estimate, Marks
from helpers.yolov1 import YOLOv1

trials = []
for trial in range(seed, seed + 3):
    torch.manual_seed(trial)
    training, sets = split_by_track(frames, trial)
    model = YOLOv1(DetectorSpec(scenes.class_names, image_size=80, grid_size=5))
    task = DetectionTask(model, scenes[training], scenes[training[:32]], augment=True)
    lesson.fit(task, epochs=1, lr=5e-3, passes=lesson.pick(1, 36))
    marks = Marks(detect_in(model, scenes, 0.001), scenes.truth, len(scenes.class_names))
    members = {name: np.bincount(rows, minlength=len(scenes)) for name, rows in sets.items()}
    trials.append((marks, members))  # 1 for each frame that is in the set

# %% [markdown]
# The bootstrap needs the same care as the split. Frames of one sign tend to succeed or fail
# together, so ten of them are not ten pieces of evidence. We redraw whole tracks: that is what the
# groups of `redraws` are for. Each round's score is the mean over the three models.

# %%
track_draws, results, runs = redraws(frames.tracks, rounds, seed), {}, {}
for name in first_sets:
    each = [bootstrap(marks.map, counts[name], track_draws) for marks, counts in trials]
    runs[name] = [score.value for score in each]
    results[name] = Estimate(np.mean(runs[name]), np.mean([score.redrawn for score in each], 0))
lesson.show(plots.estimates(results, runs))
lesson.report(training_frames_map=results["training frames"].value)
lesson.report(same_track_map=results["same signs"].value)
lesson.report(unseen_track_map=results["unseen signs"].value)
print(f"same signs minus unseen signs: {results['same signs'] - results['unseen signs']:+}")

# %% [markdown]
# Other frames of the same signs score nearly as well as the training frames themselves. Unseen
# signs score less, and they are the kind that a car meets on a new road. The gap may look small
# beside the first case, so read it as errors: the distance from a perfect score is several times
# what a split by frames would report.
#
# Trust the direction of the gap more than its size. Some classes rest on very few unseen signs. And
# the interval redraws the signs but keeps the three models, so the crosses are our only hint of how
# much another training would differ.
#
# These frames differ in their names and in their bytes, so a search for equal files finds nothing.
# The audit knew most of them only because each name holds the number of its track. The question is
# not "is this a new file?" but **"is this new in the way that the future will be new?"** Split by
# whatever that is: the sign, the patient, the field, the day.
#
# ## Exercises
#
# **1.** Write the split that was meant. From the number of rows and each part's share, return the
# edges, so that part `i` is `rows[edges[i]:edges[i + 1]]` and every row is in exactly one part.
# There may be any number of shares, and they add up to 1. Each edge is its exact place, rounded.


# %%
def split_edges(count, shares): ...


lesson.check(split_edges)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def split_edges(count, shares):
#     return [round(count * sum(shares[:part])) for part in range(len(shares) + 1)]
# ```
# </details>
#
# **2.** How bad may a box be at IoU 0.2? Return the IoU of a box with a copy that is moved right
# by `shift` times its width, and down by `shift` times its height. `shift` is 0 or more, and may
# exceed 1. Then find the shifts that give 0.5 and 0.2.


# %%
def shifted_iou(shift): ...


lesson.check(shifted_iou)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def shifted_iou(shift):
#     shared = max(0, 1 - shift) ** 2
#     return shared / (2 - shared)
# ```
# IoU 0.5 allows a shift of 18%, and IoU 0.2 one of 42%.
# </details>
#
# **3.** Do one round of a bootstrap over tracks. `hits` maps each track to a list with 1 or 0 for
# each of its frames. `drawn` lists the tracks that were drawn, some more than once. Return the
# share of hits among all the frames drawn.


# %%
def share_of_hits(hits, drawn): ...


lesson.check(share_of_hits)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def share_of_hits(hits, drawn):
#     frames = [hit for track in drawn for hit in hits[track]]
#     return sum(frames) / len(frames)
# ```
# </details>
#
# ## The checklist
#
# Ask these before you believe a score, yours or anybody's. The tests are in
# `tests/lesson/test_faults.py`. Each is tried both ways: it must pass on the course's code, and
# must see the fault when that is put back.
#
# | ask | what guards it here |
# |---|---|
# | Do the splits share a file? | `test_splits_share_no_image`; `vision audit`: *identical file* |
# | A picture, under another name or size? | `vision audit`: *same picture* |
# | A sign, a patient or a video? | `test_no_track_is_in_two_splits`; `vision audit`: *same recording* |
# | Does every class count? | `test_every_class_counts` |
# | At which IoU? | `test_a_loose_box_is_a_miss` |
# | Is every image scored? | `test_every_image_is_scored` |
# | Is every box decoded, and ranked by its class too? | `test_decoding_gives_every_box_its_class_score` |
# | Does the loss reach every output? | `test_the_other_predictor_is_pushed_down` |
# | Is it the same at any batch size? | `test_the_loss_is_a_mean`, `test_nms_serves_a_whole_batch` |
# | Are the boxes that you see those that are scored? | `test_a_box_is_drawn_where_it_is` |
# | Does it work on an image that is not square? | `test_a_frame_is_as_wide_as_it_is` |
# | On odd but valid files? | `test_a_centre_on_the_edge`, `test_a_decimal_class_id`, `test_grey_and_transparent_images` |
#
# And one that no test can ask for you: *is this result better than I had any right to expect?*
#
# The tests guard the code, but they cannot vouch for your data. [Notebook
# 13](13_your_own_dataset.ipynb) puts the list to work on a dataset of your own.

# %%
lesson.finish()
