"""Finding files in folders that came from somebody else's computer."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

JUNK_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}


def files_under(folder: Path) -> list[Path]:
    """Every file but the hidden ones, in a fixed order. Links are followed, but not in circles."""
    files: list[Path] = []

    def visit(place: Path, above: set[Path]) -> None:
        if (real := place.resolve()) in above:
            return
        with os.scandir(place) as listing:
            for item in sorted(listing, key=lambda item: item.name):
                if item.name.startswith(".") or item.name in JUNK_FOLDERS:
                    continue
                if item.is_dir():
                    visit(place / item.name, above | {real})
                else:
                    files.append(place / item.name)

    visit(folder, set())
    return files


def is_inside(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def composed(name: str) -> str:
    """macOS writes é as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", name)


def parts_of(written: str) -> list[str]:
    """The steps of a path as any system writes it."""
    return [part for part in written.replace("\\", "/").split("/") if part not in ("", ".")]


def locate(written: str, bases: Iterable[Path]) -> Path | None:
    """The file or folder that a path means, though its beginning was true only somewhere else.

    The longest end of it that exists under a base wins, so a copied dataset uses its own files.
    """
    bases, parts = list(bases), [part for part in parts_of(written) if part != ".."]
    ends = [parts[start:] for start in range(max(1, len(parts)))]
    local = [[base.joinpath(*end) for base in bases] for end in ends if end]
    as_written = [base / os.path.expanduser(written.replace("\\", "/")) for base in bases]  # noqa: PTH111
    # A last step alone, such as "images", says too little to outrank a path that is right.
    tiers = [*local, as_written] if len(local) < 2 else [*local[:-1], as_written, local[-1]]
    found = next((path for tier in tiers for path in tier if os.path.exists(path)), None)  # noqa: PTH110
    return found and Path(os.path.normpath(found))


class FileIndex:
    """Finds files by the ends of their paths."""

    def __init__(self, files: Iterable[Path], with_suffixes: bool = True) -> None:
        self._by_end: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for file in files:
            parts = tuple(parts_of(composed(str(file if with_suffixes else file.with_suffix("")))))
            for start in range(len(parts)):
                self._by_end[parts[start:]].append(file)

    def closest(self, written: str) -> list[Path]:
        """The files that share the longest end with a path. Several mean that it is ambiguous."""
        parts = tuple(parts_of(composed(written)))
        ends = (parts[start:] for start in range(len(parts)))
        return next((self._by_end[end] for end in ends if end in self._by_end), [])
