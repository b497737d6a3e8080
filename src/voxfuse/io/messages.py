"""Kaldi-style lines on standard error."""

import os
import sys


def tool_name() -> str:
    return os.path.basename(sys.argv[0])


def log(message: str, level: str = "LOG") -> None:
    print(f"{level} ({tool_name()}) {message}", file=sys.stderr, flush=True)


def warn(message: str) -> None:
    log(message, level="WARNING")
