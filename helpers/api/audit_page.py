"""The audit as one HTML page that needs no other file."""

import io
from base64 import b64encode
from collections import defaultdict

import jinja2
import torch

from helpers import plots
from helpers.audit import Findings
from helpers.datasets.leaks import Leak
from helpers.datasets.photos import open_upright
from helpers.plots.photos import annotate
from helpers.training.data import sample

PAGE_MARK = "Vision from Scratch audit"
SAMPLES, SAMPLE_SIDE = 12, 320
PAIRS_PER_KIND, PAIR_SIDE = 12, 160

# Escaping is on for everything, so a class called <script> is only ever a name.
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("helpers.api", "."), autoescape=True, trim_blocks=True
)
_TEMPLATES.filters["count"] = "{:,}".format


def audit_page(findings: Findings) -> str:
    photos = findings.photos

    def picture(index: int, side: int, with_boxes: bool = False) -> str:
        image, (width, _) = open_upright(photos.paths[index], side)
        image.thumbnail((side, side))
        if with_boxes:
            truth = photos.truth.in_image(index)
            truth = truth.replace(boxes=truth.boxes * image.width / width)
            annotate(image, truth, photos.export.class_names, with_scores=False)
        image.save(jpeg := io.BytesIO(), "jpeg", quality=85)
        return _inline(jpeg.getvalue(), "jpeg")

    charts = []
    if len(photos.truth):
        counts = {split or "no split": findings.boxes_per_class(split) for split in findings.splits}
        charts.append(plots.class_balance(photos.export.class_names, counts))
        charts.append(plots.box_sizes(findings.box_sizes()))
    return _TEMPLATES.get_template("audit_page.html").render(
        mark=PAGE_MARK,
        findings=findings,
        photos=photos,
        export=photos.export,
        charts=[_inline(plots.to_png(chart), "png") for chart in charts],
        samples=sample(torch.arange(len(photos)), min(SAMPLES, len(photos)), "").tolist(),
        sample_picture=lambda index: picture(index, SAMPLE_SIDE, with_boxes=True),
        pairs=_pairs_to_show(findings.leaks),
        pair_picture=lambda index: picture(index, PAIR_SIDE),
    )


def _pairs_to_show(leaks: list[Leak]) -> dict[str, list[Leak]]:
    """A few of each kind, spread over the list, whose neighbours tend to look alike."""
    kinds = defaultdict(list)
    for leak in leaks:
        kinds[leak.reason].append(leak)
    return {why: all_[:: -(-len(all_) // PAIRS_PER_KIND)] for why, all_ in sorted(kinds.items())}


def _inline(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"
