"""The error that people see: a short message that names the cause."""


class VisionError(Exception):
    """Bad input, or a job that cannot go on. Commands print it without a traceback."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise VisionError(message)
