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
# # 12 · The Mapillary post-mortem
#
# **This is a reconstruction.** In 2023, two notebooks trained YOLOv1 on 19,346 photos of road
# signs: Kaggle's "Traffic Signs Dataset (Mapillary and DFG)". Their author later found what was
# wrong with them and, unlike most of us, [published the
# list](https://github.com/benisalla/yolo-object-detector/tree/main/legacy). We have neither that
# data nor those scores. So we put the same faults into our own code, run it on generated streets in
# the same layout, and measure. The faults are the account's; every number here is ours.
#
# **How can a score lie, and by how much?** The report in short:
#
# | | |
# |---|---|
# | what happened | A detector scored almost perfectly, and failed on new images. |
# | root cause | The test list was a part of the training list. |
# | what else | Five more faults bent the score, in both directions. Others spoiled pictures or crashed. |
# | why nobody noticed | The faults that bent the score raised no error, and nobody questions good news. |
# | what now prevents it | The checklist at the end: a test or an audit check for each. |
#
# Then comes a sequel on real photos, in which the score lies although no line of code is wrong. It
# downloads a dataset from Kaggle. All of it takes about three minutes on two recent CPU cores.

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
# The export has a folder of `images`, a folder of labels called `txts (YOLO)`, the same labels in
# `xmls`, and 76 names in `classes.json`. Ours does too, and goes through the reader that any
# dataset goes through.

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
# As on a real road, a few signs are everywhere and most are rare. Our ids happen to run from common
# to rare, which will matter.
#
# ## A score too good
#
# Each fault is a switch around the course's own code, and `LEGACY` has all those on that can touch
# a score. We do as the notebooks did: list the training, validation and test images, and train with
# no augmentation.

