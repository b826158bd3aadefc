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
# # 03 · Convolution by hand
#
# The network of notebook 02 had to learn every pattern again at every place in the image. **What
# would a layer look like that learns a pattern once, and finds it anywhere?**
#
# You will write convolution, padding and max-pooling, forwards and backwards: first as loops, and
# then as one matrix product. Then you will assemble a version of AlexNet from them and train it on
# handwritten digits (MNIST, by LeCun, Cortes and Burges), still with nothing but NumPy. The
# notebook runs in one to two minutes on two CPU cores.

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
root = None  # a folder that holds MNIST; None uses the data folder

# %%
lesson = Lesson("03_convolution_by_hand", profile, seed, needs="mnist", root=root)
train, val, test = (lesson.mnist.split(name) for name in ("train", "val", "test"))

# %% [markdown]
# ## A small template, everywhere
#
# A *kernel* is a tiny template, here 3 × 3. Lay it over a *window* of the image, multiply the
# numbers that meet, and add them up. That gives one output. Then move one pixel along, and do the
# same **with the same weights**:
#
# $$\text{out}[r, c] = b + \sum_{y}\sum_{x} \text{kernel}[y, x] \cdot \text{image}[r + y,\ c + x]$$
#
# This is a *convolution*, and its output is a *feature map*: a picture of where the template fits.
# In our examples the bias $b$ is 0. In the code, `np.ndindex` runs through every (row, column) of a
# shape, in reading order.


# %%
def convolve(image, kernel):
    size = len(kernel)
    output = np.zeros((image.shape[0] - size + 1, image.shape[1] - size + 1))
    for row, column in np.ndindex(output.shape):
        for y, x in np.ndindex(kernel.shape):
            output[row, column] += kernel[y, x] * image[row + y, column + x]
    return output


image = np.array([[1.0, 2, 0, 1], [0, 1, 3, 1], [2, 0, 1, 0], [1, 1, 0, 2]])
kernel = np.array([[-1.0, 0, 1], [-1, 0, 1], [-1, 0, 1]])
tables = {"image": image, "kernel": kernel, "output": convolve(image, kernel)}
lesson.show(plots.number_grids(tables, {"image": [(0, 0, 3, 3)], "output": [(0, 0, 1, 1)]}))

# %% [markdown]
# This kernel takes the window's left column from its right column: (0 + 3 + 1) − (1 + 0 + 2) = 1.
# So it answers to upright edges. Walk it over a digit, and try the others.

# %%
digit = train.images[0] / 255
kernels = {"upright edges": kernel, "level edges": kernel.T, "blur": np.ones((3, 3)) / 9}
maps = {name: convolve(digit, weights) for name, weights in kernels.items()}


def walk(row, column, kernel):
    return plots.kernel_walk(digit, kernels[kernel], maps[kernel], row, column)


lesson.explore(walk, row=Slider(0, 25, 17), column=Slider(0, 25, 15), kernel=Choice(list(kernels)))

# %% [markdown]
# ## Padding and stride
#
# The output is smaller than the image, since the window must stay inside, and edge pixels are seen
# less often than the rest. *Zero padding*, a border of zeros that add nothing to any sum, cures the
# first and eases the second. A *stride* moves the window more than one pixel at a time. (It is not
# notebook 01's stride, which counts bytes.) With a side of $n$, a kernel of $k$, a padding of $p$
# and a stride of $s$, the output's side is
#
# $$\left\lfloor \frac{n + 2p - k}{s} \right\rfloor + 1$$
#
# The window starts at 0, and has $n + 2p - k$ pixels left to move through, in steps of $s$. The
# brackets round down, and the 1 counts the starting place. So a 3 × 3 kernel with a padding of 1
# and a stride of 1 keeps the size. Our layers take batches of images with channels, in the shape
# (image, row, column, channel), and `as_batch` gives one grey image that shape.

# %%
from helpers.scratch.convolution import crop, pad, windows


