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
# # 09 · YOLO11, block by block
#
# YOLOv1 has one coarse grid, so it loses objects that share a cell, and one feature map has to
# serve a pea and a bus. **What does a detector look like after eight years of repairs, and how can
# you be sure that your copy of it is right?**
#
# You will build YOLO11 from its blocks, try each one, and prove that the whole gives the same
# numbers as the official model. The notebook trains no detector, and runs in well under a minute.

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
download_official = False  # True fetches Ultralytics' trained weights (6 MB, AGPL-3.0)

# %%
lesson = Lesson("09_yolo11_blocks", profile, seed)
_ = torch.set_grad_enabled(False)  # only one experiment needs gradients

# %% [markdown]
# ## The road from YOLOv1
#
# Each change answers one weakness. The single pass over the image never changed.
#
# | weakness | repair | since |
# |---|---|---|
# | a dense head must learn every cell separately | convolutions only, with batch norm | v2 (2016) |
# | deep stacks train badly | blocks that add to their input | v3 (2018) |
# | one grid serves all sizes | three grids, and a *neck* that mixes them | v3 |
# | every channel goes through every layer | half of them take a short cut | v4, v5 (2020) |
# | training images are too alike | *mosaics* of several images | v4, v5 |
# | v2 to v7 need box shapes guessed in advance | distances from a point to four sides | v8 (2023) |
# | one predictor per object learns slowly | ten points learn each object | v8 |
# | a cell sees only its surroundings | attention on the coarsest map | v10, YOLO11 (2024) |
#
# YOLO11 is by Glenn Jocher and Jing Qiu of Ultralytics. It has no paper. Mosaics and the ten
# points belong to training, in [notebook 11](11_yolo11_training.ipynb); the rest is here.
#
# ## Conv
#
# Nearly everything is made of one block, *Conv*: a convolution, batch norm and an activation. As in
# notebook 08, `groups` splits the channels into sets that do not see each other. A *dilation*
# spreads a kernel's weights, or *taps*, apart, so that it sees further for the same work. YOLO11
# itself leaves that at 1.

# %%
from helpers.yolo11.blocks import C3K, C3K2, SPPF, Bottleneck, Conv, same_padding

lesson.show(plots.block("Conv"))
lesson.source(same_padding, Conv)

# %% [markdown]
# The padding keeps the map's size, so only a stride changes it. A kernel that reaches further needs
# more of it:


# %%
taps = {}
for dilation in (1, 2):
    reached = torch.zeros(5, 5)
    near = slice(2 - dilation, 3 + dilation, dilation)
    reached[near, near] = 1
    taps[f"dilation {dilation}: padding {same_padding(3, dilation)}"] = reached
marks = {name: [(x, y, x + 1, y + 1) for y, x in t.nonzero().tolist()] for name, t in taps.items()}
lesson.show(plots.number_grids(taps, marks))

# %% [markdown]
# The activation is $\text{SiLU}(x) = x \cdot \text{sigmoid}(x)$. It is a ReLU without the corner,
# and an input that is a little below zero still gets a gradient.

# %%
x = torch.linspace(-5, 3, 100)
torch.testing.assert_close(x * x.sigmoid(), Conv(1, 1).activation(x))
lesson.show(plots.curves({"SiLU": (x, x * x.sigmoid()), "ReLU": (x, x.relu())}, "x", "output"))

# %% [markdown]
# What do the options cost? A plain 3 × 3 from 64 channels to 64 has 64 × 64 × 9 weights. Its batch
# norm adds a learned scale and shift for each channel, which makes 36,992.

# %% tags=["nbval-check-output"]
from helpers.profiling import count_parameters


def describe(name, block, channels, side=40):
    output = block.eval()(torch.zeros(1, channels, side, side))
    shapes = f"{(channels, side, side)} -> {tuple(output.shape[1:])}"
    print(f"{name:<18}{shapes:<33}{count_parameters(block):>8,} weights")