# %%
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
    passes = -(-lesson.pick(1, 10_000, 100_000) // len(task))  # images per epoch, rounded up
    lesson.fit(task, lesson.pick(1, 5), lr=5e-3, passes=passes, quiet=quiet)
    return model


legacy_model = train(LEGACY, quiet=False)

# %% [markdown]
# The validation score climbs and climbs, and never turns back as it does when a model overfits. On
# to the test. To save time later, `Exam` stores what a model finds, both in the test list and in as
# many *spare* images that are on no list. For now only the first half counts.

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
# The first crack shows in the pictures. Here are some test images, as the notebooks drew them.

# %%
from helpers.inference.detect import detect
from helpers.lesson.legacy import handling

found = detect(legacy_model, listed[:4].images, conf_threshold=0.5)
lesson.show(plots.gallery(listed[:4], handling.to_draw(found, Faults(centre_as_corner=True))))

# %% [markdown]
# Every box hangs below and to the right of its sign, by half its size. A network errs at random, so
# an error that is always the same comes from code. YOLO gives a box's *centre* and size, and the
# drawing took the centre for the top-left corner. (The scores above 1 are another clue. We will
# come to them.)

# %% tags=["nbval-check-output"]
from helpers.boxes import Detections, iou

sign = Detections([[40, 40, 60, 60]])
drawn = handling.to_draw(sign, Faults(centre_as_corner=True))
print(
    "drawn at", drawn.boxes[0].tolist(), f"with an IoU of {float(iou(sign.boxes, drawn.boxes)):.3f}"
)

# %% [markdown]
# Boxes that bad could never score so well, so the scorer must see other boxes than we do. It does:
# this fault changes pictures, not mAP. Its real harm is that it makes *all* pictures look bad, and
# so hides the next clue. Repair it, and compare test images with spare ones.

# %%
for images in (listed[:4], new[:4]):
    lesson.show(plots.gallery(images, detect(legacy_model, images.images, conf_threshold=0.5)))

# %%
from helpers.training.detection import detect_and_score

for name, images in {"the test list": listed, "spare images": new}.items():
    _, score, _ = detect_and_score(legacy_model, images)
    print(f"mAP@0.5 on {name}: {score.map50:.3f}")

# %% [markdown]
# The boxes are good in both rows, but read the *names*: in the second they are often wrong. Yet
# both sets come from one source. To a model that has seen neither, they should be equally hard.
#
# ## The three lists, compared
#
# The notebooks kept their splits in three CSV files. Write them, and ask what nobody had asked:
# do they share any rows?

# %%
csv_rows = {}
for name, indices in lists.items():
    file = lesson.folder / f"{name}.csv"
    file.write_text("".join(f"{photos.names[i]}\n" for i in indices), "utf-8")
    csv_rows[file.name] = set(file.read_text("utf-8").splitlines())
shared = [[a, *(len(csv_rows[a] & csv_rows[b]) for b in csv_rows)] for a in csv_rows]
lesson.table(["rows in common", *csv_rows], shared)

# %% [markdown]
# Every test image is a training image, and the validation file is the test file again. Three lines
# did it.

# %% tags=["nbval-check-output"]
from helpers.lesson.legacy.scoring import cut_lists

lesson.source(cut_lists)
print({name: rows.tolist() for name, rows in cut_lists(torch.arange(10)).items()})

# %%
ranges = {name: rows.tolist() for name, rows in cut_lists(torch.arange(len(photos))).items()}
lesson.show(plots.list_ranges(ranges, total=len(photos)))

# %% [markdown]
# Each range starts where the last one *starts*, not where it ends, and a size stands where an end
# should. The files had the right lengths and the right kind of rows, so they passed a glance. This
# is also why validation never turned back: overfitting *raises* a score on training images.
#
# ## Five more faults
#
# One fault found is no reason to stop. Reading on, from the score back to the loss:
#
# - **Twenty classes.** The mAP function came from a PASCAL VOC project, and kept its default of 20
#   classes. The other 56 never counted.
# - **IoU 0.2.** A box counted as a hit from an IoU of 0.2, where everybody else asks for 0.5.
# - **`drop_last`.** The test loader was a copy of the training loader, which throws away a last
#   batch that is not full.
# - **One box per cell, scored by objectness.** The score should be confidence × class probability.
#   Without the second factor, a sure box with a guessed name ranks as high as a sure name.

# %%
from helpers.lesson.legacy.model import no_object_in_empty_cells, one_box_per_cell

lesson.source(one_box_per_cell)

# %% [markdown]
# - **Half a no-object term.** In a cell with an object, one predictor is responsible, and the other
#   should learn a confidence of 0 (notebook 06). Here nothing ever told it so. The two faults cover
#   for each other: with one box per cell, the untrained predictor is seldom seen.

# %% tags=["nbval-check-output"]
from helpers.yolov1 import encode

lesson.source(no_object_in_empty_cells)
tiny = DetectorSpec(("sign",))
whole, half = SwitchedYOLOv1(tiny, Faults()), SwitchedYOLOv1(tiny, Faults(missing_no_object=True))
output = encode(sign, whole.grid).as_output(whole.grid)  # perfect, but for one number:
output[0, 3, 3, -1] = 1  # the second predictor of the sign's cell is sure of an empty box
for name, model in {"whole term": whole, "legacy": half}.items():
    print(f"{name}: {float(model.loss(output, sign)['no_object'])}")

# %% [markdown]
# Four of the five can be repaired on stored predictions. A fault in the loss is baked into the
# weights, so it takes a second model, trained from the same start on the same images.

# %%
repaired_model = train(Faults(), quiet=True)
exam = Exam(both, {True: legacy_model, False: repaired_model})
assert np.isclose(exam.map(Faults()), detect_and_score(repaired_model, new)[1].map50)
lesson.report(honest_map=exam.map(Faults()))

# %% [markdown]
# The assertion says that with every switch off, this is the course's ordinary scorer.
#
# ## From the claimed score to the honest one
#
# We will repair one fault at a time, and note each change. But a few hundred test images are only
# a sample, and another sample would give another score. How large must a change be to mean
# anything?
#
# The *bootstrap* answers with no new data. Draw as many images as you have, from those you have,
# with replacement, so that some count twice and some not at all. Score that, and do it a few
# hundred times. The middle 95% of those scores is the *interval*.

# %% tags=["nbval-check-output"]
from helpers.metrics.bootstrap import bootstrap, redraws

lesson.source(redraws, bootstrap)
print("how often each of six images counts, in three rounds:", redraws(range(6), 3), sep="\n")

# %%
REPAIRS = {
    "leaky_split": "test on unseen images",
    "twenty_classes": "count all classes",
    "loose_iou": "ask for IoU 0.5",
    "drop_last": "keep the last batch",
    "objectness_only": "decode every box, with its class",
    "missing_no_object": "retrain with the whole loss",
}
rounds = lesson.pick(5, 300)
drawn = redraws(range(len(both)), rounds, seed)


def repair_in_turn(order):
    faults, levels = LEGACY, {"claimed": exam.estimate(LEGACY, drawn)}
    for name in order:
        faults = replace(faults, **{name: False})
        levels[REPAIRS[name]] = exam.estimate(faults, drawn)
    return levels


lesson.show(plots.waterfall(repair_in_turn(REPAIRS)))

# %% [markdown]
# Read it from the top. Each black line is the interval of the score after that step. On the right
# is the step's change with an interval of its own, and where that includes zero, the change may be
# luck.
#
# - **Two faults made the lie.** The leak measured memory, and the twenty classes were the ones with
#   the most examples to learn from.
# - **Some faults lowered the score.** Repairing the decoding gives points back. So "the score went
#   up" proves no change right, and "it went down" proves none wrong.
# - **Some faults did next to nothing here.** Our signs are large and crisp, so a box is either
#   close or absent, and the IoU hardly matters. On small signs it would. A fault that is harmless on
#   one dataset is still a fault.
#
# The intervals cover the choice of test images only. The last step compares two trainings, which
# also differ by their own luck, so trust it least.
#
# It is tempting to say that each fault "cost" its step. Repair them in the opposite order:

# %%
lesson.show(plots.waterfall(repair_in_turn(reversed(REPAIRS))))

# %% [markdown]
# The ends are the same and the steps are not. While the test is leaking, the model gets nearly
# everything right, so the other faults have little to bend, and the leak takes nearly all the
# blame. **The steps depend on their order**; only their sum is a fact about the pipeline.
#
# Try any mixture yourself. Leave only the leak on, and move its share: how little is enough to win
# a comparison that is decided by two points?


# %%
def mixture(leaked_share, **switches):
    faults = Faults(**switches)
    counts = exam.counted(faults, leaked_share)
    title = f"mAP {exam.map(faults, counts):.3f} on {counts.sum()} images"
    title += f", of which {counts[:size].sum()} were trained on"
    return plots.per_class(exam.ap(faults, counts), "AP", title, top=1.02)


switches = {name: Switch(name == "leaky_split") for name in REPAIRS}
lesson.explore(mixture, **switches, leaked_share=Slider(0, 1, 0.25, step=0.05))

# %% [markdown]
# ## Bug clinic: the faults that were loud
#
# Three more faults crashed, each on a file that is perfectly valid: a sign at the very edge, a
# class id that a spreadsheet saved as `3.0`, and a grey photo.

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
# These are the kind faults. A crash names its line and is mended within the hour, and it never gets
# into a report.
#
# The webcam's fault was quiet again. A frame is an array whose *height* comes first, and the demo
# read its shape as width, height. The model gives shares of the image, so each x was multiplied by
# the height, and each y by the width. On a square test image nobody can tell.

# %%
from helpers.datasets.letterbox import scaled

frame = scaled(Image.fromarray(listed.images[0].permute(1, 2, 0).numpy()), (320, 180))
first, tables = found.in_image(0), {}
for title, faults in {
    "sides exchanged": Faults(exchanged_sides=True),
    "repaired": Faults(),
}.items():
    stretch = torch.tensor(handling.size_of(frame, faults)).repeat(2) / side
    tables[title] = first.replace(boxes=first.boxes * stretch)
lesson.show(plots.side_by_side(torch.from_numpy(frame).permute(2, 0, 1), tables))

# %% [markdown]
# **The check that catches it** is to test on something that is not square. The last two faults hid
# in the same way: a loop over a batch that overwrote the batch, which works for a batch of one, and
# a loss that was summed over the batch, which looks fine until its size changes.
#
# ## The sequel: no line of code is wrong
#
# You may think that a slip like this needs a home-made split. So take a popular public dataset
# with its published splits: ["Self-Driving
# Cars"](https://www.kaggle.com/datasets/pkdarabi/cardetection) from Roboflow Universe (CC BY 4.0),
# 15 classes of speed limits, stop signs and lights. From here on, the photos are real.

# %%
audit = api.audit(lesson.root, json=lesson.folder / "audit.json")
print(audit)

# %% [markdown]
# Many of its images come from GTSRB (Stallkamp, Schlipsing, Salmen and Igel), which filmed signs
# from a moving car. One physical sign gives a *track* of 30 frames. GTSRB keeps each track within
# one split, but this export dealt out single frames at random. Here are held-out images, each below
# the training image that it leaks from.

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
# with the same dirt, light and hedge behind it. Does that matter? It is a fair question, so we
# measure it.
#
# The published splits hold too few unseen signs to compare with. So we take the GTSRB frames, known
# by their names, and split them anew *by track*. Some tracks are set aside whole. Of the others,
# some frames are held back. That gives three sets to score, and each is cut to the same number of
# frames of each class, so that a different mix cannot explain a gap.

# %%
from helpers.datasets.tracks import gtsrb_frames, split_by_track

frames = gtsrb_frames(signs, relations)
scenes = close_ups[torch.from_numpy(frames.images)]
print(f"{len(scenes):,} different frames of {len(set(frames.tracks)):,} signs")
training, sets = split_by_track(frames, seed)
mixes = {name: np.unique(frames.class_ids[rows], return_counts=True) for name, rows in sets.items()}
header = [scenes.class_names[i].removeprefix("Speed Limit ") for i in mixes["unseen signs"][0]]
lesson.table(["frames of class", *header], [[name, *mix[1]] for name, mix in mixes.items()])

# %% [markdown]
# One model sits all three, with the course's own code and its usual augmentation. We do it with
# three seeds, each with its own split and its own model.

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
    trials.append((marks, {k: np.bincount(v, minlength=len(scenes)) for k, v in sets.items()}))

# %% [markdown]
# The bootstrap needs the same care as the split. Frames of one sign succeed or fail together, so
# thirty of them are not thirty pieces of evidence. We redraw whole tracks.

# %%
drawn, results, runs = redraws(frames.tracks, rounds, seed), {}, {}
for name in sets:
    each = [bootstrap(marks.map, counts[name], drawn) for marks, counts in trials]
    runs[name] = [score.value for score in each]
    results[name] = Estimate(np.mean(runs[name]), np.mean([score.redrawn for score in each], 0))
lesson.show(plots.estimates(results, runs))
lesson.report(training_frames_map=results["training frames"].value)
lesson.report(same_track_map=results["same signs"].value)
lesson.report(unseen_track_map=results["unseen signs"].value)
print(f"same signs minus unseen signs: {results['same signs'] - results['unseen signs']:+}")

# %% [markdown]
# Other frames of the same signs score nearly as well as the training frames themselves. Unseen
# signs score less, and they are the only kind that a car will meet. The gap may look small beside
# the first case, so read it as errors: the distance from a perfect score is several times what the
# leaking split would report.
#
# Neither a comparison of file names nor one of checksums would have found these frames. The
# question is not "is this a new file?" but **"is this new in the way that the future will be
# new?"** Split by whatever that is: the sign, the patient, the field, the day.
#
# ## Exercises
#
# **1.** Write the split that was meant. From the number of rows and each part's share, return the
# edges, so that part `i` is `rows[edges[i]:edges[i + 1]]` and every row is in exactly one part.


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
# and down, both by `shift` times its size. Then try a few shifts.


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
# each of its frames, and `drawn` lists the tracks that were drawn. Return the share of hits.


# %%
def mean_by_track(hits, drawn): ...


lesson.check(mean_by_track)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def mean_by_track(hits, drawn):
#     frames = [hit for track in drawn for hit in hits[track]]
#     return sum(frames) / len(frames)
# ```
# </details>
#
# ## The checklist
#
# Before you believe a score, yours or anybody's. Each test is in `tests/lesson/test_faults.py`,
# where it is run twice: it must pass on the course's code, and fail with the fault switched on.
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
# [Notebook 13](13_your_own_dataset.ipynb) puts the list to work on a dataset of your own.

# %%
lesson.finish()
