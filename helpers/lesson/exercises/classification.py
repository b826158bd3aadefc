"""Cases for the exercises of notebooks 01 to 04, worked out by hand."""

import numpy as np

from helpers.lesson.exercises.checker import Case


def cube(x: float) -> float:
    return x**3


# fmt: off
CIFAR10_FROM_BYTES = {
    "byte_offset": [
        Case((0, 1, 2, 3), 1092, "Skip whole records, the label, whole planes, then whole rows.",
             [(1091, "Each record starts with a label byte."),
              (1123, "Row and column are exchanged: a row is 32 bytes long."),
              (203, "That is for interleaved pixels. CIFAR-10 stores whole planes.")]),
        Case((2, 0, 0, 0), 6147, "A record is 3,073 bytes long.",
             [(6145, "Every earlier record has a label byte too: 3,073, not 3,072.")]),
    ],
    "strides_of": [
        Case(([3, 32, 32], 1), [1024, 32, 1], "A stride is the size of all the axes after it.",
             [([1, 3, 96], "The last axis has the smallest stride, not the first.")]),
        Case(([2, 5, 3], 4), [60, 12, 4], "Strides are in bytes.",
             [([15, 3, 1], "Strides are in bytes: multiply by the item size.")]),
    ],
    "interleave": [
        Case((np.arange(6).reshape(3, 1, 2),), [[[0, 2, 4], [1, 3, 5]]],
             "The axes must go from (channel, row, column) to (row, column, channel).",
             [([[[0, 1, 2], [3, 4, 5]]], "reshape keeps the order of the values. Move the axes."),
              ([[[0, 2, 4]], [[1, 3, 5]]], "Rows and columns are exchanged as well.")]),
        Case((np.arange(4).reshape(2, 2, 1),), [[[0, 2]], [[1, 3]]], "Any shape may come."),
    ],
}

MLP_FROM_SCRATCH = {
    "tanh_backward": [
        Case((np.array([0.5, -0.8]), np.array([2.0, 1.0])), [1.5, 0.36],
             "Multiply the error by the slope, 1 − output².",
             [([0.75, 0.36], "That is the slope. The chain rule multiplies it by the error."),
              ([0.5, -1.44], "That is the sigmoid's slope."),
              ([1.572895, 0.559055], "The outputs are already tanh z.")]),
        Case((np.array([0.0]), np.array([-3.0])), [-3], "The error keeps its sign."),
    ],
    "slope_of": [
        Case((np.square, 3.0, 0.5), 6, "Nudge both ways, and divide by the distance covered.",
             [(6.5, "That nudges only upwards. Nudging both ways is far more accurate."),
              (12, "The two points lie two nudges apart."),
              (1.5, "/ 2 * nudge multiplies by the nudge. Write / (2 * nudge).")]),
        Case((np.abs, -2.0, 0.1), -1, "Use the function and the nudge that are passed in."),
        Case((cube, 1.0, 0.5), 3.25, "Move a whole nudge each way."),
    ],
    "distance_travelled": [
        Case(([1, 1, 1], 0.1, 0.5), 0.425, "Update the velocity first, then move by lr × velocity.",
             [(0.3, "The velocity must carry over from step to step."),
              (0.175, "That is the last step alone. Add them all up."),
              (0.25, "Update the velocity before you move."),
              (-0.425, "Return what is subtracted, not the final weight."),
              (0.2125, "Add the whole gradient: there is no 1 − μ.")]),
        Case(([2, -1], 1, 0.9), 2.8, "Momentum carries on even when the gradient turns round."),
        Case(([1, -3], 1, 0.5), -1.5, "Steps keep their sign."),
    ],
}

