"""Cases for the exercises of notebooks 00 and 05 to 08, worked out by hand."""

from math import exp

from helpers.lesson.exercises.checker import Case

SQUARE = [0, 0, 10, 10]

# fmt: off
START_HERE = {
    "box_centre": [
        Case(([10, 20, 50, 40],), [30, 30], "The centre lies halfway between the two corners.",
             [([20, 10], "That is half the width and height. Add the top-left corner."),
              ([35, 40], "The last two numbers are a corner, not a width and a height.")]),
        Case(([0, 4, 5, 6],), [2.5, 5], "x comes first, and a centre can lie between pixels.",
             [([2, 5], "Divide with /, not //: a centre can lie between pixels.")]),
    ],
    "count_confident": [
        Case(([0.9, 0.2, 0.6], 0.5), 2, "Count the scores that reach the threshold.",
             [(1, "Count every score that reaches the threshold. They are not sorted.")]),
        Case(([0.5, 0.25], 0.5), 1, "A score equal to the threshold counts."),
        Case(([], 0.5), 0, "An image may have no detections at all."),
        Case(([0.9, 0.2, 0.6], 0.7), 1, "Use the threshold that is passed in."),
    ],
    "enlarge_box": [
        Case(([10, 20, 30, 60], 100, 400, 200), [40, 40, 120, 120],
             "Multiply each x by width / side, and each y by height / side.",
             [([20, 80, 60, 240], "Width and height are exchanged: x goes with the width."),
              ([40, 80, 120, 240], "The photo is not square, so y needs a factor of its own.")]),
        Case(([1, 1, 3, 3], 4, 10, 6), [2.5, 1.5, 7.5, 4.5], "Divide with /, and do not round."),
        Case(([0, 0, 112, 56], 112, 56, 448), [0, 0, 56, 224], "The side is not always 100."),
    ],
}

BOXES_AND_NMS = {
    "from_yolo_row": [
        Case(([0.5, 0.25, 0.2, 0.1], 200, 100), [80, 20, 120, 30],
             "Find the centre and size in pixels, then go half the size each way.",
             [([100, 25, 140, 35], "You took the centre for the top-left corner."),
              ([40, 40, 60, 60], "Width and height are exchanged: x goes with the width."),
              ([60, 15, 140, 35], "Go half the size each way from the centre, not all of it."),
              ([0.4, 0.2, 0.6, 0.3], "Those are still shares of the image, not pixels.")]),
        Case(([0.5, 0.5, 1, 1], 33, 21), [0, 0, 33, 21], "Do not round the centre."),
        Case(([0.5, 0.5, 0.25, 0.25], 10, 10), [3.75, 3.75, 6.25, 6.25], "Do not round."),
    ],
    "generalised_iou": [
        Case((SQUARE, [5, 5, 15, 15]), 25 / 175 - 50 / 225,
             "Subtract (hull − union) / hull from the IoU.",
             [(25 / 175, "That is the plain IoU. Subtract the empty share of the hull."),
              (25 / 175 - 50 / 175, "Divide the empty area by the hull's area, not the union's."),
              (25 / 200 - 25 / 225, "The union counts the shared area once: subtract it.")]),
        Case((SQUARE, [20, 20, 30, 30]), -7 / 9, "These boxes share nothing, so their IoU is 0.",
             [(1 - 8 / 9, "Two negative sides made a positive overlap. Clamp each at 0.")]),
        Case((SQUARE, [2, 0, 6, 10]), 0.4, "Here the hull is the larger box itself."),
        Case(([20, 5, 30, 15], [5, 5, 15, 15]), -0.2,
             "The hull takes the outermost of each side, and a gap along one axis is enough."),
        Case((SQUARE, [5, 20, 15, 30]), -5 / 9, "Clamp the overlap's height at 0, on its own."),
        Case((SQUARE, [20, 5, 30, 15]), -5 / 9, "Clamp the overlap's width at 0, on its own."),
    ],
    "soften": [
        Case(([0.8, 0.6], [0.6, 0.0], 0.5), [0.8 * exp(-0.72), 0.6],
             "Multiply each score by exp(−IoU² / σ).",
             [([0.8 * exp(-1.2), 0.6], "Square the IoU."),
              ([0.8 * exp(-1.44), 0.6], "Square only the IoU, and not σ."),
              ([exp(-0.72), 1], "Those are the factors. Multiply the scores by them."),
              ([0.8 * exp(0.72), 0.6], "The exponent is negative: overlap lowers a score.")]),
        Case(([1.0], [1.0], 0.25), [exp(-4)], "Use the σ that is passed in."),
    ],
}