def as_batch(array):
    return array[None, :, :, None]


padded = pad(as_batch(image), 1)[0, :, :, 0]
tables = {"padded image": padded, "output": convolve(padded, kernel)}
lesson.show(plots.number_grids(tables, {"padded image": [(0, 0, 3, 3)], "output": [(0, 0, 1, 1)]}))
lesson.source(pad, crop)

# %% [markdown]
# With a stride of 2, the window skips every other place. Here are its first two places, and the
# output, whose side is ⌊(4 + 2 − 3) / 2⌋ + 1 = 2.

# %%
tables = {"padded image": padded, "output, stride 2": convolve(padded, kernel)[::2, ::2]}
marked = {"padded image": [(0, 0, 3, 3), (2, 0, 5, 3)], "output, stride 2": [(0, 0, 2, 1)]}
lesson.show(plots.number_grids(tables, marked))

# %% [markdown]
# ## Backwards
#
# As in notebook 02, an array's *error* is the slope of the loss with respect to it. The forward
# loop has a single line of arithmetic, a weight times a pixel. So the backward loop is the same
# loop, and each of the two factors collects the output's error times the other factor. Both need
# `+=`, because a weight is used at every place and a pixel lies in several windows.


# %%
def convolve_backward(image, kernel, error):
    kernel_gradient, image_error = np.zeros_like(kernel), np.zeros_like(image)
    for row, column in np.ndindex(error.shape):
        for y, x in np.ndindex(kernel.shape):
            kernel_gradient[y, x] += error[row, column] * image[row + y, column + x]
            image_error[row + y, column + x] += error[row, column] * kernel[y, x]
    return kernel_gradient, image_error


error = np.array([[1.0, 0], [0, 2]])
kernel_gradient, image_error = convolve_backward(image, kernel, error)
corners = [(0, 0, 3, 3), (1, 1, 4, 4)]  # the two windows that have an error
tables = {"output's error": error, "kernel": kernel, "image's error": image_error}
lesson.show(plots.number_grids(tables, {"image's error": corners}))

# %% [markdown]
# The image's error is the kernel, stamped once at the top left and twice at the bottom right. In
# the same way, the kernel's gradient is the image's top left window plus twice its bottom right
# one.

# %%
tables = {"output's error": error, "image": image, "kernel's gradient": kernel_gradient}
lesson.show(plots.number_grids(tables, {"image": corners}))

# %% [markdown]
# ## The same thing as one matrix product
#
# Those loops would need days to train a network. But each output is a weighted sum of one window,
# which is just what a dense layer computes. So copy every window into a row of a matrix, a trick
# known as *im2col*, and the whole convolution is one product.

# %%
patches = np.array([image[y : y + 3, x : x + 3].ravel() for y, x in np.ndindex(2, 2)])
tables = {
    "a row per window": patches,
    "kernel": kernel.reshape(9, 1),
    "output": patches @ kernel.reshape(9, 1),
}
lesson.show(
    plots.number_grids(tables, {"a row per window": [(0, 0, 9, 1)], "output": [(0, 0, 1, 1)]})
)

# %% [markdown]
# ### Channels
#
# A real image has several channels. A *filter* has a kernel for each of them, and adds up their
# maps. So a filter makes one channel of the output, and a layer has many filters. Here is one
# filter on two channels:

# %%
channels, kernel_pair = [image, image.T], [kernel, np.eye(3)]
first_map, second_map = map(convolve, channels, kernel_pair)
for index, result in enumerate([first_map, second_map]):
    tables = {f"channel {index}": channels[index], "its kernel": kernel_pair[index], "map": result}
    lesson.show(plots.number_grids(tables))
lesson.show(plots.number_grids({"the filter's output: both maps, added": first_map + second_map}))

