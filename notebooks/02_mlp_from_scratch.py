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
# # 02 · A neural network from scratch
#
# The class means of notebook 01 got most images wrong, and had no way to improve. **How can a
# program learn from its mistakes, and why does a first attempt so often learn almost nothing?**
#
# You will build a *multi-layer perceptron* (MLP) in NumPy, with every derivative written by hand.
# Then you will run the network that beginners usually write first, and repair it one change at a
# time. The notebook runs in one to two minutes on two CPU cores.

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
from helpers.lesson import Lesson, Slider

# %% tags=["parameters"]
profile = None  # "smoke" (a quick check), "laptop" or "full"; None reads VISION_PROFILE
seed = 0
root = None  # a folder that holds CIFAR-10's binary edition; None uses the data folder

# %%
lesson = Lesson("02_mlp_from_scratch", profile, seed, needs="cifar10", root=root)
train = lesson.cifar10.train.take(lesson.pick(smoke=slice(1000), laptop=slice(None)))
val = lesson.cifar10.val.take(lesson.pick(smoke=slice(500), laptop=slice(None)))

# %% [markdown]
# ## One neuron
#
# A *neuron* multiplies each input $x_i$ by a *weight* $w_i$, adds them up with a *bias* $b$, and
# squashes the sum into the range 0 to 1 with the *sigmoid*, $\sigma(z) = 1 / (1 + e^{-z})$. A
# *loss* says how far its output is from the target $t$.

# %%
chain = {
    "inputs": "x₁, x₂",
    "weighted sum": "z = w₁x₁ + w₂x₂ + b",
    "sigmoid": "a = σ(z)",
    "loss": "L = ½ (a − t)²",
}
lesson.show(plots.flow(chain))

# %% [markdown]
# To lower the loss we need its slope with respect to each weight, written $\partial L / \partial
# w_i$: how fast $L$ changes when that weight alone moves. The chain rule gives it by walking that
# picture from right to left, and multiplying one local slope per box. The sigmoid's slope is
# $e^{-z} / (1 + e^{-z})^2$, which is just $a (1 - a)$.
#
# $$\frac{\partial L}{\partial w_i} = \underbrace{(a - t)}_{\partial L / \partial a} \cdot
# \underbrace{a (1 - a)}_{\partial a / \partial z} \cdot
# \underbrace{x_i}_{\partial z / \partial w_i}$$
#
# All those slopes together are the *gradient*. *Gradient descent* takes a small step against it,
# $w_i \leftarrow w_i - \eta \, \partial L / \partial w_i$, where $\eta$ is the *learning rate*.
# The bias moves like a weight whose input is always 1. Here is a neuron learning "both inputs are
# on", in plain Python, with $\eta = 1$. Its four outputs should approach 0, 0, 0 and 1.

# %% tags=["nbval-check-output"]
import math

cases = [([0, 0], 0), ([0, 1], 0), ([1, 0], 0), ([1, 1], 1)]
weights, bias = [0.0, 0.0], 0.0
for epoch in range(1001):
    outputs = []
    for inputs, target in cases:
        total = bias + sum(weights[i] * inputs[i] for i in range(2))
        outputs.append(output := 1 / (1 + math.exp(-total)))
        error = (output - target) * output * (1 - output)  # the slope of the loss at `total`
        for i in range(2):
            weights[i] -= 1.0 * error * inputs[i]
        bias -= 1.0 * error
    if epoch in (0, 100, 1000):
        print(f"epoch {epoch:4}: outputs {[round(value, 2) for value in outputs]}")

# %% [markdown]
# ## Layers
#
# A *dense layer* is many neurons that share their inputs. Put each neuron's weights in a row of a
# matrix $W$, and each example of a *batch* in a row of $X$, and all the sums are one matrix
# product. Stack such layers, and you have a network. Here one neuron's weights, a row of $W$, are
# bold.

