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
# # 10 · What YOLO11 costs
#
# Notebook 09 built a network whose blocks are meant to save work. Its makers say that the smallest
# one takes "6.5 GFLOPs". **What does that number count, how long does it really take, and what
# makes it faster?**
#
# You will count operations by hand and by tool, time each layer, find out what holds each one back,
# and speed the network up step by step. The notebook runs in under a minute. All its timings are of
# your CPU, so close other busy programs first.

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

from helpers import api, plots, profiling
from helpers.lesson import Choice, Lesson, Slider

# %% tags=["parameters"]
profile = None  # "smoke" (a quick check), "laptop" or "full"; None reads VISION_PROFILE
seed = 0

# %%
lesson = Lesson("10_yolo11_profiling", profile, seed)
_ = torch.set_grad_enabled(False)  # nothing here is trained

# %% [markdown]
# ## A first look
#
# `torchinfo` runs a network once, and lists its layers with their output shapes and weights.

# %%
from torchinfo import summary

from helpers.yolo11 import SCALES, Network

network = Network("n").eval()
columns = ("output_size", "num_params", "mult_adds")
print(summary(network, (1, 3, 640, 640), depth=2, col_names=columns, col_width=18, device="cpu"))

# %% [markdown]
# The last column counts work, in "mult-adds". Despite its label, their total is in billions, not
# gigabytes. It includes the head, whose rows are blank at this depth. But it is only half of 6.5.
# To see why, we count one layer ourselves.
#
# ## Counting operations
#
# Each value that a convolution puts out is a sum of products, one for each tap of the $k \times k$
# kernel in each input channel of its group. Making a product and adding it to the sum is one
# *multiply-add*. With $H$, $W$ and $C$ for a map's height, width and channels:
#
# $$\text{multiply-adds} = \underbrace{H_\text{out} W_\text{out} C_\text{out}}_\text{outputs}
# \cdot \underbrace{k^2\, C_\text{in} / \text{groups}}_\text{products for each}$$
#
# A multiply-add is two floating-point operations, or *FLOPs*, and a GFLOP is a billion of those.
# GFLOPs are an amount of work. They are not a speed: that would be GFLOPs *per second*.

# %% tags=["nbval-check-output"]
first = network.backbone.to_p3[0]  # 3 -> 16 channels, 3 x 3, stride 2
by_hand = 320 * 320 * 16 * 3 * 3 * 3
counted = profiling.count_flops(first, torch.zeros(1, 3, 640, 640))
print(f"by hand: {by_hand:,} multiply-adds\ncounted: {counted:,} FLOPs")
assert counted == 2 * by_hand

# %% [markdown]
# ## Fusion
#
# Published figures are for the network as it is deployed, without batch norm. After training, its
# mean $\mu$ and variance $\sigma^2$ are fixed, and so are its learned scale $\gamma$ and shift
# $\beta$. So it only multiplies each channel by a constant and adds another. The convolution before
# it, $Wx$, can do that for free, with new weights and a bias. This is called *fusion*:
#
# $$\gamma \frac{Wx - \mu}{\sqrt{\sigma^2 + \varepsilon}} + \beta = (gW)\,x + (\beta - g\mu)
# \qquad\text{with } g = \frac{\gamma}{\sqrt{\sigma^2 + \varepsilon}}$$

# %%
from helpers.yolo11.fusion import fold, fused

lesson.source(fold)

# %% [markdown]
# `fused` copies a model, folds every Conv in the copy, and drops its batch norms. The output must
# stay the same. Each channel loses a scale and a shift, and gains a bias.

# %% tags=["nbval-check-output"]
from helpers.yolo11.blocks import Conv

block, features = Conv(4, 4, 3).double(), torch.rand(2, 4, 8, 8, dtype=torch.float64)
norm = block.norm
for statistic in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
    statistic.uniform_(0.5, 2)  # as if trained
torch.testing.assert_close(fused(block)(features), block.eval()(features), atol=1e-12, rtol=0)
print("weights:", profiling.count_parameters(block), "->", profiling.count_parameters(fused(block)))

# %% [markdown]
# Now all five scales, fused, beside the table that Ultralytics publishes. The last two columns are
# theirs alone: accuracy on COCO, and the time on their CPU.