# %% [markdown]
# So a filter's weights form a 3-D array (row, column, channel). In memory that array lies flat,
# with the last axis changing fastest: with $C$ channels, channel $i$ at $(y, x)$ is value number
# $(y \cdot k + x) \cdot C + i$. A window is flattened in the same order, so each weight still meets
# its own pixel. Here is a 2 × 2 window with three channels, labelled by channel, row and column:

# %%
names = [f"{'RGB'[c]}{y}{x}" for y, x, c in np.ndindex(2, 2, 3)]
lesson.show(plots.memory_strips({"one window, or one filter, as it lies in memory": names}))

# %% [markdown]
# Our loop copied the windows one by one. But moving to the next window skips as many bytes as
# moving to the next pixel within one. So all the windows are a view (notebook 01) that has the
# image's strides twice over. That is what `windows` returns, with the channel's axis moved last.

# %% tags=["nbval-check-output"]
view = windows(as_batch(image), kernel=3, stride=1)[0, ..., 0]
print("image:  ", image.shape, "strides", image.strides)
print("windows:", view.shape, "strides", view.strides)
assert np.shares_memory(view, image) and np.array_equal(view.reshape(4, 9), patches)

# %% [markdown]
# With a row per window in $X$ and a row per filter in $W$, the output is $X W^\top + b$, as in a
# dense layer.

# %%
from helpers.scratch import Conv2d, MaxPool
from helpers.scratch.convolution import cells

lesson.source(windows, Conv2d.forward)

# %% [markdown]
# So the gradients are those of a dense layer too. If $E$ is the output's error, with a row per
# window, the filters' gradient is $E^\top X$ and the windows' error is $E W$. The one new step is
# the last: each row's error has to be added back to the pixels that the row was copied from.
#
# It is quickest to do that a column at a time. The first column holds the top left cell of each of
# the four windows, and those are the four marked pixels. The next column goes one pixel to the
# right of them, and so on. `cells` hands over such sets of pixels as views of `padded_error`, so
# adding to them adds to it.

# %%
window_errors, so_far = error.reshape(4, 1) @ kernel.reshape(1, 9), np.zeros((4, 4))
so_far[:2, :2] += window_errors[:, 0].reshape(2, 2)
tables = {"error of each window": window_errors, "after one column": so_far, "all": image_error}
marked = {"error of each window": [(0, 0, 1, 4)], "after one column": [(0, 0, 2, 2)]}
lesson.show(plots.number_grids(tables, marked))

# %%
lesson.source(Conv2d.find_gradients, cells, Conv2d.backward)

# %% [markdown]
# Give this layer our kernel. It must agree with the loops, forwards and backwards, and on two
# channels too.

# %% tags=["nbval-check-output"]
conv = Conv2d(inputs=1, outputs=1, kernel=3, random=np.random.default_rng(0))
conv.weights.value, conv.weights.gradient = as_batch(kernel), np.zeros((1, 3, 3, 1))
output = conv.forward(as_batch(image))
conv.find_gradients(as_batch(error))
print("output:", output.ravel())
print("kernel's gradient:", conv.weights.gradient.ravel())
assert np.array_equal(output, as_batch(convolve(image, kernel)))
assert np.array_equal(conv.weights.gradient, as_batch(kernel_gradient))
assert np.array_equal(conv.backward(as_batch(error)), as_batch(image_error))

both = Conv2d(inputs=2, outputs=1, kernel=3, random=np.random.default_rng(0))
both.weights.value = np.dstack(kernel_pair)[None]
assert np.array_equal(both.forward(np.dstack(channels)[None]), as_batch(first_map + second_map))

# %% [markdown]
# The arithmetic is the same, but NumPy now does it in compiled code. Time the two ways:

# %%
from timeit import timeit

some = train.images[:20] / 255
ways = {
    "loops": lambda: [convolve(one, kernel) for one in some],
    "matrix product": lambda: conv.forward(some[..., None]),
}
lesson.table(
    ["", "digits per second"],
    [[name, round(60 / timeit(way, number=3))] for name, way in ways.items()],
)

