"""Telling from their names which images are frames of one recording."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from helpers.datasets.exports.layout import SPLIT_WORDS, place_of
from helpers.errors import VisionError, require

OFF = "off"
ROBOFLOW_ENDING = re.compile(r"(_(jpe?g|png|bmp|webp|tiff?))*\.rf\.\w+$", re.IGNORECASE)
COUNTER = re.compile(r"(?P<before>.*?)(?<!\d)\d+")
# A clip or a track may be a thing in a photo, so those words count only with a number of their own.
FILM_WORD = re.compile(
    r"(?i)(?<![a-z])((mov|mp4|mkv|avi|vid|video)(?![a-z])|(clip|mvi|seq|sequence|track)[_-]?\d)"
)
ENDS_WITH_FRAME = re.compile(r"(?i)(?<![a-z])frames?[\W_]*$")
ENDS_WITH_TWO_NUMBERS = re.compile(r"\d+[_-]\d+[_-]$")
DATE = re.compile(r"(?<!\d)(19|20)\d\d[_.-]?[01]\d[_.-]?[0-3]\d|\d\d[_.-]\d\d[_.-]20\d\d(?!\d)")


def original_stem(path: Path | PurePosixPath) -> str:
    """The name that the image had before an export added its own ending."""
    return ROBOFLOW_ENDING.sub("", path.stem)


def recording_of(stem: str) -> str | None:
    """What comes before a frame's number. IMG_0042 and a date with a time are not frames."""
    if not (match := COUNTER.fullmatch(stem)):
        return None
    before = match["before"]
    names_a_film = FILM_WORD.search(before)
    is_numbered_twice = ENDS_WITH_TWO_NUMBERS.search(before) and not DATE.search(stem)
    return before if names_a_film or is_numbered_twice or ENDS_WITH_FRAME.search(before) else None


def find_recordings(names: Sequence[str], group_by: str | None = None) -> list[str | None]:
    """The recording of each image, from its path below the root; None for a lone photo."""
    if group_by == OFF:
        return [None] * len(names)
    if group_by:
        return _by_pattern(names, group_by)
    paths = [PurePosixPath(name) for name in names]
    uses = Counter(path.name for path in set(paths))
    repeating = {path.parent for path in paths if uses[path.name] > 1}
    recordings = []
    for path in paths:
        recording = recording_of(original_stem(path))
        if recording and not ENDS_WITH_FRAME.sub("", recording):
            # A bare frame_0001 belongs to its folder. Splits share one unless both count from 1.
            place = [s for s in place_of(Path(path.parent), Path()) if s not in SPLIT_WORDS]
            recording = "/".join(
                [*(path.parent.parts if path.parent in repeating else place), "frame"]
            )
        recordings.append(recording)
    return recordings


def _by_pattern(names: Sequence[str], group_by: str) -> list[str | None]:
    try:
        pattern = re.compile(group_by)
    except re.error as error:
        raise VisionError(f"--group-by {group_by} is not a regular expression: {error}.") from error
    matches = [pattern.search(n if "/" in group_by else n.rpartition("/")[2]) for n in names]
    require(
        any(matches) or not names,
        f"--group-by {group_by} matches no image's name, such as {''.join(names[:1])}.",
    )
    return [match and " ".join(match.groups("") or [match[0]]) for match in matches]
