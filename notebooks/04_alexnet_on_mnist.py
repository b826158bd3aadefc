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
# # 04 · AlexNet in PyTorch
#
# In notebook 03 every layer needed a backward pass written by hand. **What does a framework do for
# us, and is it really the same computation?**
#
# You will meet tensors and autograd, prove that PyTorch's AlexNet equals ours, and add the four
# tools of modern training one at a time. Then you will train it to read all but a few digits in a
# thousand, look inside it, and count its memory. The notebook runs in two to three minutes on two
# recent CPU cores, and in up to ten on older ones.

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
import torch

from helpers import plots
from helpers.lesson import Choice, Lesson, Slider

# %% tags=["parameters"]
profile = None  # "smoke" (a quick check), "laptop" or "full"; None reads VISION_PROFILE
seed = 0
root = None  # a folder that holds MNIST; None uses the data folder

# %%
lesson = Lesson("04_alexnet_on_mnist", profile, seed, needs="mnist", root=root)
train, val, test = (lesson.mnist.split(name) for name in ("train", "val", "test"))
if lesson.profile == "smoke":
    train, val, test = (part.take(slice(256)) for part in (train, val, test))

# %% [markdown]
# ## Tensors and autograd
#
# A *tensor* is PyTorch's array. It is used like NumPy's, but it can live on a GPU, and it can
# remember how it was made. Mark a tensor with `requires_grad`, and every operation on it is
# recorded. `backward()` then walks the record in reverse and applies each operation's backward
# rule, as our `Sequential.backward` did. This is *autograd*. Here is the neuron of notebook 02:

# %%
record = {
    "w": "requires_grad\nreceives w.grad",
    "z = w · x": "going back,\nmultiply by x",
    "a = σ(z)": "going back,\nmultiply by a (1 − a)",
    "L = ½ (a − 1)²": "going back,\nstart with a − 1",
}
lesson.show(plots.flow(record))

# %% [markdown]
# Read the boxes from right to left and multiply, and you have the chain rule. Autograd must give
# the same.

# %% tags=["nbval-check-output"]
w, x = torch.tensor([0.5, -1.0], requires_grad=True), torch.tensor([2.0, 3.0])
a = torch.sigmoid(w @ x)
loss = 0.5 * (a - 1) ** 2
loss.backward()

by_hand = ((a - 1) * a * (1 - a) * x).detach()  # detach: the numbers without the record
print("by hand: ", by_hand)
print("autograd:", w.grad)
torch.testing.assert_close(w.grad, by_hand)

# %% [markdown]
# ## The same AlexNet
#
# PyTorch's layers have a `forward` and nothing else to write. Its `Linear` is our `Dense`, and
# `inplace` lets a ReLU overwrite its input to save memory. This builds the network from the same
# table as notebook 03; leave `batch_norm` and `dropout` aside for now. `torch.no_grad` turns the
# recording off while the weights are copied.

# %%
from helpers.alexnet import copy_weights, numpy_alexnet, to_torch_layout, torch_alexnet

lesson.source(torch_alexnet, to_torch_layout, copy_weights)

# %% [markdown]
# Give both networks the same weights and the same digits, in 64-bit floats so that rounding hides
# nothing. The outputs and all the gradients must agree.

# %% tags=["nbval-check-output"]
from torch.nn import functional

from helpers.scratch import cross_entropy

ours, theirs = numpy_alexnet(np.random.default_rng(seed)).in_float64(), torch_alexnet().double()
copy_weights(ours, theirs)
images, labels = train.images[:4, :, :, None] / 255, train.labels[:4]

our_logits, their_logits = ours.forward(images), theirs(to_torch_layout(images))
ours.backward(cross_entropy(our_logits, labels)[1])
functional.cross_entropy(their_logits, torch.from_numpy(labels).long()).backward()

torch.testing.assert_close(to_torch_layout(our_logits), their_logits, atol=1e-10, rtol=0)
for mine, other in zip(ours.parameters, theirs.parameters(), strict=True):
    torch.testing.assert_close(to_torch_layout(mine.gradient), other.grad, atol=1e-10, rtol=0)
total = sum(parameter.numel() for parameter in theirs.parameters())
print(f"The logits and all {total:,} gradients agree to 1e-10.")

# %% [markdown]
# ## A training loop in ten lines
#
# Every PyTorch program has this loop somewhere: take a shuffled batch, find its loss, go backwards,
# and let the optimiser `step` the weights. The one surprise is `zero_grad`: `backward` *adds* to
# each `.grad`, so the last step's gradient has to be cleared first. `as_input` turns bytes into
# floats from 0 to 1, and `rate` is for a schedule, further down.