# %% [markdown]
# ## Max-pooling
#
# *Max-pooling* keeps only the largest value of each window. The map shrinks, so later kernels see
# more of the image for less work, and a feature may move a little without changing the result.
#
# Going backwards, **only the winner gets the error**, because nudging any other value changes
# nothing. When the stride is less than the window, windows overlap, and one value can win several
# times and collect from each.


# %%
def pool_both_ways(image, size, stride, error):
    output, image_error = np.zeros_like(error), np.zeros_like(image)
    for row, column in np.ndindex(output.shape):
        top, left = row * stride, column * stride
        window = image[top : top + size, left : left + size]
        y, x = np.unravel_index(window.argmax(), window.shape)
        output[row, column] = window[y, x]
        image_error[top + y, left + x] += error[row, column]
    return output, image_error


# %% [markdown]
# `argmax` counts along the flattened window, and `unravel_index` turns that count back into a row
# and a column. Try it with 3 × 3 windows and a stride of 2, so that they overlap.

# %%
values = np.array(
    [[1.0, 3, 2, 0, 1], [4, 2, 9, 1, 0], [0, 1, 2, 3, 1], [7, 0, 1, 2, 8], [2, 1, 0, 5, 3]]
)
pool_error = np.array([[1.0, 2], [3, 4]])
pooled, values_error = pool_both_ways(values, size=3, stride=2, error=pool_error)
tables = {
    "input": values,
    "3 × 3, stride 2": pooled,
    "its error": pool_error,
    "input's error": values_error,
}
marked = {
    "input": [(0, 0, 3, 3), (2, 0, 5, 3)],
    "3 × 3, stride 2": [(0, 0, 2, 1)],
    "input's error": [(2, 1, 3, 2)],
}
lesson.show(plots.number_grids(tables, marked))

# %% [markdown]
# The 9 wins both yellow windows, and collects 1 + 2. The real layer loops over the nine cells of a
# window instead of over the windows, so that each pass serves the whole batch.

# %%
lesson.source(MaxPool)

# %% tags=["nbval-check-output"]
pool = MaxPool(kernel=3, stride=2)
assert np.array_equal(pool.forward(as_batch(values)), as_batch(pooled))
assert np.array_equal(pool.backward(as_batch(pool_error)), as_batch(values_error))
print(pool.backward(as_batch(pool_error))[0, :, :, 0])

# %% [markdown]
# ## AlexNet
#
# AlexNet (Krizhevsky, Sutskever and Hinton, 2012) is the network that made deep learning the way to
# do vision. It has five convolutions, three max-pools and three dense layers. Ours keeps that plan,
# cut down for 28 × 28 digits. As the maps shrink, the channels multiply: less about *where*, and
# more about *what*.

# %%
stages = {
    "conv 1, pool": "28 × 28 × 32\n→ 14 × 14 × 32",
    "conv 2, pool": "14 × 14 × 64\n→ 7 × 7 × 64",
    "conv 3, 4, 5": "7 × 7 × 128,\n256 and 256",
    "overlapping pool": "3 × 3 × 256\n= 2,304 values",
    "dense 1, 2, 3": "1,024, 512\nand 10 logits",
}
lesson.show(plots.flow(stages))

# %% [markdown]
# In the code, `layer_sizes` is the table of these sizes, and `width` scales the number of channels
# and of hidden neurons. `Flatten` lays the last maps out as one row for the dense layers.

# %%
from helpers.alexnet import numpy_alexnet

lesson.source(numpy_alexnet)

# %% [markdown]
# Send one digit through, and count. The first convolution has 32 filters of 3 × 3 × 1 weights and a
# bias each, which makes 320, however large the image is.

# %% tags=["nbval-check-output"]
from helpers.datasets.preparation import grey_channel

untrained, flowing = numpy_alexnet(np.random.default_rng(seed)), grey_channel(train.images[:1])
for layer in untrained.layers:
    flowing, kind = layer.forward(flowing), type(layer).__name__
    size = sum(parameter.value.size for parameter in layer.parameters)
    if kind != "ReLU":
        print(f"{kind:<8} -> {flowing.shape[1:]!s:<13} {size:>9,} weights and biases")
