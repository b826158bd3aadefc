from functools import partial
from itertools import pairwise

import numpy as np
import pytest

from tools import browser

pytestmark = pytest.mark.skipif(not browser.CHROMIUM, reason="chromium is not on the PATH")


def kept_boxes(explorer):
    """The middle panel of the NMS picture, below its title."""
    picture = np.asarray(browser.picture_of(explorer.locator("img")))
    height, width, _ = picture.shape
    return picture[int(0.12 * height) :, int(0.31 * width) : int(0.6 * width)]


def test_dragging_each_slider_in_jupyterlab_changes_the_kept_boxes():
    with browser.after_run_all("05_boxes_and_nms") as page:
        overlap, suppression = browser.explorers(page)
        assert browser.move_everything(overlap) == [True] * 3
        confidence, nms_iou = suppression.locator(".widget-slider").all()
        views = [kept_boxes(suppression)]
        for slider, share in [(nms_iou, 1.0), (confidence, 1.0)]:
            assert browser.redraws(suppression, partial(browser.drag, slider, share))
            views.append(kept_boxes(suppression))
        for before, after in pairwise(views):
            assert (before != after).any(axis=-1).sum() > 100