describe("3 x 3", Conv(64, 64, 3), 64)
describe("3 x 3, stride 2", Conv(64, 64, 3, stride=2), 64)
describe("3 x 3, dilation 2", Conv(64, 64, 3, dilation=2), 64)
describe("1 x 1", Conv(64, 64), 64)
describe("3 x 3, depthwise", Conv(64, 64, 3, groups=64), 64)

# %% [markdown]
# The last two are cheap. A 1 × 1 mixes channels and ignores neighbours. A *depthwise* 3 × 3, with a
# group for each channel, does the opposite.
#
# ## Bottleneck
#
# Deep stacks train badly, because each layer must pass on all that the later ones need. A
# *bottleneck* does not replace its input. It *adds* a correction, $y = x + f(x)$, and it usually
# computes that through fewer channels. In the diagrams, C is the input's number of channels.

# %%
lesson.show(plots.block("Bottleneck"))
lesson.source(Bottleneck)

# %% [markdown]
# Why add? The derivative is $1 + f'(x)$, so the gradient has a way back that no weight can block.
# To see what that is worth, set a task so easy that one block can learn it: blur a random map's
# first channel. `Replacing` is the same block without the sum.


# %%
class Replacing(Bottleneck):
    def forward(self, features):
        return self.widen(self.narrow(features))


@torch.enable_grad()
def losses_of(block, depth):
    stack = torch.nn.Sequential(*(block(8, 8) for _ in range(depth)), torch.nn.Conv2d(8, 1, 1))
    optimiser, losses = torch.optim.AdamW(stack.parameters(), lr=0.01), []
    for features in torch.randn(lesson.pick(10, 150), 8, 8, 8, 8):
        blurred = 3 * torch.nn.functional.avg_pool2d(features[:, :1], 3, 1, 1)  # a spread near 1
        loss = (stack(features) - blurred).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return range(10, len(losses) + 1, 10), torch.tensor(losses).view(-1, 10).mean(dim=1)


# %%
lines = {"1 block, no sum": losses_of(Replacing, 1), "12, no sums": losses_of(Replacing, 12)}
lines["12, with sums"] = losses_of(Bottleneck, 12)
lesson.show(plots.curves(lines, "step", "squared error, mean of ten steps", log_y=True))

# %% [markdown]
# Twelve blocks without sums hardly get started on what one block learns at once. With the sums, the
# deep stack learns it too.
#
# ## C3K and C3K2
#
# A 3 × 3 on half of the channels has a quarter of the weights. So these two blocks send only a part
# of the channels through their bottlenecks, and then *join* the parts: they stack their channels,
# with `torch.cat`. Unlike a sum, that keeps both, and a 1 × 1 then chooses.

# %%
lesson.show(plots.block("C3K"))
lesson.source(C3K)

# %% [markdown]
# C3K2 sends its part down a chain of *units*. Each is a bottleneck or, if `deep` is set, a whole
# C3K. It also keeps what each unit put out, so its last layer sees the same place after little
# processing and after much. (YOLOv8's form of this block is called C2f.)

# %%
lesson.show(plots.block("C3K2"))
lesson.source(C3K2)

# %% [markdown]
# Here is what they save, with 128 channels in and out.

# %% tags=["nbval-check-output"]
describe("two plain 3 x 3s", torch.nn.Sequential(Conv(128, 128, 3), Conv(128, 128, 3)), 128)
describe("Bottleneck", Bottleneck(128, 64), 128)
describe("C3K", C3K(128), 128)
describe("C3K2", C3K2(128, 128), 128)
describe("C3K2 with a C3K", C3K2(128, 128, deep=True), 128)

# %% [markdown]
# A C3K holds four 3 × 3s, and still has fewer weights than two plain ones.
#
# ## SPPF
#
# To recognise a large object, a cell must see far. *Spatial pyramid pooling* gives it the largest
# value of each channel in squares of 5, 9 and 13 cells around it. These pools have a stride of 1,
# so the map keeps its size. The *fast* form, SPPF, gets all three from one small pool, used three
# times.

# %%
lesson.show(plots.block("SPPF"))
lesson.source(SPPF)

