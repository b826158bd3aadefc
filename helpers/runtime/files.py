"""Files that are whole or not there: a crash leaves the old one, and damage is noticed."""

import json
import os
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import torch
from filelock import FileLock, Timeout

from helpers.errors import VisionError


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """A file to write to, which takes the place of `path` only once it is complete.

    A durable file also survives a power cut, which a cache need not wait for.
    """
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except (OSError, RuntimeError) as error:
        cause = error if isinstance(error, OSError) else error.__context__  # torch.save hides it
        if not isinstance(cause, OSError):
            raise
        raise VisionError(f"{path} cannot be written: {cause.strerror or cause}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def locked(folder: Path, name: str = "", wait: bool = False) -> Iterator[None]:
    """One process at a time, for each name. The system lifts the lock if this one is killed."""
    lock = FileLock(folder / f".{name}lock")
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        raise VisionError(f"Another run is writing to {folder}. Choose another folder.") from None
    except OSError as error:
        raise VisionError(f"{folder} cannot be written: {error.strerror}.") from error
    try:
        yield
    finally:
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder, and clear away what a killed one had half written."""
    with locked(folder):
        for left_by_a_kill in folder.glob(f".{'[0-9a-f]' * 32}.partial"):
            left_by_a_kill.unlink()
        yield


def file_stamp(path: Path) -> list[int]:
    """Numbers that change when a file does."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def write_json(path: Path, content: object) -> None:
    with replacing(path) as file:
        file.write(json.dumps(content, indent=2, allow_nan=False).encode() + b"\n")


def load_tensors(path: Path) -> Any:
    """What torch.save wrote, running no code. torch itself would not notice a changed byte."""
    with path.open("rb") as file:
        if damaged := zipfile.ZipFile(file).testzip():
            raise ValueError(f"the checksum of {damaged} is wrong")
        file.seek(0)
        return torch.load(file, map_location="cpu", weights_only=True)