# %%
lesson.show(plots.neurons({"inputs": 5, "first layer": 4, "second layer": 3, "outputs": 2}))

# %% [markdown]
# Going backwards, we call the slope of the loss with respect to an array that array's **error**. A
# layer is handed the error $E$ of its outputs $Z$, and has two jobs: find the gradient of its own
# weights, and pass on the error of its inputs. Both are the neuron's rule again, summed. A weight
# touches every example, so its gradient adds up error × input over the batch. An input feeds every
# neuron, so its error adds up error × weight over the neurons. With $^\top$ for the transpose,
# which exchanges rows and columns (`.T` in NumPy):
#
# $$Z = X W^\top + b \qquad \frac{\partial L}{\partial W} = E^\top X \qquad
# \frac{\partial L}{\partial b} = \sum_\text{rows} E \qquad \frac{\partial L}{\partial X} = E W$$
#
# The picture has two examples, three inputs and two neurons, all counted from 0. The marked weight
# joins input 1 to neuron 0. Its gradient is column 0 of $E$ times column 1 of $X$, added up over
# the batch: 1 × 2 + 2 × 0.

# %%
X, E = np.array([[1.0, 2, 0], [3, 0, 1]], np.float32), np.array([[1.0, 0], [2, -1]], np.float32)
tables = {"inputs X": X, "error E": E, "gradient of W": E.T @ X}
marked = {"inputs X": [(1, 0, 2, 2)], "error E": [(0, 0, 1, 2)], "gradient of W": [(1, 0, 2, 1)]}
lesson.show(plots.number_grids(tables, marked))

# %% [markdown]
# Three loops give the whole table, and the course's `Dense` layer must agree with them.

# %% tags=["nbval-check-output"]
from helpers.scratch import Dense, ReLU, Sequential, Sigmoid

by_loops = np.zeros((2, 3))
for example in range(2):
    for neuron in range(2):
        for i in range(3):
            by_loops[neuron, i] += E[example, neuron] * X[example, i]

layer = Dense(inputs=3, outputs=2, random=np.random.default_rng(0))
layer.forward(X)
layer.find_gradients(E)
print(layer.weights.gradient)
assert np.array_equal(layer.weights.gradient, by_loops)

# %% [markdown]
# The inputs' error works in the same way, and it is what lets the layer before learn. Input 1 of
# example 1 feeds both neurons, so it collects both errors, each times the weight between them:
# 2 × 1 − 1 × 3.

# %%
layer.weights.value[:] = W = np.array([[2.0, 1, 0], [1, 3, -1]])
tables = {"error E": E, "weights W": W, "error of X": E @ W}
marked = {"error E": [(0, 1, 2, 2)], "weights W": [(1, 0, 2, 2)], "error of X": [(1, 1, 2, 2)]}
lesson.show(plots.number_grids(tables, marked))
assert np.array_equal(layer.backward(E), E @ W)

# %% [markdown]
# Here are the four formulas in code. A *parameter* is an array that is learned, here the weights or
# the biases. It keeps its `value` and its `gradient` side by side.

# %%
lesson.source(Dense)

# %% [markdown]
# Two dense layers in a row would amount to one, since a sum of sums is a sum. So an *activation
# function* goes between them, to bend the line. The sigmoid is the classic one. *ReLU*,
# $\max(z, 0)$, is the usual one now. Look at their slopes, because the error is multiplied by them
# on its way back. The sigmoid's is at most ¼, and almost 0 once $z$ is far from 0. ReLU's is
# exactly 1 wherever the neuron is on.

# %%
z, lines = np.linspace(-6, 6, 241), {}
for name, activation in {"sigmoid": Sigmoid(), "ReLU": ReLU()}.items():
    values = activation.forward(z)
    lines[name] = z[values <= 2], values[values <= 2]
    lines[f"slope of {name}"] = z, activation.backward(np.ones_like(z))
lesson.show(plots.curves(lines, "weighted sum z", "value"))
lesson.source(Sigmoid, ReLU)

