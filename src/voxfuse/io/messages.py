"""Kaldi-style lines on standard error."""

import os
import sys

PROGRESS_FILE = "VOXFUSE_PROGRESS"  # A launcher names here a file for the share of the work that is done.


def tool_name() -> str:
    return os.path.basename(sys.argv[0])


def log(message: str, level: str = "LOG") -> None:
    print(f"{level} ({tool_name()}) {message}", file=sys.stderr, flush=True)


def warn(message: str) -> None:
    log(message, level="WARNING")