# %%
from helpers.training.classification import ClassificationTask, accuracy_of, as_input, logits_of

few = train.take(slice(lesson.pick(smoke=128, laptop=6400)))


def short_run(model, optimiser, rate=None):
    inputs, labels = as_input(few.images, model), torch.from_numpy(few.labels).long()
    batches = [batch for _ in range(2) for batch in torch.randperm(len(labels)).split(64)]
    for step, batch in enumerate(batches):
        if rate:
            optimiser.param_groups[0]["lr"] = rate(step, len(batches))
        loss = functional.cross_entropy(model(inputs[batch]), labels[batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return 100 * (1 - accuracy_of(model, val))


# %% [markdown]
# To try ideas quickly, we use a network a quarter as wide, and two epochs of a few thousand digits.
# The result is the share of validation digits that it gets wrong. So short a run owes much to luck,
# so each idea gets three seeds.

# %%
wrong = {}


def experiment(name, optimiser, lr, rate=None, **options):
    settings, wrong[name] = {"momentum": 0.9} if optimiser is torch.optim.SGD else {}, []
    for trial in range(lesson.pick(smoke=1, laptop=3)):
        torch.manual_seed(seed + trial)
        model = torch_alexnet(width=0.25, **options)
        wrong[name].append(short_run(model, optimiser(model.parameters(), lr, **settings), rate))
    print(f"{name}: {', '.join(f'{share:.1f}%' for share in wrong[name])} wrong{lesson.mark}")


# %% [markdown]
# We start with what we have: SGD with momentum.

# %%
experiment("SGD with momentum", torch.optim.SGD, lr=0.02)

# %% [markdown]
# ### Batch norm
#
# That is no better than guessing, though the same network learned well in notebook 03. The reason
# is the starting weights. PyTorch's lie within $\pm\sqrt{1 / n}$, where He's rule has $\pm\sqrt{6 /
# n}$, so the signal shrinks at each of the eight layers, and little is left to learn from. *Batch
# normalisation* cures that. We put it before each convolution's ReLU. It rescales each channel by
# the mean $\mu$ and the spread $\sigma$ that it has over the batch and all positions. (This
# $\sigma$ is no sigmoid. Its square, the *variance*, is the mean squared distance from $\mu$.)
#
# $$\hat x = \frac{x - \mu}{\sqrt{\sigma^2 + \varepsilon}}$$
#
# The tiny $\varepsilon$ avoids dividing by 0. Usually a learned scale and shift follow; we leave
# them out (`affine=False`), so that our parameters stay as they were. Here it is on three numbers:

# %% tags=["nbval-check-output"]
values = torch.tensor([[1.0], [2.0], [6.0]])  # a batch of three, with one channel
by_hand = (values - 3) / (14 / 3 + 1e-5) ** 0.5  # the mean is 3, and the variance (4 + 1 + 9) / 3
print(by_hand.flatten())
torch.testing.assert_close(torch.nn.BatchNorm1d(1, affine=False)(values), by_hand)

# %% [markdown]
# After training, the layer switches to averages that it kept along the way, so that one image's
# result does not depend on its batch. `model.train()` and `model.eval()` choose between the two.
#
# The plot follows the signal through the seven ReLUs; the last two come after dense layers, which
# have no batch norm. The *spread* is how much a value differs from digit to digit: its standard
# deviation, averaged over the layer.

# %%
starts = {"PyTorch's weights": torch_alexnet(0.25), "He's weights": torch_alexnet(0.25)}
starts["PyTorch's, with batch norm"] = torch_alexnet(0.25, batch_norm=True)
copy_weights(numpy_alexnet(np.random.default_rng(seed), 0.25), starts["He's weights"])
lines = {}
for name, untrained in starts.items():
    signal, spreads = as_input(few.images[:128], untrained), []
    for layer in untrained:
        signal = layer(signal).detach()
        if isinstance(layer, torch.nn.ReLU):
            spreads.append(float(signal.std(dim=0).mean()))
    lines[name] = range(1, 8), spreads
lesson.show(
    plots.curves(lines, "layer", "spread from digit to digit", "Before training", log_y=True)
)

# %% [markdown]
# From PyTorch's start, the last layers see almost the same numbers whatever the digit. With He's
# weights the differences last, and batch norm keeps them through all five convolutions whatever the
# weights. Now train again.

# %%
experiment("+ batch norm", torch.optim.SGD, lr=0.02, batch_norm=True)

# %% [markdown]
# ### Dropout
#
# In training, *dropout* zeroes each value with probability $p$, and divides the survivors by $1-p$
# so that the average stays the same. No neuron can rely on any one other, which makes memorising
# harder. After `model.eval()` it does nothing. It is a cure for long training on little data, so
# do not expect it to help a run this short.

# %%
dropout, eights = torch.nn.Dropout(p=0.2), torch.full((3, 5), 8.0)
tables = {
    "input": eights,
    "training, p = 0.2": dropout(eights),
    "evaluation": dropout.eval()(eights),
}
assert set(tables["training, p = 0.2"].unique().tolist()) <= {0, 8 / (1 - 0.2)}
lesson.show(plots.number_grids({title: table.numpy() for title, table in tables.items()}))
experiment("+ dropout", torch.optim.SGD, lr=0.02, batch_norm=True, dropout=0.2)

# %% [markdown]
# ### AdamW
#
# SGD moves a weight in proportion to its gradient, and gradients differ hugely from layer to layer,
# so no one learning rate suits them all. *Adam* keeps two running averages for each weight: $m$ of
# its gradient $g$, and $v$ of the gradient's square. By default they are
#
# $$m \leftarrow 0.9\,m + 0.1\,g \qquad v \leftarrow 0.999\,v + 0.001\,g^2$$
#
# Both start at 0, so they are too small at first. At step $t$, Adam makes up for that with $\hat m
# = m / (1 - 0.9^t)$ and $\hat v = v / (1 - 0.999^t)$. Then it divides one by the root of the other.
# Every weight then moves by up to about the learning rate $\eta$ a step, whatever the scale of its
# gradient. The *W* is for *weight decay*, a gentle pull $\lambda$ towards 0:
#
# $$w \leftarrow w - \eta \left( \frac{\hat m}{\sqrt{\hat v} + \varepsilon} + \lambda w \right)$$
#
# On the first step, $\hat m = g$ and $\hat v = g^2$, and the fraction is just the gradient's sign:

# %% tags=["nbval-check-output"]
weights = torch.ones(3, requires_grad=True)
weights.grad = torch.tensor([1000.0, 0.001, -5.0])
by_hand = 1 - 0.1 * (weights.grad.sign() + 0.01 * 1)
torch.optim.AdamW([weights], lr=0.1, weight_decay=0.01).step()
print(weights.detach())
torch.testing.assert_close(weights.detach(), by_hand)

# %% [markdown]
# Here is that first step for gradients of many sizes, beside SGD's at the same learning rate.

# %%
powers, first_steps = range(-4, 3), {}
for method in (torch.optim.SGD, torch.optim.AdamW):
    zeros = torch.zeros(len(powers), requires_grad=True)
    zeros.grad = torch.tensor([10.0**power for power in powers])
    method([zeros], lr=0.1).step()
    first_steps[method.__name__] = powers, zeros.detach().abs().tolist()
lesson.show(plots.curves(first_steps, "gradient, as a power of 10", "size of the step", log_y=True))
experiment("+ AdamW", torch.optim.AdamW, lr=3e-3, batch_norm=True, dropout=0.2)

# %% [markdown]
# ### A schedule
#
# Large steps make quick progress, but keep the weights jittering around a good place. So lower the
# rate to 0 by the end. And raise it gently at the start, a *warm-up*, while Adam's averages rest on
# only a few batches. `WARM_UP` is the share of the steps that this takes, a tenth.

# %%
from helpers.training.loop import Trainer
from helpers.training.optimising import Schedule

rate = Schedule(epochs=2, batch_size=64, lr=3e-3).learning_rate
lesson.source(Schedule.learning_rate)
rates = [rate(step, 200) for step in range(200)]
lesson.show(plots.curves({"rate": (range(200), rates)}, "step", "learning rate"))
experiment("+ a schedule", torch.optim.AdamW, lr=3e-3, rate=rate, batch_norm=True, dropout=0.2)

# %% [markdown]
# Here are the five together. Each keeps the changes above it.

# %%
columns = {
    "digits wrong (%), mean of the seeds": [np.mean(shares) for shares in wrong.values()],
    "worst seed less best (points)": [np.ptp(shares) for shares in wrong.values()],
}
lesson.show(plots.rankings(list(wrong), columns))

# %% [markdown]
# Batch norm lets plain SGD train this network from PyTorch's starting weights. Do not rank the
# batch norm, dropout and AdamW rows: at a constant rate the weights are still jittering when the
# run stops, and the seeds differ about as much as the rows. The schedule's gift is that the run
# ends settled, so its seeds agree.
#
# ## The shared loop takes over
#
# From here on, the course uses one loop for every model, which `lesson.fit` runs. It is the ten
# lines above with AdamW and this schedule built in. A *task* tells it how to get the loss for a
# batch. Ours adds three things:
#
# - `distort` turns, stretches and shifts each digit a little, as an augmentation.
# - *Label smoothing* asks for a probability of 0.91 for the right class and 0.01 for each other, so
#   the logits need not grow without end. Each class's $-\log p$ counts by its share, so even a
#   perfect answer has a loss of $-0.91 \log 0.91 - 9 \cdot 0.01 \log 0.01$, which is 0.5.
# - `run_network` computes in `bfloat16`, a 16-bit float, where the hardware has it. That about
#   doubles the speed.

# %%
lesson.source(ClassificationTask.losses)

# %% [markdown]
# The loop's step adds up the task's losses, and then makes our three calls: `zero_grad`, `backward`
# and `step`. Two details are new. `pace` lowers the rate for a dense layer with more than 1,024
# inputs, whose outputs would otherwise jump too far. `scaler` matters only on a GPU that computes
# in `float16`, where tiny gradients would round to 0: it multiplies the loss by a large number, and
# divides the gradients by it again. Elsewhere it just passes the calls on.

# %%
lesson.source(Trainer.train_step)

# %% [markdown]
# For the real run, at full width, we start from notebook 03's He weights. As notebook 03 showed,
# they need no batch norm, so the network can stay exactly the one that we proved equal to ours. The
# test digits are used once, at the end.

# %%
import time

torch.manual_seed(seed)
model = torch_alexnet()
copy_weights(numpy_alexnet(np.random.default_rng(seed)), model)
task = ClassificationTask(model, train, val, distortion=0.15, label_smoothing=0.1)
start = time.perf_counter()
lesson.fit(task, epochs=lesson.pick(1, 4, full=20), lr=1.5e-3, batch_size=128, quiet=False)
lesson.report(training_seconds=round(time.perf_counter() - start))
lesson.report(test_accuracy=accuracy_of(model, test))

# %% [markdown]
# ## Looking inside
#
# The first layer's 32 filters are 3 × 3, with red for positive weights and blue for negative. Some
# set one side or corner against the other, like the edge kernel that we wrote by hand. Many still
# look much like their random start, which is enough to pick out strokes.

# %%
filters = model[0].weight.detach().cpu()[:, 0].numpy()
lesson.show(plots.image_grid(filters, columns=16, signed=True))

# %% [markdown]
# Follow one digit through the network. Each row has ten channels of one convolution, after its
# pool, if it has one, and its ReLU. The early maps are still pictures of strokes. The late ones are
# coarse and sparse, and no longer look like the digit.

# %%
signal, maps = as_input(val.images[val.labels == 3][:1], model), {}
for layer in model.eval():
    signal = layer(signal).detach()
    if isinstance(layer, torch.nn.ReLU) and signal.ndim == 4:
        side = signal.shape[-1]
        maps[f"conv {len(maps) + 1}\n{side} × {side}"] = signal[0, :10].cpu().numpy()
lesson.show(plots.image_rows(maps))

# %% [markdown]
# These are the validation digits whose true label got the lowest probability. See how many you
# would have read as labelled.

# %%
probabilities = logits_of(model, val.images).softmax(dim=1).numpy()
worst = probabilities[np.arange(len(val.labels)), val.labels].argsort()[:10]
titles = [f"label {val.labels[n]}\nread as {probabilities[n].argmax()}" for n in worst]
lesson.show(plots.image_grid(val.images[worst], titles))

# %% [markdown]
# ## A memory ledger
#
# This network was once ported to C to train inside an *enclave*, a sealed part of a processor's
# memory, with a tight budget and no way to ask for more. Everything had to be counted in advance,
# in four blocks:
#
# $$\text{bytes} = \text{bytes per value} \times
# (\underbrace{P}_\text{weights} + \underbrace{P}_\text{gradients} +
# \underbrace{N A}_\text{activations} + \underbrace{N A}_\text{errors})$$
#
# $P$ is the number of single weights and biases, and $N$ the batch size. $A$ counts the
# *activations*, the outputs of all the layers for one image, which the backward pass needs. The
# formula leaves out the image itself, which is kept too but has no error. The ledger gives it a
# row. Here it is in kilobytes, for one image in 64-bit floats:

# %%
from helpers.alexnet import memory_ledger

ledger = memory_ledger(batch_size=1, bytes_per_value=8)
rows = [[name, *(f"{size / 1000:,.1f}" for size in entry)] for name, entry in ledger.items()]
lesson.table(["kB", "weights", "gradients", "activations", "errors"], rows)

# %% [markdown]
# No network was built for that. Each row comes from the table of layers alone:

# %%
lesson.source(memory_ledger)

# %% [markdown]
# The weights are mostly in the first dense layer, while nearly all the activations belong to the
# convolutions and pools. The ledger is only arithmetic, so check it against the arrays that our
# NumPy network really makes. ReLU and Flatten are left out of both, because a careful program does
# them in place; ours makes copies.

# %% tags=["nbval-check-output"]
from helpers.scratch import Flatten, ReLU

counted = [layer for layer in ours.layers if not isinstance(layer, ReLU | Flatten)]
real, flowing = {"weights": 0, "gradients": 0, "activations": images.nbytes, "errors": 0}, images
for layer in ours.layers:
    flowing = layer.forward(flowing)
    real["activations"] += flowing.nbytes * (layer in counted)
    real["weights"] += sum(parameter.value.nbytes for parameter in layer.parameters)
    real["gradients"] += sum(parameter.gradient.nbytes for parameter in layer.parameters)
for layer in reversed(ours.layers):  # the logits serve as an error of the right shape
    real["errors"] += flowing.nbytes * (layer in counted)
    flowing = layer.backward(flowing)

for block, size in real.items():
    planned = sum(getattr(entry, block) for entry in memory_ledger(len(images), 8).values())
    print(f"{block:<12} ledger {planned:>11,}   arrays {size:>11,}")
    assert planned == size

# %% [markdown]
# Now fit it into a budget. The weights are a fixed cost, and the batch pays by the image. The
# ledger is a floor: momentum would add another block the size of the weights and Adam two, and the
# window matrices of notebook 03 buy their speed with memory as well.


# %%
def against_budget(budget_mb, batch_size, precision):
    bytes_per_value = {"float64": 8, "float32": 4, "bfloat16": 2}[precision]
    entries = memory_ledger(batch_size, bytes_per_value).values()
    blocks = {block: sum(getattr(entry, block) for entry in entries) / 1e6 for block in real}
    return plots.budget_bar(blocks, budget_mb, "MB")


sizes = {"budget_mb": Slider(8, 256, value=96, step=4), "batch_size": Slider(1, 256, value=32)}
lesson.explore(against_budget, **sizes, precision=Choice(["float64", "float32", "bfloat16"]))

# %% [markdown]
# ## Bug clinic: buffers of the wrong size
#
# In C, each block is one flat run of memory, and an array is just a place in it. If too little room
# is set aside for one array, nothing stops it from running on into the next. `lay_out` imitates
# that with views.

# %%
from itertools import accumulate, combinations


def lay_out(arrays, room):
    """Write the arrays one after another into a flat block, with this much room for each."""
    block = np.zeros(sum(array.size for array in arrays) + sum(room))
    starts = accumulate(room, initial=0)
    views = [
        block[at : at + array.size].reshape(array.shape)
        for at, array in zip(starts, arrays, strict=False)
    ]
    for view, array in zip(views, arrays, strict=True):
        view[:] = array
    return views


def overlaps(views):
    return sum(np.shares_memory(first, second) for first, second in combinations(views, 2))


# %% [markdown]
# Here are three arrays, `a`, `b` and `c`, of 4, 3 and 2 values. If `a` gets room for only 2, then
# `b` is written over its end. Nothing complains, but `a` still reads offsets 0 to 3, and gets two
# of `b`'s values.

# %%
strips = {
    "room for 4, 3 and 2": ["a0", "a1", "a2", "a3", "b0", "b1", "b2", "c0", "c1"],
    "room for 2, 3 and 2": ["a0", "a1", "b0", "b1", "b2", "c0", "c1"],
}
lesson.show(plots.memory_strips(strips))
small = [np.array([10, 11, 12, 13]), np.array([20, 21, 22]), np.array([30, 31])]
print("a was", small[0], "and reads back as", lay_out(small, room=[2, 3, 2])[0].astype(int))

# %% [markdown]
# **Biases sized by the wrong layers.** The port gave its three dense layers room for 128, 256 and
# 256 biases, the widths of the last three convolutions. They need 1,024, 512 and 10. We store the
# trained network's biases that way, and read them back.

# %%
import copy

biases = [
    layer.bias.detach().cpu().numpy() for layer in model if isinstance(layer, torch.nn.Linear)
]
sample, rows = val.take(slice(1000)), []
for name, room in {"right": [1024, 512, 10], "bug": [128, 256, 256]}.items():
    views, ported = lay_out(biases, room), copy.deepcopy(model)
    dense = [layer for layer in ported if isinstance(layer, torch.nn.Linear)]
    for layer, view in zip(dense, views, strict=True):
        layer.bias.data.copy_(torch.from_numpy(view))
    lost = sum(int(np.sum(view != bias)) for view, bias in zip(views, biases, strict=True))
    moved = float((logits_of(ported, sample.images) - logits_of(model, sample.images)).abs().max())
    rows.append([name, overlaps(views), lost, moved, accuracy_of(ported, sample)])
lesson.table(
    ["", "overlapping pairs", "biases overwritten", "largest change of a logit", "accuracy"], rows
)

# %% [markdown]
# Hundreds of biases are overwritten, and the accuracy barely notices, because biases are small. A
# bug like this can live for years.
#
# **A buffer with the next layer's width.** Each dense layer saves its input for the backward pass.
# Here those copies, of 2,304, 1,024 and 512 values, get room for 1,024, 512 and 10. The forward
# pass never reads them, so the outputs are right and only the gradients suffer.

# %%
from helpers.scratch import Dense

dense = [layer for layer in ours.layers if isinstance(layer, Dense)]
rows, gradients = [], {}
for name, room in {"right": [2304, 1024, 512], "bug": [1024, 512, 10]}.items():
    error = cross_entropy(ours.forward(images[:1]), labels[:1])[1]
    views = lay_out([layer.inputs for layer in dense], room)
    for layer, view in zip(dense, views, strict=True):
        layer.inputs = view
    ours.backward(error)
    gradients[name] = [layer.weights.gradient.copy() for layer in dense]
    pairs = zip(gradients[name], gradients["right"], strict=True)
    gaps = [np.linalg.norm(found - right) / np.linalg.norm(right) for found, right in pairs]
    rows.append([name, overlaps(views), *(f"{gap:.0%}" for gap in gaps)])
lesson.table(["", "overlapping pairs", "gradient off by: dense 1", "dense 2", "dense 3"], rows)

# %% [markdown]
# The last layer escapes, because its copy is written last and nothing lands on top of it.
#
# **The check that catches both:** no two arrays may share memory. Better still, never type a size.
# Work each one out from the table of layers, as `memory_ledger` does, and compare it with the real
# array, as we did above.
#
# ## Exercises
#
# **1.** Write batch norm for a NumPy array (examples, channels), without $\varepsilon$ and without
# the learned scale and shift. The variance is the mean of the squared distances from the mean, as
# in our example.


# %%
def normalise_batch(values): ...


lesson.check(normalise_batch)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def normalise_batch(values):
#     return (values - values.mean(axis=0)) / values.std(axis=0)
# ```
# </details>
#
# **2.** Write dropout's training step for NumPy arrays. `keep` has a 1 for each value that survives
# and a 0 for each that is dropped, and `p` is the probability of being dropped.


# %%
def apply_dropout(values, keep, p): ...


lesson.check(apply_dropout)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def apply_dropout(values, keep, p):
#     return values * keep / (1 - p)
# ```
# </details>
#
# **3.** Using the ledger's formula, return the largest batch that fits in a budget of bytes, or 0
# if none does. `parameters` is $P$, and `activations_per_image` is $A$. A batch that fills the
# budget exactly still fits.


# %%
def largest_batch(budget, parameters, activations_per_image, bytes_per_value): ...


lesson.check(largest_batch)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def largest_batch(budget, parameters, activations_per_image, bytes_per_value):
#     spare = budget - 2 * parameters * bytes_per_value
#     return max(0, spare // (2 * activations_per_image * bytes_per_value))
# ```
# </details>
#
# ## What is left open
#
# A classifier needs one object, cut out and centred. Real pictures hold several, anywhere. To say
# *where* they are we need boxes, the subject of [notebook 05](05_boxes_and_nms.ipynb).

# %%
lesson.finish()