# %% [markdown]
# A network is a list of layers. *Backpropagation* is nothing more than going through that list in
# reverse, with each layer handing its error to the one before.

# %%
lesson.source(Sequential.forward, Sequential.backward)

# %% [markdown]
# ## Two losses
#
# The last layer has one output per class. *Squared error* asks for a 1 at the right class and a 0
# at the others. *Cross-entropy* takes the raw sums, called *logits*, turns them into probabilities
# with the *softmax*, and charges for the probability $p_t$ of the right class:
#
# $$p_k = \frac{e^{z_k}}{\sum_j e^{z_j}} \qquad L = -\log p_t = \log \sum_j e^{z_j} - z_t$$
#
# Here $t$ is the number of the right class. The slope of the first term with respect to $z_k$ is
# $e^{z_k} / \sum_j e^{z_j}$, which is $p_k$ again. The second term involves only the right class.
# So
#
# $$\frac{\partial L}{\partial z_k} = p_k -
# \begin{cases} 1 & k = t \\ 0 & \text{otherwise} \end{cases}$$
#
# Compare how hard each loss pushes on the right class's logit. Behind a sigmoid, squared error
# gives up just when the network is most wrong, on the left. Cross-entropy pushes hardest there.

# %%
from helpers.scratch import cross_entropy, squared_error

a = Sigmoid().forward(z)  # for two classes with the other logit at 0, softmax is the sigmoid
pushes = {"cross-entropy": (z, 1 - a), "sigmoid, then squared error": (z, (1 - a) * a * (1 - a))}
lesson.show(plots.curves(pushes, "logit of the right class", "size of its error"))

# %% [markdown]
# Work one example: the logits are 2, 1 and 0, and the middle class is right. Only its error is
# negative, so a step against the error raises that logit and lowers the others.

# %% tags=["nbval-check-output"]
logits, label = np.array([[2.0, 1, 0]]), np.array([1])
probabilities = np.exp(logits[0]) / np.exp(logits[0]).sum()
loss, error = cross_entropy(logits, label)
by_hand = probabilities - [0, 1, 0]
print(f"by hand:       loss {-np.log(probabilities[1]):.3f}, error {by_hand.round(3)}")
print(f"cross_entropy: loss {loss:.3f}, error {error[0].round(3)}")
assert np.allclose(error, by_hand)

# %% [markdown]
# Each loss returns its value and the error that starts backpropagation. A batch's loss is the mean
# over its examples, so the code divides both by the batch size.

# %%
from helpers.scratch.losses import log_softmax

lesson.source(squared_error, log_softmax, cross_entropy)

# %% [markdown]
# ## Never trust a gradient
#
# A wrong gradient crashes nothing. The network often still learns, only worse. So check it against
# the definition of a slope: nudge one weight a little each way, and see how the loss moves.
#
# $$\frac{\partial L}{\partial w} \approx \frac{L(w + h) - L(w - h)}{2h}$$
#
# That takes two runs of the network per weight, far too slow for training, but it shares no code
# with backpropagation.

# %%
from helpers.scratch import gradient_errors, mlp, numerical_gradient

lesson.source(numerical_gradient)

# %% [markdown]
# `mlp` stacks dense layers of the given sizes, with the activation between them. `gradient_errors`
# finds the slopes both ways for a sample of each parameter, and gives their disagreement: 0 where
# they are equal. A nudge is tiny, so we use 64-bit floats, which keep about 16 digits.

# %% tags=["nbval-check-output"]
random = np.random.default_rng(0)
toy_inputs, toy_labels = random.normal(size=(4, 6)), np.array([0, 2, 1, 2])
for activation in (Sigmoid, ReLU):
    for loss in (squared_error, cross_entropy):
        toy = mlp([6, 16, 12, 3], random, activation).in_float64()
        worst = max(gradient_errors(toy, loss, toy_inputs, toy_labels))
        print(f"{activation.__name__:<8}{loss.__name__:<14} agrees to six digits: {worst < 1e-6}")

