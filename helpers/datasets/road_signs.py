"""Generated road signs: 76 classes, a few of them common and most rare, in cluttered streets."""

from functools import cache
from itertools import product
from random import Random

from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont

from helpers.boxes import Detections

TEMPLATE_SIDE = 64
RED, BLUE, YELLOW, GREEN, WHITE = "#C8202A", "#1A55B0", "#F2C318", "#128A45", "#F4F4F0"
KINDS = {  # corners (0 for a disc), rim, face and ink
    "limit": (0, RED, WHITE, "black"),
    "go": (0, WHITE, BLUE, WHITE),
    "mind": (6, "black", YELLOW, "black"),
    "route": (4, WHITE, GREEN, WHITE),
    "stop": (8, WHITE, RED, WHITE),
    "zone": (4, "black", WHITE, BLUE),
    "works": (0, YELLOW, "black", YELLOW),
    "tour": (4, WHITE, "#8A3FA0", WHITE),
}
SYMBOLS = "OTXL1HV7EZ"
SIGN_NAMES = tuple(f"{kind}_{symbol}" for symbol, kind in product(SYMBOLS, KINDS))[:76]
# Zipf's law: class i turns up in proportion to 1 / (i + 8).
FREQUENCIES = [1 / (rank + 8) for rank in range(len(SIGN_NAMES))]


def street(random: Random, size: int) -> tuple[Image.Image, Detections]:
    """A square scene with one to three signs, each 16 to 32% of it wide."""
    scene, boxes = _scenery(random, size), []
    class_ids = random.choices(range(len(SIGN_NAMES)), FREQUENCIES, k=random.randint(1, 3))
    for class_id, lane in zip(class_ids, random.sample(range(3), 3), strict=False):
        sign = _worn_sign(random, class_id, round(random.uniform(0.16, 0.32) * size))
        x = lane * size // 3 + random.randint(0, max(0, size // 3 - sign.width))
        y, middle = random.randint(0, size * 3 // 4 - sign.height), x + sign.width // 2
        ImageDraw.Draw(scene).line((middle, y + sign.height, middle, size), "#555555")
        scene.paste(sign, (x, y), sign)
        boxes.append((x, y, x + sign.width, y + sign.height))
    return _weathered(random, scene), Detections(boxes, class_ids)


def approach(random: Random, class_id: int, frames: int) -> list[tuple[Image.Image, Detections]]:
    """Close-ups of one sign in one place, as from a car that comes nearer."""
    scenery, sign = _scenery(random, TEMPLATE_SIDE * 3 // 2), _worn_sign(random, class_id, 56)
    x, y = ((outer - inner) // 2 for outer, inner in zip(scenery.size, sign.size, strict=True))
    scenery.paste(sign, (x, y), sign)
    scene, track = _weathered(random, scenery), []
    for margin in range(frames):
        view = scene.crop((margin, margin, scene.width - margin, scene.height - margin))
        box = [x - margin, y - margin, x - margin + sign.width, y - margin + sign.height]
        track.append((view, Detections([box], [class_id])))
    return track


@cache
def _template(class_id: int) -> Image.Image:
    kind, symbol = SIGN_NAMES[class_id].split("_")
    corners, rim, face, ink = KINDS[kind]
    sign, middle = Image.new("RGBA", (TEMPLATE_SIDE, TEMPLATE_SIDE)), TEMPLATE_SIDE // 2
    pen = ImageDraw.Draw(sign)
    for radius, colour in [(middle, rim), (middle - 5, face)]:
        pen.regular_polygon((middle, middle, radius), corners or 32, fill=colour)
    font = ImageFont.load_default(46)
    pen.text((middle, middle), symbol, ink, font, anchor="mm", stroke_width=2)
    return sign


def _worn_sign(random: Random, class_id: int, side: int) -> Image.Image:
    """Tilted, seen from one side and faded, and cut to its tight box."""
    sign = _template(class_id).rotate(random.uniform(-12, 12), Image.Resampling.BILINEAR)
    sign = ImageEnhance.Color(sign.crop(sign.getbbox())).enhance(random.uniform(0.5, 1.1))
    return sign.resize((round(side * random.uniform(0.75, 1)), side), Image.Resampling.LANCZOS)


def _scenery(random: Random, size: int) -> Image.Image:
    """Sky, houses, trees, a road, and hoardings in the signs' own colours."""

    def tint(*middle: int) -> tuple[int, ...]:
        return tuple(level + random.randint(-30, 30) for level in middle)

    scene = Image.new("RGB", (size, size), tint(170, 195, 220))
    pen, horizon = ImageDraw.Draw(scene), random.uniform(0.55, 0.8) * size
    for _ in range(10):
        x, width, height = (size * random.uniform(*r) for r in [(-0.1, 1), (0.1, 0.3), (0.1, 0.6)])
        house, tree = (pen.rectangle, (150, 135, 125)), (pen.ellipse, (70, 115, 65))
        draw, colour = random.choice([house, tree])
        draw((x, horizon - height, x + width, horizon + 4), tint(*colour))
    pen.rectangle((0, horizon, size, size), tint(110, 115, 95))
    pen.polygon([(size / 2, horizon), (0.1 * size, size), (0.9 * size, size)], "#4A4A50")
    for _ in range(3):
        x, y = (size * random.uniform(0, 0.9) for _ in range(2))
        width, height = (size * random.uniform(0.04, 0.18) for _ in range(2))
        pen.rectangle((x, y, x + width, y + height), random.choice([RED, BLUE, YELLOW, WHITE]))
    return scene


def _weathered(random: Random, scene: Image.Image) -> Image.Image:
    scene = scene.filter(ImageFilter.GaussianBlur(random.uniform(0, 0.7)))
    return ImageEnhance.Brightness(scene).enhance(random.uniform(0.55, 1.15))
