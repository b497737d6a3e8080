#!/usr/bin/env python3
"""Lock the file that the calling shell holds open on descriptor 9.

The lock lasts until that shell and its children have ended, however they end, so none is ever stale.

Usage: utils/lock.py <folder-name-for-the-message>
"""

import fcntl
import time

from voxfuse.cli import run

from voxfuse.errors import InputError

_PATIENCE = 2  # Seconds, for the children of a run that was just killed.


def main(folder: str) -> None:
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return fcntl.flock(9, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise InputError(f"another run is using {folder}; wait for it, or choose another folder") from None
            time.sleep(0.05)


run(main)