# %% [markdown]
# ## The update
#
# *Stochastic* gradient descent (SGD) steps after each small random batch, instead of waiting for
# the whole dataset. Each batch's gradient $g$ is noisy, so *momentum* keeps a running *velocity*,
# in which the noise cancels and the steady part adds up:
#
# $$v \leftarrow \mu v + g \qquad w \leftarrow w - \eta v$$
#
# With $\mu = 0.9$ and a gradient that is always 1, the velocity goes 1, 1.9, 2.71, and on towards
# 10.

# %% tags=["nbval-check-output"]
from helpers.scratch import SGD, Parameter

weight, velocity, value = Parameter(np.zeros(1)), 0, 0
optimiser = SGD([weight], momentum=0.9)
for gradient in (1, 1, 1):
    velocity = 0.9 * velocity + gradient
    value -= 0.1 * velocity

    weight.gradient[:] = gradient
    optimiser.step(lr=0.1)
    print(f"velocity {velocity:.2f}, by hand {value:.3f}, SGD {weight.value[0]:.3f}")
assert np.isclose(weight.value[0], value)

# %% [markdown]
# Picture a loss that is a narrow valley, $L = \frac12 (w_1^2 + 25 w_2^2)$, with its lowest point at
# (0, 0). Take 60 steps from (−10, 1). Plain descent drops down the steep side, and then creeps
# along the gentle floor. With the same learning rate, momentum swings from side to side, but
# gathers speed along the floor.

# %%
paths = {}
for momentum in (0, 0.9):
    point = Parameter(np.array([-10.0, 1.0]))
    descent, visited = SGD([point], momentum), []
    for _ in range(60):
        visited.append(point.value.copy())
        point.gradient[:] = point.value * [1, 25]
        descent.step(lr=0.005)
    paths[f"momentum {momentum}"] = tuple(np.transpose(visited))
lesson.show(plots.descents(paths, lambda a, b: (a**2 + 25 * b**2) / 2, "w₁", "w₂"))

# %% [markdown]
# The object that updates the weights is called the *optimiser*. Ours does the two lines above in
# place, which is faster: it multiplies by $\mu$ at the end of a step instead of at the start of the
# next. With it, a training step is complete. `fit_by_hand` repeats that step over the `batches` of
# each epoch, and measures the validation accuracy in between. An `SgdRecipe` holds the settings,
# among them `prepare`, the function that turns bytes into the network's inputs.

# %%
from helpers.training.by_hand import SgdRecipe, accuracy, batches, classify, fit_by_hand, sgd_step

lesson.source(SGD.step, sgd_step, batches)

# %% [markdown]
# ## The classic first attempt
#
# Our network has 3,072 inputs, 10 outputs, and between them two *hidden* layers of 128 and 64
# neurons. A first attempt usually follows an old textbook: sigmoids everywhere, squared error,
# weights drawn evenly from ±0.5, a learning rate of 0.5, and an update after every image. We give
# it one epoch on pixels divided by 255.

# %%
from helpers.datasets.preparation import Standardiser, scale_pixels, shift_and_flip

classic = {"activation": Sigmoid, "limit": 0.5, "loss": squared_error, "prepare": scale_pixels}
classic |= {
    "epochs": 1,
    "batch_size": 1,
    "lr": 0.5,
    "momentum": 0,
    "shuffle": False,
    "scheduled": False,
}

# %% [markdown]
# `attempt` trains a fresh network with such settings, and times it. It validates on a single image
# while the clock runs, and on all of them afterwards. The bug clinic will use `inputs`, `kind` and
# `data`.

# %%
import time