# %% tags=["nbval-check-output"]
published = {  # weights, GFLOPs at 640 pixels, COCO mAP@0.5:0.95, milliseconds
    "n": (2_616_248, 6.5, 39.5, 56.1),
    "s": (9_443_760, 21.5, 47.0, 90.0),
    "m": (20_091_712, 68.0, 51.5, 183.2),
    "l": (25_340_992, 86.9, 53.4, 238.6),
    "x": (56_919_424, 194.9, 54.7, 462.8),
}
with torch.device("meta"):  # shapes without numbers, so this costs nothing
    outlines, blank = {name: fused(Network(name)) for name in SCALES}, torch.zeros(1, 3, 640, 640)
print("       weights   published  GFLOPs  published    mAP     ms")
for name, (weights, gflops, accuracy, time) in published.items():
    our_weights = profiling.count_parameters(outlines[name])
    our_gflops = profiling.count_flops(outlines[name], blank) / 1e9
    counts_row = f"{our_weights:>12,}{weights:>12,}{our_gflops:>8.1f}{gflops:>11}"
    print(f"{name} {counts_row}{accuracy:>7}{time:>7}")
    assert our_weights == weights and abs(our_gflops / gflops - 1) < 0.02

# %% [markdown]
# Our counts are a little higher because they include attention's two matrix products. From n to x
# the work grows thirty times, the published time eight times, and the accuracy by 15 points.
#
# ## Scale and input size
#
# A convolution's work grows with the image's *area*, and with the *square* of the number of
# channels, since both its inputs and its outputs grow. The number of weights does not depend on the
# image at all. Scale s has twice the channels of n, so s at 320 pixels should cost about as much as
# n at 640. It costs a little less, since the image's three channels and the head's widths do not
# double. We count each part at each size. Each mark on the axis is ten times the last.

# %%
sizes, work = range(320, lesson.pick(641, 1281), 320), {}
for name, outline in outlines.items():
    for size in sizes:
        features, work[name, size] = torch.zeros(1, 3, size, size, device="meta"), {}
        for part, module in outline.named_children():
            work[name, size][part] = profiling.count_flops(module, features) / 1e9
            features = module(features)
for name, size in (("n", 320), ("n", 640), ("s", 320)):
    print(f"{name} at {size} pixels: {sum(work[name, size].values()):.1f} GFLOPs")


# %%
def cost(scale, size):
    weights, total = published[scale][0] / 1e6, sum(work[scale, size].values())
    title = f"YOLO11{scale} at {size} pixels: {total:.1f} GFLOPs, {weights:.1f} million weights"
    return plots.cost_by_part(work[scale, size], title)


lesson.explore(cost, scale=Choice(list(SCALES)), size=Slider(320, sizes[-1], 640, step=320))

# %% [markdown]
# ## How to time honestly
#
# A single reading means little. The first call is slow, because the library chooses its routines
# and takes memory, and later ones vary with whatever else the machine does.

# %%
side, rounds = lesson.pick(smoke=(96, 2), laptop=(640, 15))
image = torch.rand(1, 3, side, side)
ordered = image.contiguous(memory_format=torch.channels_last)  # explained below
unused = fused(Network("n")).to(memory_format=torch.channels_last)
readings = [1000 * profiling.seconds(lambda: unused(ordered)) for _ in range(2 * rounds)]
lesson.show(plots.curves({"time": (range(1, len(readings) + 1), readings)}, "call", "milliseconds"))

# %% [markdown]
# So throw the first call away, and take the median of many. Even the median moves if the machine is
# busy for a while. When you compare two things, let them take turns, so that a slow minute hits
# both. On a GPU, wait for it to finish before you stop the clock. And say what you timed: the
# network alone, or all the way from a file to boxes.

# %%
lesson.source(profiling.seconds, profiling.interleaved_medians)

# %% [markdown]
# ## Time and memory, layer by layer
#
# Where does the time go? First we give a name to each layer of the backbone, the neck and the head.

# %%
model = fused(network).to(memory_format=torch.channels_last)
stages = [*model.backbone.to_p3, *model.backbone.to_p4, *model.backbone.to_p5]
layers = {f"backbone {index}: {type(layer).__name__}": layer for index, layer in enumerate(stages)}
layers |= {f"neck: {name.replace('_', ' ')}": layer for name, layer in model.neck.named_children()}
for kind in ("boxes", "classes"):
    for level, layer in enumerate(getattr(model.head, kind), start=3):
        layers[f"head: {kind}, P{level}"] = layer

