"""The error that people see: a short message that names the cause."""

from pathlib import Path

CLEAN, LEAKING, UNREADABLE = 0, 1, 2  # the exit statuses of an audit


class VisionError(Exception):
    """Bad input, or a job that cannot go on. Commands print it without a traceback."""


class FileError(VisionError):
    """What is wrong with one file, or with one line of it."""

    def __init__(self, file: Path, message: str, line: int | None = None) -> None:
        super().__init__(file, message, line)
        self.file, self.message, self.line = file, message, line

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.message}"


def require(condition: object, message: str) -> None:
    if not condition:
        raise VisionError(message)