def attempt(activation, limit, inputs=3072, kind=Sequential, data=train, **recipe):
    """Train a fresh network. Returns it, its last row of history, and its images per second."""
    random = np.random.default_rng(seed)
    layers = mlp([inputs, 128, 64, 10], random, activation, limit).layers
    network = kind([*layers, Sigmoid()] if recipe["loss"] is squared_error else layers)
    start = time.perf_counter()
    row = fit_by_hand(network, data, val.take(slice(1)), SgdRecipe(**recipe), random)[-1]
    speed = recipe["epochs"] * len(data.labels) / (time.perf_counter() - start)
    return network, row | {"accuracy": accuracy(network, val, recipe["prepare"])}, speed


# %%
first_attempt = attempt(**classic)
lesson.report(first_attempt_accuracy=first_attempt[1]["accuracy"])

# %% [markdown]
# That is about as good as the class means of notebook 01, with four hundred thousand weights.
#
# One cause is there before training starts. Random terms partly cancel, but a sum of $n$ of them
# still grows like $\sqrt n$. So 3,072 inputs times weights of ±0.5 mostly land far out on the
# sigmoid's flat ends. Such a neuron is *saturated*: its slope is almost 0, and hardly any error
# gets through it. Move the slider to shrink the starting weights, until the outputs no longer pile
# up at 0 and 1.

# %%
unit_layer = Dense(3072, 128, np.random.default_rng(seed), limit=1)
unit_sums = unit_layer.forward(scale_pixels(train.images[:500]))  # they scale with the limit


def saturation(weight_limit):
    sigmoid = Sigmoid()
    outputs = sigmoid.forward(weight_limit * unit_sums)
    stuck = np.mean(sigmoid.backward(np.ones_like(outputs)) < 0.01)
    title = f"{stuck:.0%} have a slope below 0.01"
    return plots.histograms({title: outputs}, "output of a first-layer neuron", span=(0, 1))


lesson.explore(saturation, weight_limit=Slider(0.01, 0.5, value=0.5, step=0.01))

# %% [markdown]
# ## One repair at a time
#
# Each row below keeps all the changes above it and adds one. All get the same single epoch.
#
# - **Batches of 64.** One matrix product serves 64 images, and the weights are rewritten once
#   instead of 64 times.
# - **Standardised pixels.** Take off the mean image, and divide by the *spread*, or standard
#   deviation: the root of the mean square of what is left. A weight's gradient is error × input, so
#   inputs that are all positive push all of a neuron's weights the same way. It then learns how
#   bright an image is, and only slowly which pixels matter.
# - **Scaled starting weights**, within $\pm\sqrt{6 / n}$ for $n$ inputs, to undo that $\sqrt n$
#   (the rule of Kaiming He and colleagues). Their mean square is a third of the limit's square,
#   $2 / n$, and the 2 makes up for the half of the sums that a ReLU zeroes.
# - **Cross-entropy**, in place of the last sigmoid and the squared error.
# - **A lower learning rate**, which ReLU's larger slope will need, and then **ReLU**.
# - **Shuffling** the images before each epoch, **momentum**, and a **schedule** that raises the
#   learning rate at first and then lowers it towards 0.

# %%
from helpers.scratch.layers import starting_weights

lesson.source(Standardiser, starting_weights)

# %%
from helpers.training.optimising import Schedule

schedule, steps = Schedule(epochs=1, batch_size=64, lr=0.01), range(625)  # 40,000 images / 64
rates = {
    "constant": (steps, [0.01] * len(steps)),
    "scheduled": (steps, [schedule.learning_rate(step, len(steps)) for step in steps]),
}
lesson.show(plots.curves(rates, "step", "learning rate"))

# %% [markdown]
# The small first steps are gentle while the weights are still random. The small last ones let them
# settle, instead of jumping with each batch's noise. Now make the repairs.