# %% [markdown]
# `layer_costs` runs the network once and keeps each layer's input. Then it counts and times each
# layer alone, on that input. An MFLOP is a million FLOPs.

# %%
costs = profiling.layer_costs(model, layers, ordered, rounds)
measures = {
    "MFLOPs": [each.flops / 1e6 for each in costs],
    "milliseconds": [1000 * each.seconds for each in costs],
    "MB of output": [each.output_bytes / 1e6 for each in costs],
}
lesson.show(plots.rankings(list(layers), measures))

# %% [markdown]
# Time follows FLOPs only loosely. The first layers take long for the arithmetic that they do, and
# the third panel says why: their maps are the largest, and every byte must be written and read
# again.
#
# ## The roofline
#
# A processor has two limits. Its *peak* is the FLOPs that it can do per second, and its *bandwidth*
# is the bytes that it can move per second, to or from memory. Which one a layer meets depends on
# its *intensity*, the FLOPs that it does for each byte moved:
#
# $$\text{FLOPs per second} \le \min(\text{peak},\ \text{bandwidth} \times \text{intensity})$$
#
# Plotted against intensity, this limit is a slope and then a flat top: the *roofline*.
#
# By hand: a depthwise 3 × 3 does 18 FLOPs for each output. It reads about one number for each and
# writes one, and SiLU reads and writes it again. At four bytes a number that is 16 bytes, so the
# intensity is about 1. A full 3 × 3 on 64 channels does 64 times the work on the same maps.
#
# We measure the peak with one large convolution, and the bandwidth with one large copy. Then every
# Conv of the network becomes a mark under the roof.

# %%
peak, bandwidth = profiling.machine_limits()
convs = {name: module for name, module in model.named_modules() if isinstance(module, Conv)}
kinds = {"3 × 3": [], "1 × 1": [], "depthwise 3 × 3": []}
for each in profiling.layer_costs(model, convs, ordered, rounds):
    conv = convs[each.name].conv
    kind = "depthwise 3 × 3" if conv.groups > 1 else "{} × {}".format(*conv.kernel_size)
    kinds[kind].append(each)
lesson.show(plots.roofline(kinds, peak, bandwidth))
lesson.report(peak_gflops_per_second=round(peak / 1e9), gigabytes_per_second=round(bandwidth / 1e9))

# %% [markdown]
# The roof is a limit, not a promise. Every call also has a fixed cost, so a layer with a small map
# lies far below it. The full 3 × 3s use each byte many times, and come nearest to the peak. The
# depthwise ones need very few FLOPs, but do them many times more slowly, so they save far less time
# than their count promises.
#
# ## What each trick buys
#
# If bytes cost time, then moving fewer of them, in a better order, should save it. Each of the
# first four steps keeps the ones before it. The last hands the whole job to another program.
#
# - **Fusion** saves a pass over every map.
# - **Channels last** stores a pixel's channels next to each other, which is the order in which a
#   convolution reads them. It is the interleaved order of notebook 01.
# - **bfloat16** halves the bytes, and recent processors multiply it faster. Where they have no such
#   instructions it is slower, and the step is left out.
# - **Packing** sorts the weights once into the blocks that the CPU's convolution reads, instead of
#   at every call. It also applies SiLU to each value before that is written, which saves another
#   pass over the map. This is what `vision predict` runs.
# - **Export** writes the operations and weights as an ONNX file, for a program that runs such files
#   without Python, here OpenVINO. It needs `pip install onnx onnxscript openvino threadpoolctl`.

# %%
from helpers.runtime.device import network_dtype
from helpers.yolo11.packing import pack

plain, dtype = fused(network), network_dtype(image.device)
rivals = {"as built": lambda: network(image), "fused": lambda: plain(image)}
rivals["channels last"] = lambda: model(ordered)
halved, packed, given = fused(model).to(dtype), fused(model), ordered.to(dtype)
if dtype == torch.bfloat16:
    rivals["bfloat16"] = lambda: halved(given)
if torch.backends.mkldnn.is_available():
    pack(packed, dtype)
    rivals["packed"] = lambda: packed(given)

# %% [markdown]
# Export starts from a checkpoint, so we save an untrained one: speed does not depend on what the
# weights have learned. The step is left out if the extra is missing.

# %%
import importlib.util

from helpers.detector import DetectorSpec
from helpers.inference.checkpoint import Checkpoint, no_hashes
from helpers.yolo11 import YOLO11