print(f"{sum(parameter.value.size for parameter in untrained.parameters):>35,} in all")

# %% [markdown]
# Before training, check the gradients of the whole assembly by nudging, as in notebook 02. A narrow
# copy of the network will do. Its inputs are random, because a digit's blank background puts many
# values exactly on ReLU's corner, where there is no slope to check.

# %% tags=["nbval-check-output"]
from helpers.scratch import cross_entropy, gradient_errors


def check_gradients(network):
    inputs = np.random.default_rng(0).normal(size=(2, 28, 28, 1))
    return gradient_errors(network.in_float64(), cross_entropy, inputs, np.array([3, 7]), samples=8)


gaps = check_gradients(numpy_alexnet(np.random.default_rng(0), width=0.125))
agreeing = sum(gap < 1e-5 for gap in gaps)
print(f"{agreeing} of {len(gaps)} arrays of weights and biases agree with nudging")

# %% [markdown]
# The loss, the optimiser and the loop are those of notebook 02, unchanged. We have time to show the
# network less than half of the training digits, once each.

# %%
import time

from helpers.training.by_hand import SgdRecipe, accuracy, fit_by_hand

count, test_count = lesson.pick(smoke=(128, 100), laptop=(22_400, None), full=(None, None))
recipe = SgdRecipe(grey_channel, epochs=1, batch_size=32, lr=0.02)
few = val.take(slice(lesson.pick(100, 1000)))
random = np.random.default_rng(seed)
network = numpy_alexnet(random)
start = time.perf_counter()
fit_by_hand(network, train.take(slice(count)), few, recipe, random, lesson.watcher(quiet=True))
lesson.report(training_seconds=round(time.perf_counter() - start))
lesson.report(test_accuracy=accuracy(network, test.take(slice(test_count)), grey_channel))

# %% [markdown]
# Here are ten of the first layer's feature maps for our digit, before training and after it.
# Several pick out edges in one direction, as ours did. But compare the rows: random kernels already
# do much of that, and so short a training changes them little.

# %%
one_digit = grey_channel(train.images[:1])
before, after = (each.layers[0].forward(one_digit)[0, ..., :10] for each in (untrained, network))
first_maps = np.dstack([before, after]).transpose(2, 0, 1)
lesson.show(plots.image_grid(first_maps, ["before"] * 10 + ["after"] * 10, signed=True))

# %% [markdown]
# ## Bug clinic: three slips from a port to C
#
# These come from a real port of this network to plain C. There every array lives in a *buffer*, a
# run of memory that the programmer sets aside by hand.
#
# 1. Max-pool's backward pass sends the error to the window's **first cell**, not to its maximum.
# 2. The third convolution writes its input's error into the **wrong buffer**, the large one instead
#    of the small one. So the pool is skipped, and the second convolution finds the numbers in the
#    wrong places. We imitate that with a pool that hands the error on as it lies in memory.
# 3. The hidden layers' **ReLU is applied to the logits** too.

# %%
lesson.show(plots.block("Buffers"))

# %%
from helpers.scratch import ReLU, Sequential


class FirstCellPool(MaxPool):
    def backward(self, error):
        input_error = np.zeros_like(self.inputs)
        first_cell = next(cells(windows(input_error, self.kernel, self.stride, writeable=True)))
        first_cell += error  # bug 1
        return input_error


class BypassedPool(MaxPool):
    def backward(self, error):
        buffer = np.zeros((len(error), self.inputs[0].size), error.dtype)
        buffer[:, : error[0].size] = error.reshape(len(error), -1)  # bug 2
        return buffer.reshape(self.inputs.shape)


# %% [markdown]
# The third bug needs no new class, only one layer too many. This builds a narrow AlexNet with any
# one of the three.