# %%
standardise = Standardiser(train.images)
repairs = {
    "batches of 64": {"batch_size": 64},
    "standardised pixels": {"prepare": standardise},
    "scaled starting weights": {"limit": None},
    "cross-entropy": {"loss": cross_entropy},
    "learning rate 0.01": {"lr": 0.01},
    "ReLU": {"activation": ReLU},
    "shuffling": {"shuffle": True},
    "momentum 0.9": {"momentum": 0.9},
    "a schedule": {"scheduled": True},
}
repaired, ladder = dict(classic), {"first attempt": first_attempt}
for name, change in repairs.items():
    repaired |= change
    ladder[f"+ {name}"] = attempt(**repaired)

# %%
columns = {
    "validation accuracy (%)": [100 * row["accuracy"] for _, row, _ in ladder.values()],
    "images per second": [speed for _, _, speed in ladder.values()],
}
lesson.show(plots.rankings(list(ladder), columns))

# %% [markdown]
# The speed comes from one change, batching. The accuracy comes from several, and not in a straight
# line. Scaled starting weights gain the most, then cross-entropy and the schedule; a gap of about a
# point is noise. Standardised pixels gain little at first, because the sigmoids are still saturated.
# The lower learning rate starves the sigmoids, and ReLU wins that loss back. Shuffling changes
# nothing, because our split is already in random order, and in one epoch momentum hardly shows.
# Settings depend on each other, so another order of repairs would share out the credit differently.
#
# ## The full run
#
# Now train for longer, with ReLU, cross-entropy and the other repairs, which are the defaults. Left
# to itself the network would soon memorise the training images, so each batch is *augmented*: every
# image is moved by up to two pixels and half are mirrored, which changes the numbers and not the
# class.

# %%
originals = train.images[:10]
augmented = shift_and_flip(originals, np.random.default_rng(seed))
lesson.show(plots.image_rows({"original": originals, "augmented": augmented}))

# %% [markdown]
# The recipe was chosen on the validation images, and the test images are used only now.

# %%
random = np.random.default_rng(seed)
network = mlp([3072, 128, 64, 10], random)
epochs = lesson.pick(smoke=2, laptop=40)
recipe = SgdRecipe(standardise, epochs, batch_size=128, lr=0.025, augment=shift_and_flip)
start = time.perf_counter()
fit_by_hand(network, train, val, recipe, random, lesson.watcher())
lesson.report(training_seconds=round(time.perf_counter() - start))
lesson.report(test_accuracy=accuracy(network, lesson.cifar10.test, standardise))

# %% [markdown]
# A first-layer neuron has one weight for each value of the image, so its weights can be drawn as an
# image: the *template* that excites it most. Grey is 0. Here are the 30 with the largest weights.
# They are blobs of colour and coarse stripes, each tied to one place in the picture.

# %%
templates = network.layers[0].weights.value
largest = np.argsort(-np.linalg.norm(templates, axis=1))[:30]
lesson.show(plots.image_grid(templates[largest].reshape(-1, 3, 32, 32), signed=True))

# %% [markdown]
# A *confusion matrix* shows where the mistakes go. Each row is a true class, and the diagonal is
# what was right. Look for the pairs that share a silhouette or a background, such as cat and dog,
# or automobile and truck.

# %%
from helpers.datasets.cifar10 import CLASS_NAMES

counts = np.zeros((10, 10))
np.add.at(counts, (val.labels, classify(network, val.images, standardise)), 1)
lesson.show(plots.confusion(counts, CLASS_NAMES))

# %% [markdown]
# ## Bug clinic: the rest of the first attempt
#
# The first attempt is often written in C++, and brings more mistakes than poor settings. We switch
# each on alone, in the repaired one-epoch recipe.
#
# ### Bytes taken for floats
#
# The input is sized by pixels, 1,024, and not by values, 3,072, which leaves room for the red plane
# only. Then it is filled by copying memory, so every four bytes are *reinterpreted* as one 32-bit
# float instead of being converted. One of the four sets most of the float's exponent, so ordinary
# pixels become huge or tiny numbers. The copy wants 4,096 bytes, and runs on past the end of the
# image.


# %%
def red_only(images):  # the first half of the bug
    return standardise(images)[:, :1024]