ENCODE_LOSS_DECODE = {
    "cell_of": [
        Case((40, 90, 112, 7), [5, 2], "Divide by the side of a cell, and round down.",
             [([2, 5], "The row comes first, and it depends on y."),
              ([6, 2], "Round down, not to the nearest.")]),
        Case((112, 0, 112, 7), [0, 6], "A centre on the far edge belongs to the last cell.",
             [([0, 7], "There is no column 7. A centre on the far edge is in the last cell.")]),
        Case((250, 100, 448, 14), [3, 7], "Use the image size and the S that are passed in."),
        Case((0, 112, 112, 7), [6, 0], "The bottom edge belongs to the last row."),
        Case((32, 16, 112, 7), [1, 2], "A centre on a line belongs to the later cell."),
        Case((28, 0, 100, 7), [0, 1], "A cell's side need not be a whole number of pixels."),
    ],
    "size_error": [
        Case(([0.25, 0.04], [0.16, 0.16]), 0.05, "Square the differences of the roots, and add.",
             [(0.0225, "Take the square roots first."),
              (0.025, "Add the two errors; do not average them."),
              (0.01, "Square the width's error and the height's apart, and then add both."),
              (0.25, "Leave λ_coord out.")]),
        Case(([1.0, 0.0], [0.25, 0.25]), 0.5, "Compare width with width, and height with height."),
    ],
    "no_object_term": [
        Case(([[0.8, 0.4], [0.2, 0.0]], [0, None]), 0.1,
             "Add the squared confidence of every predictor that is not responsible, then halve.",
             [(0.02, "The other predictor of an object's cell must be pushed down too."),
              (0.2, "Multiply by λ_noobj = 0.5."),
              (0.42, "Leave the responsible predictor out. Mind that index 0 is not None.")]),
        Case(([[0.2, 0.4, 1.0]], [2]), 0.1, "A cell can have any number of predictors."),
        Case(([[0.5, 0.5]], [0]), 0.125, "Leave a predictor out by its index, not by its value."),
        Case(([[0.8, 0.4], [0.2, 0.6]], [1, None]), 0.52, "Only the responsible one is left out.",
             [(0.28, "The responsible predictor is given: it need not be the most confident.")]),
    ],
}

MEAN_AVERAGE_PRECISION = {
    "precision_and_recall": [
        Case(([True, False, True, True], 6), [0.75, 0.5],
             "Precision is hits per detection; recall is hits per object.",
             [([0.5, 0.75], "Precision comes first: it divides by the number of detections.")]),
        Case(([False, True], 1), [0.5, 1], "Count the hits, wherever they stand."),
    ],
    "eleven_point_ap": [
        Case(([1, 0.5, 2 / 3], [0.25, 0.25, 0.5]), 5 / 11,
             "At each level take the best precision whose recall is at least that level, else 0.",
             [(5 / 6, "A level that is never reached counts as 0. Divide by eleven."),
              (0.5, "There are eleven levels: 0 and 1 are both among them."),
              (13 / 33, "A recall equal to the level counts.")]),
        Case(([1, 0.5, 2 / 3, 0.75], [1 / 3, 1 / 3, 2 / 3, 1]), 9.25 / 11,
             "Take the best precision from that recall on, not the first.",
             [(8.5 / 11, "The last level is a recall of 1: range(11), not range(10).")]),
        Case(([1, 1, 1], [0.1, 0.2, 0.3]), 4 / 11,
             "3 * 0.1 is a hair above 0.3 in floating point. Use 3 / 10."),
    ],
    "best_threshold": [
        Case(([0.9, 0.8, 0.7, 0.6, 0.5, 0.4], [True, False, True, False, False, True], 3), 0.7,
             "Work out F1 after each row, and return the score of the best row.",
             [(2 / 3, "That is the best F1. Return the score at which it is reached."),
              (2, "That is the row's index. Return its score."),
              (0.4, "Two rows tie here, and the higher score wins. F1 is 2PR / (P + R).")]),
        Case(([0.9, 0.3], [False, True], 1), 0.3, "With no hit yet, F1 is 0: do not divide by 0."),
        Case(([0.9, 0.3], [False, False], 1), 0.9, "With no hit all rows tie, and the first wins."),
        Case(([0.9, 0.8, 0.7, 0.6], [True, False, False, True], 10), 0.6,
             "F1 is 2PR / (P + R), and recall divides by num_objects."),
    ],
}

YOLOV1_TRAINING = {
    "mirror_box": [
        Case(([10, 20, 40, 50], 100), [60, 20, 90, 50], "Each x becomes width − x.",
             [([90, 20, 60, 50], "Left and right have crossed. A mirror exchanges them."),
              ([59, 20, 89, 50], "These are edges, not pixel indices: there is no − 1."),
              ([60, 50, 90, 20], "y does not change."),
              ([60, 50, 90, 80], "y does not change.")]),
        Case(([0, 0, 112, 5], 112), [0, 0, 112, 5], "Use the width that is passed in."),
    ],
    "dense_head_size": [
        Case((256, 7, 512, 13), 6_749_821, "A dense layer has inputs × outputs + outputs.",
             [(6_748_672, "Each layer has biases too, one per output."),
              (6_429_709, "The second layer predicts every cell: S × S × depth outputs."),
              (6_749_197, "Each of the S × S × depth outputs has a bias of its own.")]),
        Case((2, 3, 4, 5), 301, "The first layer takes channels × S × S inputs."),
    ],
    "receptive_field": [
        Case(([(3, 1), (3, 1)],), 5, "Start at 1. Each layer adds (kernel − 1) × the jump so far.",
             [(4, "Start from one pixel, not from 0."), (6, "A layer adds kernel − 1.")]),
        Case(([(4, 4), (3, 2), (3, 1)],), 28, "The jump is the product of all earlier strides.",
             [(45, "A layer's own stride counts only for the layers after it.")]),
    ],
}
# fmt: on

EXERCISES = START_HERE | BOXES_AND_NMS | ENCODE_LOSS_DECODE | MEAN_AVERAGE_PRECISION
EXERCISES |= YOLOV1_TRAINING
