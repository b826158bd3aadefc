"""Checksummed downloads from a list of mirrors."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from helpers.errors import VisionError
from helpers.runtime.files import locked

TIMEOUT_SECONDS = 20


class UnreachableError(VisionError):
    """No host answered. This is the only failure after which a notebook uses a stand-in."""


def require_online(missing: str, advice: str) -> None:
    if os.environ.get("VISION_OFFLINE") == "1":
        raise UnreachableError(f"{missing} is missing and VISION_OFFLINE=1. {advice}")


def download(sources: Mapping[str, str], destination: Path) -> Path:
    """Fetch a file from the first of `{url: checksum}` that has it whole. No bad copy is kept.

    A checksum is a SHA-256 unless it names its kind, as in "sha1:...".
    """
    by_hand = f"Fetch {next(iter(sources))} yourself and save it as {destination}."
    folder, name = destination.parent, destination.name
    require_online(name, by_hand)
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
    for url, checksum in sources.items():
        answers_before = len(answers)
        try:
            with locked(folder, f"{name}.", wait=True):  # a second process then finds the file
                pooch.retrieve(url, checksum, name, folder, downloader=downloader)
            return destination
        except requests.HTTPError:
            failures.append(f"{url} answered {answers[-1].status_code} {answers[-1].reason}")
        except requests.RequestException:
            was_reached = len(answers) > answers_before
            failures.append(f"{url} {'was cut off' if was_reached else 'could not be reached'}")
        except ValueError:
            failures.append(f"{url} sent a file with the wrong checksum (cut off or altered)")
    failure = VisionError if answers else UnreachableError
    raise failure(f"Could not download {name}: {'; '.join(failures)}. {by_hand}")