def reinterpreted(images):  # both halves; what follows the image in memory is here the next image
    rows = images.reshape(len(images), -1)
    return np.hstack([rows, np.roll(rows, -1, axis=0)[:, :1024]]).view(np.float32)


# %% [markdown]
# Train on the right input, then with half of the bug, and then with all of it.

# %%
rows = []
for prepare in (standardise, red_only, reinterpreted):
    sample = prepare(train.images[:1000])
    with np.errstate(all="ignore"):  # C++ would not warn either
        row = attempt(**repaired | {"prepare": prepare}, inputs=sample.shape[1])[1]
        name = getattr(prepare, "__name__", "right")
        rows.append([name, sample.shape[1], f"{np.nanmax(np.abs(sample)):.2g}", row["accuracy"]])
lesson.table(["input", "values", "largest value", "accuracy"], rows)

# %% [markdown]
# **The check that catches it** is the two middle columns: print the size and the range of what the
# first layer is really given.
#
# ### Computed, and never used
#
# Three more hide in code that looks complete. The standardised pixels are computed, but the ones
# that go in are merely divided by 255. The "batch" loop updates after every image, at a rate meant
# for the average of 64. Nothing is shuffled, which did no harm above, but a dataset read folder by
# folder is sorted by class.

# %%
in_order = train.take(np.argsort(train.labels, kind="stable"))
bugs = {
    "right": {},
    "preprocessing unused": {"prepare": scale_pixels},
    "update per image": {"batch_size": 1},
    "sorted, not shuffled": {"shuffle": False, "data": in_order},
}

# %% [markdown]
# **Each check asks what reached the network**, not what the code meant to send. The input mean
# should be near 0, there should be one update per 64 images, and a batch should hold nearly every
# class. (The sorted batch's mean is off too, because it is all aeroplanes.)

# %%
rows = []
for name, bug in bugs.items():
    settings = {"data": train} | repaired | bug
    with np.errstate(all="ignore"):
        _, row, speed = attempt(**settings)
    feed = SgdRecipe(settings["prepare"], 1, batch_size=64, lr=0, shuffle=settings["shuffle"])
    inputs, labels = next(batches(settings["data"], feed, np.random.default_rng(seed)))
    rows.append(
        [name, float(inputs.mean()), row["step"], len(set(labels)), round(speed), row["accuracy"]]
    )
lesson.table(["", "input mean", "updates", "classes in 64 images", "images/s", "accuracy"], rows)

# %% [markdown]
# ### Scoring the wrong images
#
# The validation split is computed and never used, so the score comes from the training images and
# flatters the network. Or the final loop pairs the *training* images with the *test* labels, which
# gives 10% whatever the network has learned.

# %%
from helpers.datasets.examples import Examples

seen = train.take(slice(len(val.labels)))
mismatched = Examples(seen.images, lesson.cifar10.test.labels[: len(seen.labels)])  # the bug
trained_on = {image.tobytes() for image in train.images}
scored = {"validation": val, "training images": seen, "training images, test labels": mismatched}
rows = []
for name, data in scored.items():
    repeats = sum(image.tobytes() in trained_on for image in data.images)
    rows.append([name, repeats, accuracy(network, data, standardise)])
lesson.table(["scored on", "images seen in training", "accuracy"], rows)

# %% [markdown]
# **The check that catches both** is the middle column: no scored image may be a training image. And
# when the loss falls while the accuracy stays at chance, suspect the scoring before the network.
#
# ### Updating too early
#
# It saves a loop to update each layer as soon as its gradient is known. But the error must go back
# through the weights that made the output, and those have just been changed.


# %%
class Hasty(Sequential):
    lr = 0.01

    def backward(self, error):
        for layer in reversed(self.layers):
            layer.find_gradients(error)
            before = [parameter.value for parameter in layer.parameters]
            for parameter in layer.parameters:
                parameter.value = parameter.value - self.lr * parameter.gradient  # the bug
            error = layer.backward(error)
            for parameter, value in zip(layer.parameters, before, strict=True):
                parameter.value = value  # so that the optimiser's update is not a second one


