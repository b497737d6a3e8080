#!/usr/bin/env python3
"""Lock an experiment's work/lock, which the calling shell holds open on descriptor 9.

The lock lasts until that shell and its children have ended, however they end. On a disk without flock, this prints
the name of a link that stands for the lock, and that the shell removes at its end.

Usage: utils/lock.py <exp-dir> <shell's-process-id>
"""

from voxfuse.cli import run

from voxfuse.workflow.locking import acquire

_PATIENCE = 2  # Seconds, for the children of a run that was just killed.


def main(exp: str, shell: str) -> None:
    print(acquire(9, f"{exp}/work/lock", exp, _PATIENCE, int(shell)))


run(main)
