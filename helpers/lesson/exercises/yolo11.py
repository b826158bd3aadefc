"""Cases for the exercises of notebooks 09 to 11, worked out by hand."""

from math import log

from helpers.lesson.exercises.checker import Case


def times_ten(part: list[int]) -> list[int]:
    return [10 * value for value in part]


# fmt: off
BLOCKS = {
    "c3k2_join": [
        Case(([1, 2, 3, 4], times_ten, 2), [1, 2, 3, 4, 30, 40, 300, 400],
             "Join both halves, and then what each unit put out.",
             [([1, 2, 300, 400], "That is C3K's way. C3K2 keeps all that was on the way."),
              ([1, 2, 30, 40, 300, 400], "The second half is kept too, as it was."),
              ([1, 2, 3, 4, 300, 400], "Keep every unit's output, not only the last."),
              ([1, 2, 3, 4, 30, 40, 30, 40], "Each unit reads what the one before it put out."),
              ([1, 2, 3, 4, 10, 20, 100, 200], "The second half goes down the chain."),
              ([[1, 2], [3, 4], [30, 40], [300, 400]], "Join the parts into one flat list.")]),
        Case(([5, 6], times_ten, 1), [5, 6, 60], "A half is len(channels) // 2 long."),
    ],
    "silu": [
        Case((log(3),), 0.75 * log(3), "Multiply x by 1 / (1 + exp(−x)).",
             [(0.75, "That is the sigmoid alone. Multiply it by x."),
              (0.25 * log(3), "Mind the sign: the sigmoid has exp(−x).")]),
        Case((-log(3),), -0.25 * log(3), "Unlike ReLU, it dips below zero."),
    ],
    "expected_distance": [
        Case(([0, log(3), log(4)],), 11 / 8, "Take the softmax, then add up bin × probability.",
             [(2, "That is the likeliest bin. Take the mean, which can lie between bins."),
              (19 / 8, "The bins count from 0."),
              (11, "Divide by the sum of the exponentials.")]),
        Case(([5.0] * 16,), 7.5, "Equal logits give every bin the same probability."),
    ],
    "count_anchors": [
        Case((640, 640), 8400, "Add up the cells at strides 8, 16 and 32.",
             [(6400, "That is the finest level alone."), (140, "A map has width × height cells."),
              (89600, "Divide both sides by the stride.")]),
        Case((640, 480), 6300, "Divide the width and the height by each stride.",
             [(8400, "The image need not be square.")]),
    ],
}

PROFILING = {
    "conv_flops": [
        Case((3, 16, 3, 1, 320, 320), 88_473_600, "An output reads inputs × kernel² values.",
             [(44_236_800, "Those are multiply-adds. Each is two FLOPs."),
              (29_491_200, "The kernel has kernel × kernel taps.")]),
        Case((64, 64, 3, 64, 10, 10), 115_200, "An output reads only inputs / groups channels."),
        Case((8, 4, 5, 2, 3, 7), 16_800, "Use kernel², inputs / groups and height × width."),
    ],
    "fold_norm": [
        Case((2.0, 3.0, 1.0, 4.0, 0.25), [12, -23], "The gain is gamma / √variance.",
             [([24, -47], "Divide by the square root of the variance."),
              ([12, -3], "The mean is scaled by the gain too."),
              ([12, -7], "In the bias, the mean is scaled by the whole gain, with its gamma."),
              ([12, 25], "The mean is taken off, not added."),
              ([12, 1], "The bias must also take off the mean, times the gain."),
              ([12, -47], "The mean is scaled by the gain, not by the new weight.")]),
        Case((1.0, 1.0, 0.5, 0.0, 1.0), [1, 0.5], "With a mean of 0, the bias is beta."),
    ],
    "least_time": [
        Case((600, 10, 200, 20), 3, "Work out the time to compute and the time to move the bytes.",
             [(0.5, "The slower of the two decides."),
              (3.5, "At best the two overlap, so take the larger and not the sum.")]),
        Case((100, 80, 200, 20), 4, "This layer waits for memory."),
    ],
}

TRAINING = {
    "two_hot": [
        Case((1.25, 4), [0, 0.75, 0.25, 0], "Share 1 between the two nearest bins.",
             [([0, 0.25, 0.75, 0], "The nearer bin gets more."),
              ([0, 0.5, 0.5, 0], "The nearer bin gets more."),
              ([0, 1, 0, 0], "Rounding would lose the fraction. Use two bins.")]),
        Case((2.0, 3), [0, 0, 1], "A whole distance needs only one bin, even the last."),
        Case((1.75, 4), [0, 0.25, 0.75, 0], "Use the bins just below and just above."),
    ],
    "aligned_targets": [
        Case(([0.25, 1.0], [0.8, 0.4]), [0.8, 0.025], "A metric is √score × overlap⁶.",
             [([1, 0.03125], "The best point is to score the best overlap, not 1."),
              ([0.8, 0.05], "Take the square root of the score."),
              ([0.8, 0.0125], "Multiply by the best overlap, not by each point's own."),
              ([0.775758, 0.024242], "Divide by the best metric, not by their sum.")]),
        Case(([0.01, 1.0], [0.6, 0.6]), [0.06, 0.6], "Divide by the best metric."),
        Case(([1.0, 1 / 16384], [0.4, 0.8]), [0.8, 0.4], "Another point may overlap best."),
    ],
    "moving_average": [
        Case(([0, 8, 8], 0.25), 3.5, "Each time, move by a share of the gap.",
             [(7.5, "The rate is how far the average moves towards the new value."),
              ([0, 2, 3.5], "Return one number: the average after the last value."),
              (16 / 3, "That is the plain mean. Later values count for more.")]),
        Case(([4, 0], 0.5), 2, "Start at the first value, not at 0."),
    ],
}
# fmt: on

EXERCISES = BLOCKS | PROFILING | TRAINING
