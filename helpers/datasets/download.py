"""Checksummed downloads from a list of mirrors."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from helpers.errors import VisionError

TIMEOUT_SECONDS = 20


class UnreachableError(VisionError):
    """No host answered. This is the only failure after which a notebook uses a stand-in."""


def download(urls: Sequence[str], sha256: str, destination: Path) -> Path:
    """Fetch one file from the first mirror that has it whole. A bad copy is never kept."""
    by_hand = f"Fetch {urls[0]} yourself and save it as {destination}."
    if os.environ.get("VISION_OFFLINE") == "1":
        raise UnreachableError(f"{destination.name} is missing and VISION_OFFLINE=1. {by_hand}")
    import pooch  # slow to import, and needed only the first time
    import requests

    answers: list[requests.Response] = []
    downloader = pooch.HTTPDownloader(
        progressbar=sys.stderr.isatty() or "ipykernel" in sys.modules,
        chunk_size=1 << 16,
        timeout=TIMEOUT_SECONDS,
        hooks={"response": lambda response, **_: answers.append(response)},
    )
    pooch.get_logger().setLevel("WARNING")
    failures = []
    for url in urls:
        answers_before = len(answers)
        try:
            pooch.retrieve(url, sha256, destination.name, destination.parent, downloader=downloader)
            return destination
        except requests.HTTPError:
            failures.append(f"{url} answered {answers[-1].status_code} {answers[-1].reason}")
        except requests.RequestException:
            was_reached = len(answers) > answers_before
            failures.append(f"{url} {'was cut off' if was_reached else 'could not be reached'}")
        except ValueError:
            failures.append(f"{url} sent a file with the wrong checksum (cut off or altered)")
    failure = VisionError if answers else UnreachableError
    raise failure(f"Could not download {destination.name}: {'; '.join(failures)}. {by_hand}")