# %% [markdown]
# That works because the largest of several largest values is the largest of them all, and each pool
# reaches two cells further. Three 5 × 5 pools look at 75 values, where 5, 9 and 13 look at 275.

# %%
from torch.nn.functional import max_pool2d

spots = torch.zeros(1, 20, 20)
spots[0, 7, 8], spots[0, 16, 16] = 1, 0.5
pool, chained = SPPF(2).pool, [spots]
for size in (5, 9, 13):
    chained.append(pool(chained[-1]))
    assert chained[-1].equal(max_pool2d(spots, size, stride=1, padding=size // 2))
titles = ["two spots", "one pool: 5 × 5", "two pools: 9 × 9", "three pools: 13 × 13"]
lesson.show(plots.image_grid(torch.cat(chained).numpy(), titles, columns=4))

# %% [markdown]
# ## Attention
#
# A convolution reads fixed neighbours. With *attention*, a cell chooses what to read by content,
# wherever it lies. Each cell makes three vectors: a *query* (what I look for), a *key* (what I
# have) and a *value* (what I hand over). Cell $i$ reads a weighted mean of all the values:
#
# $$w_{ij} = \underset{j}{\text{softmax}}\left(\frac{q_i \cdot k_j}{\sqrt{32}}\right) \qquad
# \text{read}_i = \sum_j w_{ij}\, v_j$$
#
# The *dot product* $q_i \cdot k_j$ multiplies two vectors value by value and adds up, like one
# entry of a matrix product. It is large when the key points the same way as the query. The softmax
# turns these products into weights that add up to 1. Queries and keys have 32 numbers, and a sum of
# 32 random terms is about $\sqrt{32}$ times as large as one, so we divide by that. Several *heads*
# (no relation to a detector's head) do all this side by side, each with its own vectors. In the
# code, `.mT` is `.T` for each matrix of a batch.

# %%
from helpers.yolo11.attention import C2PSA, Attention, PSABlock

lesson.show(plots.block("Attention"))
lesson.source(Attention)

# %% [markdown]
# Work it through for three cells, with vectors of two numbers, so that we divide by $\sqrt 2$. Cell
# 0's query points the way of cell 2's key, so it reads nearly all of that cell's value. Cell 1 asks
# for nothing, and reads the plain mean.

# %%
from torch.nn.functional import scaled_dot_product_attention

queries, keys = torch.tensor([[0.0, 3], [0, 0], [2, 0]]), torch.tensor([[1.0, 0], [1, 0], [0, 2]])
values = torch.tensor([[10.0], [20], [60]])
shares = (queries @ keys.T / 2**0.5).softmax(dim=1)
tables = {"queries": queries, "keys": keys, "weights": shares, "values": values}
tables["read"] = (shares @ values).round()
lesson.show(plots.number_grids(tables, {"weights": [(0, 0, 3, 1)], "read": [(0, 0, 1, 1)]}))
torch.testing.assert_close(shares @ values, scaled_dot_product_attention(queries, keys, values))

# %% [markdown]
# An untrained layer reads everywhere alike, so we choose the vectors by hand. Cut a scene into 16 ×
# 16 cells. Let query and key both be the cell's colour, as a direction away from grey, and make
# them 15 long so that the softmax is sharp. Each cell then asks: *who has my colour?*

# %%
from torch.nn.functional import avg_pool2d, normalize

from helpers.datasets.scenes import shape_scenes

scene = shape_scenes(3, "test", 128, crowded=True).images[2]
colours = normalize(avg_pool2d(scene[None] / 255, 8) - 0.5, dim=1)  # 16 x 16 cells
vectors = 15 * colours[0].flatten(1).T  # (256 cells, 3); the other 29 numbers would be 0
by_hand = (vectors @ vectors.T / 32**0.5).softmax(dim=1)  # (cell that asks, cell that is read)

# %% [markdown]
# The real layer agrees, if we set its first 1 × 1 to copy the colour into the queries and the keys.

# %%
attention = Attention(64).eval()
attention.project.norm = torch.nn.Identity()  # leave the vectors as we make them
attention.project.conv.weight.zero_()
for first in (0, 32):  # where the queries and the keys begin
    attention.project.conv.weight[first : first + 3, :3, 0, 0] = 15 * torch.eye(3)
padded = torch.cat([colours, torch.zeros(1, 61, 16, 16)], dim=1)  # the layer takes 64 channels
weights = attention.look(padded)[0][0, 0]  # of the only image and the only head
torch.testing.assert_close(weights, by_hand, atol=1e-4, rtol=0)


# %%
def reading(row, column):
    return plots.attention_map(scene, weights[16 * row + column].view(16, 16), row, column)


row, column = divmod(int(avg_pool2d(scene / 255, 8).sum(0).argmin()), 16)
lesson.explore(reading, row=Slider(0, 15, row), column=Slider(0, 15, column))

# %% [markdown]
# The cell reads its own shape, and any other of nearly the same colour: distance plays no part. (A
# cell on the seam between two shapes has their mixed colour, which may match too.) Move it onto
# another shape, and onto the background.
#
# The price is a weight for every *pair* of cells: 160,000 for a 20 × 20 map, and 41 million for 80
# × 80. So YOLO11 uses attention only on its smallest map, and only on half of the channels. That is
# C2PSA. The two sums in the lower part of its diagram make one *PSA block*.

# %%
lesson.show(plots.block("C2PSA"))
lesson.source(PSABlock, C2PSA)

# %% [markdown]
# ## Backbone and neck
#
# The backbone, *DarkNet*, halves the image five times. The map after $n$ halvings is called P$n$. A
# map's *stride* is the product of all the strides before it: how many pixels apart its cells are.
# P3 is the *finest* of the three that are used, with a stride of 8. P4 has 16, and P5, the
# coarsest, 32.
#
# P3 knows where things are, and P5, which is deeper and sees further, knows what they are. The
# *neck*, DarkFPN, lets each learn from the other. It doubles the size of P5, by repeating each
# cell, and joins it to P4. It doubles the result and joins it to P3. Then it works its way down
# again, with Convs of stride 2. In the diagram the backbone is the column from P3 to P5, and the
# neck is the four joins. The sizes are the smallest model's, as channels × cells.

# %%
from helpers.yolo11.body import SCALES, DarkFPN, DarkNet

lesson.show(plots.block("YOLO11"))
lesson.source(DarkNet, DarkFPN.forward)

# %% [markdown]
# The five sizes of YOLO11, or *scales*, come from one small table. *Width* multiplies the number of
# channels, after a cap; it has nothing to do with the image's width. So `c256` above is 64 channels
# in scale n. *Depth* multiplies the number of units, which is two at a depth of 1. Each count of
# weights must equal the published one.

# %% tags=["nbval-check-output"]
from helpers.yolo11 import Classifier, Network

published = {"n": 2_624_080, "s": 9_458_752, "m": 20_114_688, "l": 25_372_160, "x": 56_966_176}
for name, scale in SCALES.items():
    with torch.device("meta"):  # shapes without numbers, so this costs nothing
        count = count_parameters(Network(name))
    settings = f"depth {scale.depth}, width {scale.width:.2f}, cap {scale.most_channels:>4}"
    print(f"{name}: {settings}: {count:>10,}")
    assert count == published[name]

# %% [markdown]
# ## The head
#
# Each of the three maps is a *level*, and the centre of each of its cells is an *anchor point*.

# %%
from helpers.yolo11.head import DFL, DetectHead, anchor_points, to_boxes

levels = [torch.zeros(1, cells, cells, 1) for cells in (16, 8, 4)]  # the maps of a 128-pixel image
lesson.show(plots.anchor_levels(scene, *anchor_points(levels)))

# %% [markdown]
# Every point predicts one box, as its distances to the left, top, right and bottom side, and a
# score for each class. There is no separate confidence: a point on the background gives every class
# a low score. The distances are in strides, so the same numbers draw a larger box on a coarser
# level.

# %%
to_sides = {
    "left": [7, 3, 0, 3],
    "top": [7, 3, 7, 0],
    "right": [7, 3, 12, 3],
    "bottom": [7, 3, 7, 8],
}
lesson.show(plots.measured_boxes({"the box that the anchor point draws": [0, 0, 12, 8]}, to_sides))
lesson.source(anchor_points, to_boxes)

# %% [markdown]
# ### A distance as a distribution
#
# The head does not give a distance directly. It gives a logit $z_i$ for each of 16 *bins*, which
# stand for 0 to 15 strides. The distance is the mean, or *expectation*, under their softmax:
#
# $$d = \sum_{i=0}^{15} i \cdot \text{softmax}(z)_i$$
#
# So the head can be sure of a sharp edge and vague about a hidden one. Neighbouring bins can share
# the probability, so the mean can lie anywhere between them. The step is called DFL, after the
# *distribution focal loss* that trains it in notebook 11. Make the distribution wide and push it
# towards 0, and see the mean lag behind.


# %%
def side(peak, spread):
    probabilities = (-(((torch.arange(16) - peak) / spread) ** 2) / 2).softmax(0)
    return plots.bin_distribution(probabilities, float(probabilities @ torch.arange(16.0)))


lesson.explore(side, peak=Slider(0, 15, 4.3, step=0.1), spread=Slider(0.2, 5, 0.6, step=0.1))

# %% [markdown]
# By hand: 75% on bin 2 and 25% on bin 3 make 2.25 strides. At stride 8, that puts each side 18
# pixels from the anchor point.

# %% tags=["nbval-check-output"]
probabilities = torch.zeros(4, 16)
probabilities[:, 2], probabilities[:, 3] = 0.75, 0.25  # 2.25 strides to each of the four sides
box = to_boxes(DFL()(probabilities.log()), points=torch.tensor([100.0, 60.0]), strides=8)
print("the box around (100, 60) at stride 8:", box.round(decimals=3).tolist())
torch.testing.assert_close(
    box, torch.tensor([100, 60, 100, 60]) + 18 * torch.tensor([-1.0, -1, 1, 1])
)

# %%
lesson.source(DFL)

# %% [markdown]
# ### The whole head
#
# Each level has two branches. One ends in 4 × 16 bins. The other ends in a logit for each class,
# and a sigmoid turns each of those into a score by itself. A softmax would not do, since its scores
# cannot all be low.

# %%
lesson.show(plots.block("Head"))
lesson.source(DetectHead)

# %% [markdown]
# ### Two forms of one output
#
# The loss needs the raw maps, bins and all. For prediction they are decoded and laid side by side.
# A 640-pixel image has 80² + 40² + 20² = 8,400 anchor points. With COCO's 80 classes, each has 4 +
# 80 numbers. That is the (1, 84, 8400) that exported models give.

# %% tags=["nbval-check-output"]
network = Network("n").eval()
maps = network(torch.zeros(1, 3, 640, 640))
print("for training, bins:  ", *(tuple(each.shape) for each in maps[:3]))
print("for training, logits:", *(tuple(each.shape) for each in maps[3:]))
print("for prediction:      ", tuple(network.head.predictions(maps).shape))

# %% [markdown]
# ## Four more heads
#
# Three other tasks add one branch, which gives each anchor point a few more numbers. A fourth,
# classification, drops the neck and averages P5. The course builds and decodes all four, but does
# not train them.
#
# - **Segment** gives each object a *mask*: the pixels that belong to it. It draws 32 *prototype*
#   maps for the whole image, and a box's 32 numbers say how to mix them.
# - **Pose** finds 17 *keypoints* of a person, such as the nose and the knees. Each has an offset
#   from the anchor point, and a visibility.
# - **OBB**, for oriented boxes, gives an angle by which the box is turned.

# %% tags=["nbval-check-output"]
from helpers.yolo11.extra_heads import OrientedHead, PoseHead, SegmentHead

tasks = {"segment": Network("n", 80, SegmentHead), "pose": Network("n", 1, PoseHead)}
tasks |= {"OBB": Network("n", 15, OrientedHead), "classify": Classifier("n", 1000)}
for name, model in tasks.items():
    shape = tuple(model.eval().predictions(torch.zeros(1, 3, 640, 640)).shape)
    print(f"{name:<9}{count_parameters(model):>10,} weights, output {shape}")

# %% [markdown]
# So beside the box's 4 numbers, a point has 80 classes + 32, or 1 class + 17 × 3, or 15 classes +
# 1. Here is each decoding on numbers made up for the purpose. The mask is where a mix of two
# prototypes, a large disc minus a small one, is above 0. It is cut off at its box. A keypoint's raw
# output $t$ means $2t - 0.5$ strides from the anchor point, which is the cross. (That is the
# official convention; the layer could learn any other as well.) The angle is in radians.

# %%
from helpers.yolo11.extra_heads import oriented_corners, to_masks

ys, xs = torch.meshgrid(torch.arange(16) - 7.5, torch.arange(16) - 7.5, indexing="ij")
discs = torch.stack([(5.5 - xs.hypot(ys)).tanh(), (6 - 3 * xs.hypot(ys)).sigmoid()])
box = torch.tensor([8.0, 18, 56, 46])
mask = to_masks(torch.tensor([[1.0, -2.0]]), discs, box[None])[0]
keypoints = 32 + (2 * torch.tensor([[-0.3, 0.0], [0.9, 0.1], [0.3, 0.6]]) - 0.5) * 16
corners = oriented_corners(torch.tensor([[32.0, 32, 48, 28]]), torch.tensor([[0.5]]))[0]
mix = discs[0] - 2 * discs[1]
lesson.show(plots.image_grid([*discs, mix], ["prototype 0", "prototype 1", "the mix"], 3, True))
lesson.show(plots.head_extras(mask, box, keypoints, corners))

# %% [markdown]
# ## Bug clinic: a check that cannot fail
#
# Equal parameter counts prove little: exchange two inputs of a join, and the count stays the same.
# The real test gives two models the same weights and the same image, and compares their outputs. So
# let us make sure that this test notices a broken model. We break a copy as badly as we can, by
# setting its whole first layer to zero, so that it is blind.

# %%
import copy


def difference_when_blinded(model, images):
    blind = copy.deepcopy(model)
    blind.backbone.to_p3[0].conv.weight.zero_()
    return float((model.predictions(images) - blind.predictions(images)).abs().max())


images, fresh = torch.rand(2, 3, 96, 128, dtype=torch.float64), Network("n").double().eval()
print(f"largest difference, in pixels or scores: {difference_when_blinded(fresh, images):.0e}")

# %% [markdown]
# A usual tolerance, such as 0.0001, would pass this blind model. After `eval()`, batch norm divides
# by the spread that it has stored, and a new one has stored 1. The true spread is smaller. So each
# layer shrinks the signal, as in notebook 04, and by the head little is left but the biases.
#
# **The check that catches it:** let batch norm measure its statistics on one batch first, and
# always confirm that a broken model fails.


# %%
def calibrated(model, images):
    for norm in (m for m in model.modules() if isinstance(m, torch.nn.BatchNorm2d)):
        norm.momentum = 1.0  # take the batch's statistics whole
    model.train()(images)
    return model.eval()


# %% [markdown]
# Follow two different images through the backbone. With new batch norms they soon look the same.
# Once calibrated, the network keeps them apart, and blinding it makes a difference that no
# tolerance would pass.

# %%
ready, lines = calibrated(copy.deepcopy(fresh), images), {}
for name, model in {"new batch norm": fresh, "calibrated": ready}.items():
    features, spreads = images, []
    for layer in [*model.backbone.to_p3, *model.backbone.to_p4, *model.backbone.to_p5]:
        features = layer(features)
        spreads.append(float((features[0] - features[1]).std()))
    lines[name] = range(1, len(spreads) + 1), spreads
lesson.show(plots.curves(lines, "backbone layer", "difference between two images", log_y=True))
lesson.report(difference_when_blinded=difference_when_blinded(ready, images))

# %% [markdown]
# ## The proof
#
# Now the test is worth running. The cell builds the official model with random weights, calibrates
# it, copies its weights into ours, and compares every number in 64-bit precision. It needs
# `pip install ultralytics`, which is under the AGPL-3.0 and is used here only as a reference. The
# course's tests do the same for every scale and every head.

# %%
import importlib.util
import os
import tempfile

from helpers.yolo11.official import copy_official

if importlib.util.find_spec("ultralytics"):
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false")
    os.environ.update(YOLO_VERBOSE="false", YOLO_CONFIG_DIR=tempfile.mkdtemp())
    from ultralytics.nn.tasks import DetectionModel

    theirs = calibrated(DetectionModel("yolo11n.yaml").double(), images)
    ours = Network("n").double().eval()
    copy_official(theirs, ours)
    theirs.model[-1].export = True  # otherwise it rounds its boxes to 32 bits
    difference = float((ours.predictions(images) - theirs(images)).abs().max())
    print(f"largest difference from the official model: {difference:.0e}")
    assert difference < 1e-9
else:
    print("Ultralytics is not installed, so the comparison was not run.")

# %% [markdown]
# ### With trained weights
#
# Since the two agree, ours can run the weights that Ultralytics trained on COCO's 80 classes. Those
# weights are under the **AGPL-3.0**, not under this course's MIT licence, and so is a model that
# you fine-tune from them. To fetch them, set `download_official = True` at the top. The file is
# read without running any code in it, and `vision predict --checkpoint yolo11n.pt` takes it too.

# %%
if download_official:
    import numpy as np
    from matplotlib.cbook import get_sample_data
    from PIL import Image

    from helpers.datasets.published import fetch_yolo11n

    predictor = api.Predictor(fetch_yolo11n())
    photo = Image.open(get_sample_data("grace_hopper.jpg"))
    pixels = torch.from_numpy(np.array(photo)).permute(2, 0, 1)
    lesson.show(plots.side_by_side(pixels, {"yolo11n.pt": predictor(photo)}, predictor.class_names))

# %% [markdown]
# ## Exercises
#
# **1.** Write SiLU for one number.


# %%
def silu(x): ...


lesson.check(silu)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# import math
#
# def silu(x):
#     return x / (1 + math.exp(-x))
# ```
# </details>
#
# **2.** Turn a list of logits, one for each bin, into a distance in strides. The list may have any
# length. Then work out the widest box that 16 bins can draw on the finest level, and on the
# coarsest.


# %%
def expected_distance(logits): ...


lesson.check(expected_distance)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# import math
#
# def expected_distance(logits):
#     weights = [math.exp(logit) for logit in logits]
#     return sum(index * weight for index, weight in enumerate(weights)) / sum(weights)
# ```
#
# Fifteen strides each way: 240 pixels at stride 8, and 960 at stride 32.
# </details>
#
# **3.** Count the anchor points on all three levels, for an image whose sides are multiples of 32.


# %%
def count_anchors(width, height): ...


lesson.check(count_anchors)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def count_anchors(width, height):
#     return sum((width // stride) * (height // stride) for stride in (8, 16, 32))
# ```
# </details>
#
# **4.** Wire up the middle of a C3K2 from its diagram. Let each channel be one number, so that
# `channels` is a list of even length. `unit` is a function from a list of half that length to
# another, and is used `count` times in a chain. Return the flat list that the last 1 × 1 reads.


# %%
def c3k2_join(channels, unit, count): ...


lesson.check(c3k2_join)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def c3k2_join(channels, unit, count):
#     half = len(channels) // 2
#     parts = [channels[:half], channels[half:]]
#     for _ in range(count):
#         parts.append(unit(parts[-1]))
#     return [value for part in parts for value in part]
# ```
# </details>
#
# ## What is left open
#
# Several of these blocks exist to save work. [Notebook 10](10_yolo11_profiling.ipynb) measures
# where the work goes, and whether saving it also saves time.

# %%
lesson.finish()