needed = ["openvino", "onnxscript", "threadpoolctl"]
if lesson.profile != "smoke" and all(map(importlib.util.find_spec, needed)):
    detector = YOLO11(DetectorSpec(tuple(map(str, range(80))), "yolo11n", side))
    Checkpoint(detector, {}, "generated", no_hashes(), epoch=0).save(lesson.folder / "untrained.pt")
    export = api.export(checkpoint=lesson.folder / "untrained.pt", overwrite=True)
    exported = api.Predictor(export.path).detector
    rivals["exported"] = lambda: exported(given)

# %% [markdown]
# Now the rivals take turns. Each turn is five calls, because one library's threads stay busy for a
# moment into the next one's turn.

# %%
bursts = {name: lambda run=run: [run() for _ in range(5)] for name, run in rivals.items()}
medians = profiling.interleaved_medians(bursts, lesson.pick(1, 7))
times = {name: 1000 * time / 5 for name, time in medians.items()}
lesson.show(
    plots.rankings(list(times), {f"milliseconds for one image of {side} pixels": [*times.values()]})
)
lesson.report(speed_up=times["as built"] / min(times.values()))

# %% [markdown]
# The count of FLOPs is the same in every row, so FLOPs alone cannot tell you a speed. Nor does
# every trick pay on every machine: a step of a millisecond or two is within the noise that we saw
# above. Fusion alone may buy no more than that, but packing needs it.
#
# bfloat16 has a price: it keeps only 8 binary digits of a number. So only the network runs in it,
# and boxes are decoded in float32. Here is what it would make of the coordinates 600 to 608:

# %% tags=["nbval-check-output"]
print(torch.arange(600.0, 609).bfloat16().int().tolist())

# %% [markdown]
# ## Bug clinic: half the FLOPs
#
# Many walk-throughs count YOLO11n with a tool called `thop`, print its first result as "GFLOPs",
# and find half the published figure. Nothing is missing from their network. That tool counts
# multiply-adds, and so does `torchinfo`.

# %%
full_size = torch.zeros(1, 3, 640, 640)
counts = {"torch's FLOP counter": profiling.count_flops(plain, full_size)}
counts["torchinfo"] = summary(plain, input_data=full_size, verbose=0).total_mult_adds
if importlib.util.find_spec("thop"):  # it comes with Ultralytics
    import thop

    counts["thop"] = thop.profile(fused(network), (full_size,), verbose=False)[0]
rows = [[tool, count / 1e9, count / 6.5e9] for tool, count in counts.items()]
lesson.table(["tool", "billions", "share of the published 6.5"], rows)

# %% [markdown]
# Set such a figure beside a rival's true FLOPs, and the network looks twice as efficient as it is.
#
# **The check that catches it:** before you trust a counter, give it one layer that you can count by
# hand, as we did at the top.
#
# ## Exercises
#
# **1.** Count the FLOPs of a convolution without a bias. `inputs` and `outputs` are numbers of
# channels, `kernel` is the side of a square kernel, and `height` and `width` are the output's.


# %%
def conv_flops(inputs, outputs, kernel, groups, height, width): ...


lesson.check(conv_flops)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def conv_flops(inputs, outputs, kernel, groups, height, width):
#     return 2 * height * width * outputs * kernel**2 * inputs // groups
# ```
# </details>
#
# **2.** Fold a batch norm into a convolution with a single weight and no bias. Return the pair
# `(new weight, bias)`. Leave $\varepsilon$ out.


# %%
def fold_norm(weight, gamma, beta, mean, variance): ...


lesson.check(fold_norm)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def fold_norm(weight, gamma, beta, mean, variance):
#     gain = gamma / variance**0.5
#     return gain * weight, beta - gain * mean
# ```
# </details>
#
# **3.** By the roofline, what is the least time in which a layer can run, in seconds? `peak` is in
# FLOPs per second, and `bandwidth` in bytes per second.


# %%
def least_time(flops, moved_bytes, peak, bandwidth): ...


lesson.check(least_time)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def least_time(flops, moved_bytes, peak, bandwidth):
#     return max(flops / peak, moved_bytes / bandwidth)
# ```
# </details>
#
# ## What is left open
#
# The network is fast, and it knows nothing. With 8,400 anchor points and a handful of objects,
# which point should learn which object? That is [notebook 11](11_yolo11_training.ipynb).

# %%
lesson.finish()