# %%
def narrow_alexnet(bug, width=0.25):
    layers = numpy_alexnet(np.random.default_rng(seed), width).layers
    pools = [index for index, layer in enumerate(layers) if isinstance(layer, MaxPool)]
    if bug == "first cell":
        for index in pools:
            layers[index] = FirstCellPool(layers[index].kernel, layers[index].stride)
    elif bug == "wrong buffer":
        layers[pools[1]] = BypassedPool(2, 2)
    elif bug == "ReLU on the logits":
        layers.append(ReLU())
    return Sequential(layers)


# %% [markdown]
# Train each one briefly. Then run the gradient check on each layer's weights, and find the lowest
# logit that the network gives to a hundred digits.

# %%
rows, short = [], train.take(slice(lesson.pick(64, 4800)))
for bug in ("none", "first cell", "wrong buffer", "ReLU on the logits"):
    model = narrow_alexnet(bug)
    row = fit_by_hand(model, short, few, recipe, np.random.default_rng(seed))[-1]
    lowest = float(model.forward(grey_channel(few.images[:100])).min())
    weight_gaps = check_gradients(narrow_alexnet(bug, width=0.125))[::2]  # skip the biases
    wrong = [str(number) for number, gap in enumerate(weight_gaps, start=1) if gap > 1e-4]
    rows.append([bug, ", ".join(wrong) or "none", lowest, row["accuracy"]])
lesson.table(
    ["bug", "layers that fail the gradient check", "lowest logit", "validation accuracy"], rows
)

# %% [markdown]
# None of them crashes, and the accuracy is a poor guide to the cause. The first and third can stop
# learning altogether, and then look alike. The second hides, because the six layers after it still
# get true gradients and make do with what the first two give them.
#
# **The gradient check catches the first two**, and it also says where to look: counting the eight
# layers with weights, the fault lies just after the last one that fails. It cannot catch the third,
# whose gradient is the right one for the wrong network. There **the check is that some logits are
# negative**. A logit stuck at 0 gets no error through the ReLU, so its class may never be learned.
#
# That port had two more bugs, in the sizes of its buffers. They are in the next notebook, which
# counts the memory.
#
# ## Exercises
#
# **1.** Return the side of the output of a convolution or a pool. `side` and `kernel` are the
# widths of the input and of the window, and `padding` is added at both ends.


# %%
def output_side(side, kernel, stride, padding): ...


lesson.check(output_side)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def output_side(side, kernel, stride, padding):
#     return (side + 2 * padding - kernel) // stride + 1
# ```
# </details>
#
# **2.** Write max-pool's backward pass in one dimension. `inputs` is a list, and `error` has a
# number for each window. `kernel` is the window's width, and there is no padding. Return the error
# of each input. In a tie, the first maximum wins.


# %%
def pool_backward_1d(inputs, error, kernel, stride): ...


lesson.check(pool_backward_1d)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def pool_backward_1d(inputs, error, kernel, stride):
#     result = [0] * len(inputs)
#     for index, value in enumerate(error):
#         window = inputs[index * stride : index * stride + kernel]
#         result[index * stride + window.index(max(window))] += value
#     return result
# ```
# </details>
#
# **3.** A convolution in one dimension computes
# `output[i] = sum(kernel[k] * inputs[i + k] for k in range(size))`. Given lists of the inputs and
# of the output's error, return the kernel's gradient.


# %%
def kernel_gradient_1d(inputs, error, size): ...


lesson.check(kernel_gradient_1d)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def kernel_gradient_1d(inputs, error, size):
#     return [sum(value * inputs[i + k] for i, value in enumerate(error)) for k in range(size)]
# ```
# </details>
#
# ## What is left open
#
# Every new layer has cost us a backward pass to derive, write and check, and NumPy cannot use a
# GPU. [Notebook 04](04_alexnet_on_mnist.ipynb) hands both jobs to PyTorch, and proves that it
# computes what we did.

# %%
lesson.finish()