CONVOLUTION_BY_HAND = {
    "output_side": [
        Case((28, 3, 1, 1), 28, "Count the places where the window fits in the padded image.",
             [(27, "Padding is on both sides, and the first place counts too."),
              (26, "The image is padded first.")]),
        Case((8, 3, 2, 0), 3, "A window that hangs over the edge does not count.",
             [(3.5, "Round down: half a window does not count."), (6, "Divide by the stride.")]),
        Case((6, 3, 2, 0), 2, "Round down, not to the nearest: half a window does not count."),
        Case((7, 3, 2, 1), 4, "Pad, take off the kernel, divide, and add 1.",
             [(3, "Add the 1 after dividing."), (5, "Pad before dividing.")]),
    ],
    "pool_backward_1d": [
        Case(([1, 5, 7, 2], [10, 20], 2, 2), [0, 10, 20, 0],
             "Each window's error goes to the place of its maximum.",
             [([10, 0, 20, 0], "That is each window's first cell, not its maximum.")]),
        Case(([1, 2, 9, 3, 4], [10, 20], 3, 2), [0, 0, 30, 0, 0], "These windows overlap.",
             [([0, 0, 20, 0, 0], "One value can win two windows. Add with +=.")]),
        Case(([-3, -1], [0.5], 2, 2), [0, 0.5], "The inputs may all be negative.",
             [([0, 0], "An array of integers loses the fractions. Start from float zeros.")]),
        Case(([4, 4], [1], 2, 2), [1, 0], "In a tie, only the first maximum gets the error."),
        Case(([5, 1, 2, 5], [1, 10, 100], 2, 1), [1, 0, 10, 100], "Use the stride that is given.",
             [([101, 0, 10, 0], "Look for the maximum within the window only.")]),
    ],
    "kernel_gradient_1d": [
        Case(([1, 2, 3, 4], [1, 0, 2], 2), [7, 10],
             "Weight k touched input i + k to make output i. Sum error[i] × inputs[i + k].",
             [([10, 7], "The kernel is the wrong way round."),
              ([6, 8], "Every position adds to the gradient: use +=, not =.")]),
        Case(([1, 2, 3], [2], 3), [2, 4, 6], "Use the kernel size that is passed in."),
    ],
}

ALEXNET_ON_MNIST = {
    "normalise_batch": [
        Case((np.array([[1.0, 10], [3, 30]]),), [[-1, -1], [1, 1]],
             "Take each column's mean off it, and divide by its standard deviation.",
             [([[-1, 1], [-1, 1]], "That normalises each example. Go down the batch: axis=0."),
              ([[-1, -0.1], [1, 0.1]], "Divide by the standard deviation, not the variance."),
              ([[-(0.5**0.5)] * 2, [0.5**0.5] * 2], "Divide the squares by N, not by N − 1.")]),
        Case((np.array([[0.0], [0], [0], [0], [5]]),), [[-0.5]] * 4 + [[2]],
             "The standard deviation is the root of the mean squared distance from the mean."),
    ],
    "apply_dropout": [
        Case((np.array([3.0, 6, 9, 12]), np.array([1, 0, 1, 1]), 0.25), [4, 0, 12, 16],
             "Zero the dropped values, and scale the rest so that the mean is kept.",
             [([3, 0, 9, 12], "Scale the survivors up, or evaluation will see larger sums."),
              ([12, 0, 36, 48], "Divide by the share that is kept, not the share dropped.")]),
        Case((np.array([2.0, 4, 6, 8]), np.array([1, 1, 0, 1]), 0.5), [4, 8, 0, 16],
             "Scale by the chance of being kept, not by how many happened to be."),
    ],
    "largest_batch": [
        Case((1000, 100, 20, 2), 7, "Take off the fixed blocks; divide by an image's cost.",
             [(20, "Count bytes. Every weight has a gradient, and every activation an error."),
              (7.5, "Half an image does not fit: round down."),
              (8, "Round down, not to the nearest: the last image must fit too."),
              (15, "Every activation has an error too."),
              (10, "Every weight has a gradient too.")]),
        Case((100, 100, 20, 2), 0, "When not even the weights fit, the answer is 0."),
        Case((2080, 100, 10, 8), 3, "Use the bytes per value that are passed in.",
             [(2, "An exact fit counts.")]),
    ],
}
# fmt: on

EXERCISES = CIFAR10_FROM_BYTES | MLP_FROM_SCRATCH | CONVOLUTION_BY_HAND | ALEXNET_ON_MNIST
