"""The `vision` command and its `yolov1-*` names."""

import io
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import tyro

from helpers.errors import UNREADABLE, VisionError
from helpers.options import (
    AuditOptions,
    EvaluateOptions,
    ExportOptions,
    PredictOptions,
    TrainOptions,
)


@dataclass(kw_only=True)
class AuditCommand(AuditOptions):
    __doc__ = AuditOptions.__doc__
    root: tyro.conf.Positional[Path]
    """The dataset's folder, data.yaml or COCO file."""


Options = TrainOptions | EvaluateOptions | PredictOptions | AuditOptions | ExportOptions
Command = (
    Annotated[TrainOptions, tyro.conf.subcommand("train")]
    | Annotated[EvaluateOptions, tyro.conf.subcommand("evaluate")]
    | Annotated[PredictOptions, tyro.conf.subcommand("predict")]
    | Annotated[AuditCommand, tyro.conf.subcommand("audit")]
    | Annotated[ExportOptions, tyro.conf.subcommand("export")]
)
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None, command: Any = Command) -> int:
    """Returns the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a class's name may not fit the console
        sys.stdout.reconfigure(errors="backslashreplace")
    config = (tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)
    try:
        options = tyro.cli(command, args=arguments, config=config)
        if command is TrainOptions and not (options.arch or options.resume or options.weights):
            options.arch = "fast"  # yolov1-train keeps to its name
        return _run(options)
    except (VisionError, OSError, MemoryError) as error:
        print(f"error: {error}", file=sys.stderr)
        return UNREADABLE if (arguments or sys.argv[1:])[:1] == ["audit"] else 1
    except KeyboardInterrupt as interrupt:
        print(f"Interrupted. {interrupt}", file=sys.stderr)
        return INTERRUPTED


def yolov1_train() -> int:
    return main(command=TrainOptions)


def yolov1_evaluate() -> int:
    return main(command=EvaluateOptions)


def yolov1_predict() -> int:
    return main(command=PredictOptions)


def _run(options: Options) -> int:
    from helpers import api  # torch takes seconds to import, and --help should not
    from helpers.api.reports import report_text
    from helpers.runtime.distributed import rank

    if isinstance(options, TrainOptions):
        run = api.train(**vars(options))
        if rank() == 0:
            print(report_text(run.metrics))
            print(f"Epoch {run.metrics['epoch']} was the best: {run.best}")
    elif isinstance(options, EvaluateOptions):
        print(report_text(api.evaluate(**vars(options))))
    elif isinstance(options, ExportOptions):
        print(api.export(**vars(options)))
    elif isinstance(options, AuditOptions):
        audit = api.audit(**vars(options))
        print(audit.summary(), f"The page: {audit.html}", sep="\n")
        if audit.split_folder:
            print(f"A split without leaks: train with --split-dir {audit.split_folder}")
        return audit.status
    else:
        result = api.predict(**vars(options))
        print(f"{len(result.detections):,} objects in {result.count:,} images: {result.folder}")
        if result.unreadable:
            raise VisionError("\n".join(result.unreadable))
    return 0
