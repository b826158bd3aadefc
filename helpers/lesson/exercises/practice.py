"""Cases for the exercises of notebooks 12 and 13, worked out by hand."""

from helpers.lesson.exercises.checker import Case

# fmt: off
POST_MORTEM = {
    "split_edges": [
        Case((100, [0.7, 0.2, 0.1]), [0, 70, 90, 100], "Each part begins where the last one ends.",
             [([0, 70, 20, 10], "Those are the sizes: the very fault. Add up the shares so far."),
              ([70, 90, 100], "Begin with 0, where the first part starts."),
              ([0, 70, 89, 100], "0.7 + 0.2 is a hair below 0.9, and int() cuts. Use round()."),
              ([0, 70, 89, 99], "0.7 + 0.2 is a hair below 0.9, and int() cuts. Use round().")]),
        Case((10, [1 / 3, 1 / 3, 1 / 3]), [0, 3, 7, 10], "Round the running total, not each size.",
             [([0, 3, 6, 9], "The last row is in no part. Round the running total instead."),
              ([0, 3, 6, 10], "Round the running total, and to the nearest row, not down.")]),
        Case((8, [0.5, 0.5]), [0, 4, 8], "There may be any number of parts.", as_indices=True),
    ],
    "shifted_iou": [
        Case((0.5,), 1 / 7, "The boxes share a square whose side is 1 − shift.",
             [(0.25, "That is the intersection. Divide by the union."),
              (0.125, "The union counts the shared part once."),
              (1 / 3, "The box moves along both axes.")]),
        Case((1.5,), 0, "Boxes that are apart share nothing."),
        Case((0.25,), 9 / 23, "The boxes share a square whose side is 1 − shift."),
    ],
    "share_of_hits": [
        Case(({"a": [1, 1, 1], "b": [0], "c": [1, 0]}, ["a", "b", "b"]), 0.6,
             "Put together the frames of every drawn track, then take their mean.",
             [(0.75, "A track that is drawn twice counts twice."),
              (1 / 3, "That is the mean of the tracks' means. Pool their frames."),
              (2 / 3, "Only the drawn tracks count.")]),
        Case(({"a": [1, 0], "b": [0]}, ["a", "a"]), 0.5, "A track may not be drawn at all."),
    ],
}

OWN_DATASET = {
    "to_yolo_row": [
        Case(([20, 10, 60, 50], 200, 100), [0.2, 0.3, 0.2, 0.4],
             "Divide x by the width, y by the height.",
             [([0.1, 0.1, 0.2, 0.4], "A row begins with the box's centre, not its corner."),
              ([0.1, 0.3, 0.2, 0.4], "A row begins with the box's centre, not its corner."),
              ([0.1, 0.1, 0.3, 0.5], "Those are two corners. A row has the centre and the size."),
              ([0.1, 0.2, 0.2, 0.4], "The centre is (x1 + x2) / 2.")]),
        Case(([0, 0, 33, 21], 33, 21), [0.5, 0.5, 1, 1], "Do not round the centre."),
    ],
    "letterbox_box": [
        Case(([0, 0, 320, 240], 640, 480, 320), [0, 40, 160, 160], "Scale, then add the padding.",
             [([0, 0, 160, 120], "The picture is centred, so it starts below a strip of padding."),
              ([0, 80, 160, 200], "The padding is shared between both sides."),
              ([0, 0, 160, 160], "Use one scale for x and y, or circles become ellipses.")]),
        Case(([0, 0, 50, 200], 50, 200, 100), [37.5, 0, 62.5, 100], "The longer side decides.",
             [([37, 0, 62, 100], "Do not round the padding.")]),
        Case(([100, 60, 300, 200], 640, 480, 320), [50, 70, 150, 140], "Scale both corners."),
        Case(([0, 0, 50, 25], 50, 25, 100), [0, 25, 100, 75], "A small photo is enlarged."),
        Case(([0, 0, 30, 10], 30, 10, 10), [0, 10 / 3, 10, 20 / 3], "Do not round the sizes."),
    ],
    "count_leaks": [
        Case((["a", "a", "b"], ["a", "c", "a", "d"]), 2, "Count those whose group trains.",
             [(1, "Count images, not groups."), (4, "Count each validation image once.")]),
        Case((["a", None], [None, "a"]), 1, "None is no group: lone photos are not related."),
        Case(([0], [0]), 1, "A group may be called 0. Test for None with `is`."),
        Case((["a", "a", "a"], ["a", "b", "c"]), 1, "Count validation images, not training ones."),
    ],
}
# fmt: on

EXERCISES = POST_MORTEM | OWN_DATASET