# %% [markdown]
# Put the right network and the hasty one through the gradient check, and train each for an epoch.

# %%
rows = []
for kind in (Sequential, Hasty):
    toy = kind(mlp([6, 16, 12, 3], np.random.default_rng(0), Sigmoid).layers).in_float64()
    worst = max(gradient_errors(toy, cross_entropy, toy_inputs, toy_labels))
    rows.append([kind.__name__, f"{worst:.0e}", attempt(**repaired, kind=kind)[1]["accuracy"]])
lesson.table(["", "gradient check", "accuracy"], rows)

# %% [markdown]
# At this learning rate the accuracy cannot tell them apart, which is how the bug survives until
# somebody raises the rate. **The gradient check catches it** at once.
#
# ### Threads that slow things down
#
# *Threads* let parts of one program run at the same time, on different cores. To speed up the
# per-image loop, the first attempt starts a team of them for each layer of each image. They add
# into one result under a *lock*, which lets in one thread at a time. Here is the same design in
# Python, for the first layer.

# %%
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from timeit import timeit


def with_threads(inputs):
    total, lock = np.zeros(128, np.float32), Lock()

    def add_share(part):
        share = templates[:, part] @ inputs[part]
        with lock:
            total[:] += share

    with ThreadPoolExecutor(2) as team:
        list(team.map(add_share, [slice(0, 1536), slice(1536, None)]))
    return total


# %% [markdown]
# Check that it gives the right sums, and then race it against the two plain ways.

# %%
some = standardise(train.images[:640])
assert np.allclose(with_threads(some[0]), templates @ some[0], atol=1e-2)
ways = {
    "threads for each image": lambda: [with_threads(inputs) for inputs in some],
    "one image at a time": lambda: [templates @ inputs for inputs in some],
    "batches of 64": lambda: [templates @ batch.T for batch in np.split(some, 10)],
}
lesson.table(
    ["", "images/s"], [[name, round(3 * 640 / timeit(way, number=3))] for name, way in ways.items()]
)

# %% [markdown]
# Starting and joining the threads costs more than the work that they share. **The check** is this
# table: time every parallel version against the plain one. Make the pieces of work bigger before
# you divide them.
#
# ## Exercises
#
# **1.** Another activation is $\tanh$, whose slope is $1 - \tanh^2 z$. Given arrays of its outputs
# $\tanh z$ and of their error, return the error of its inputs $z$.


# %%
def tanh_backward(outputs, error): ...


lesson.check(tanh_backward)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def tanh_backward(outputs, error):
#     return error * (1 - outputs**2)
# ```
# </details>
#
# **2.** Write the heart of a gradient checker: estimate the slope of `function` at the number `x`,
# by moving `x` a distance of `nudge` each way.


# %%
def slope_of(function, x, nudge): ...


lesson.check(slope_of)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def slope_of(function, x, nudge):
#     return (function(x + nudge) - function(x - nudge)) / (2 * nudge)
# ```
# </details>
#
# **3.** A weight starts with a velocity of 0, and SGD with momentum gives it one step for each
# gradient in a list. Return the total that is subtracted from it, which is negative if the weight
# ends higher than it began.


# %%
def distance_travelled(gradients, lr, momentum): ...


lesson.check(distance_travelled)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def distance_travelled(gradients, lr, momentum):
#     velocity = total = 0
#     for gradient in gradients:
#         velocity = momentum * velocity + gradient
#         total += lr * velocity
#     return total
# ```
# </details>
#
# ## What is left open
#
# Every template is tied to one place, so a cat on the left teaches the network nothing about a cat
# on the right. [Notebook 03](03_convolution_by_hand.ipynb) builds a layer that looks for the same
# thing everywhere.

# %%
lesson.finish()
