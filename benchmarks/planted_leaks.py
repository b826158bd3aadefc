"""Copies of real photos, altered as people alter them, for the audit to find."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

from PIL import Image, ImageEnhance, ImageOps

from helpers.audit import examine
from helpers.datasets.source import Source

Change = Callable[[Image.Image, Random], Image.Image]


def recompressed(image: Image.Image, random: Random) -> Image.Image:
    image.save(jpeg := io.BytesIO(), "jpeg", quality=random.randint(15, 70))
    return Image.open(jpeg)


def resized(image: Image.Image, random: Random) -> Image.Image:
    width, height = (round(side * random.uniform(0.25, 1.5)) for side in image.size)
    return image.resize((width, height), random.choice(list(Image.Resampling)))


def mirrored(image: Image.Image, _: Random) -> Image.Image:
    return ImageOps.mirror(image)


def brightened(image: Image.Image, random: Random) -> Image.Image:
    return ImageEnhance.Brightness(image).enhance(random.uniform(0.6, 1.5))


def all_four(image: Image.Image, random: Random) -> Image.Image:
    for change in (mirrored, brightened, resized, recompressed):
        image = change(image, random)
    return image


CHANGES: list[Change] = [recompressed, resized, mirrored, brightened, all_four]


def planted_leak_rates(
    photos: Sequence[Path], root: Path, seed: int = 0
) -> tuple[dict[str, float], float]:
    """The share found of each kind of copy, and the share of other photos that were accused.

    Half of the photos train. Validation has their copies, and the other half.
    """
    random = Random(seed)

    def save(image: Image.Image, name: str) -> None:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(root / f"{name}.jpg", quality=90)
        (root / f"{name}.txt").write_text("0 0.5 0.5 0.5 0.5")

    for index, path in enumerate(photos):
        image = Image.open(path).convert("RGB")
        save(image, f"{'val/other' if index % 2 else 'train/original'}/{index}")
        for change in [] if index % 2 else CHANGES:
            save(change(image, random), f"val/{change.__name__}/{index}")
    findings = examine(Source(root=str(root)))
    paths = findings.photos.paths
    verdicts = {paths[i]: {paths[m].stem for m in matches} for i, matches, _ in findings.leaks}

    def share(kind: str, is_flagged: Callable[[Path], bool]) -> float:
        flags = [is_flagged(path) for path in paths if path.parent.name == kind]
        return sum(flags) / len(flags)

    names = [change.__name__ for change in CHANGES]
    found = {name: share(name, lambda p: p.stem in verdicts.get(p, ())) for name in names}
    return found, share("other", verdicts.__contains__)
